// global: 1024
// stage: lowered
// has: patterned:
kernel void k(global const float *in, global float *out) { out[get_global_id(0)] = in[get_global_id(0) / 2]; }
