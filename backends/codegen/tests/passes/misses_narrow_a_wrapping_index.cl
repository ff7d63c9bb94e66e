// global: 2147483648
// value: 3 24
// stage: remark
// has: vectorised 8 wide
kernel void k(global const float *a, global const float *b, global float *out, uint width) {
    uint i = get_global_id(0);
    float sum = 0;
    for (uint k = 0; k < 128; k++) sum += a[k] * b[k * width + i % width];
    out[i] = sum;
}
