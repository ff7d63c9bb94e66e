// global: 1024
// local: 64
// stage: vectorised
// lacks: @llvm.masked
kernel void k(global const int *in, global int *out, local int *shared, int rounds, int step) {
    global const int *next = in + get_global_id(0);
    size_t at = get_global_id(0);
    for (int round = 0; round < rounds; round++, next += step, at += 1024) {
        shared[get_local_id(0)] = *next;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[at] = shared[63 - get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
