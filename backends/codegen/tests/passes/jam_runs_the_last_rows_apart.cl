// global: 256 383
// stage: remark
// has: rows of dimension 1 at once
kernel void k(global const float *a, global const float *b, global float *out) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < 256; k++) sum += a[row * 256 + k] * b[k * 256 + column];
    out[row * 256 + column] = sum;
}
