// global: 1024 512
// target: cpu:x86-64-v3
// stage: remark
// has: wide along dimension 0
// stage: optimised
// has: shufflevector
kernel void k(global const float *in, global float *out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * 512 + 511 - y] = in[y * 1024 + x];
}
