// global: 24000
// stage: remark
// has: folded to 24 x 1000 x 1
// has: rows of dimension 1 at once
// stage: optimised
// lacks: masked.gather
kernel void k(global const float *a, global const float *b, global float *out) {
    int i = get_global_id(0), row = i / 24, column = i % 24;
    float sum = 0;
    for (int k = 0; k < 128; k++) sum += a[row * 128 + k] * b[k * 24 + column];
    out[i] = sum;
}
