// global: 153600
// stage: remark
// has: folded to 160 x 120 x 8
kernel void k(global const float *in, global float *out) {
    int i = get_global_id(0), x = i % 160, y = i / 160 % 120, plane = i / 160 / 120;
    out[i] = in[(plane * 60 + y / 2) * 80 + x / 2];
}
