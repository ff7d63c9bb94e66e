// global: 64
// options: -cl-wfv=always
// has: line 5: not vectorised: a loop may wait
kernel void k(global int *lock, global int *count) {
    while (atomic_cmpxchg(lock, 0, 1)) {}
    ++*count;
    atomic_xchg(lock, 0);
}
