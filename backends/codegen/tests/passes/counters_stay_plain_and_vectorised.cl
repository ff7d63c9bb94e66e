// global: 1024
// options: -fmarker-count=me
// has: vectorised
// lacks: not vectorised
// stage: vectorised
// lacks: atomicrmw
// has: @llvm.ctpop
kernel void k(global int *out) {
    for (int x = out[get_global_id(0)]; x > 1; x /= 2) out[get_global_id(0)] += x;
}
