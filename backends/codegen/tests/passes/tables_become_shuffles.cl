// global: 1024
// stage: lowered
// has: vpermi2var.d.512
// lacks: masked.gather
constant float levels[16] = {0, 1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 160, 192, 255};
kernel void k(global const uchar *in, global float *out) { out[get_global_id(0)] = levels[in[get_global_id(0)] >> 4]; }
