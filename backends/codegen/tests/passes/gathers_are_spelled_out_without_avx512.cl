// global: 1024
// target: cpu:x86-64-v3
// options: -fvector-width=8
// stage: optimised
// has: masked.gather
// stage: lowered
// lacks: masked.gather
// lacks: <8 x ptr
kernel void k(global const int *index, global const float *in, global float *out) {
    int at = index[get_global_id(0)];
    if (at >= 0) out[get_global_id(0)] = in[at];
}
