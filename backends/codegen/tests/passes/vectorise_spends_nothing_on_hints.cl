// global: 1024
// stage: vectorised
// has: masked.store
// lacks: each
kernel void k(global float *restrict out, global const float *restrict in) {
    size_t i = get_global_id(0);
    __builtin_assume(in[i] >= 0);
    if (__builtin_expect(in[i] > 2, 0))
        out[i] = in[i];
}
