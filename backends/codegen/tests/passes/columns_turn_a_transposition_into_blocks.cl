// global: 1024 512
// target: cpu:x86-64-v3
// stage: optimised
// has: shufflevector
// lacks: masked.scatter
kernel void k(global const float *in, global float *out) {
    size_t x = get_global_id(0), y = get_global_id(1);
    out[x * 512 + y] = in[y * 1024 + x];
}
