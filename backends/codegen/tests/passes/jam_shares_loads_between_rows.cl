// global: 256 240
// has: rows of dimension 1 at once
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    size_t column = get_global_id(0), row = get_global_id(1);
    if (row >= n) return;
    float sum = 0;
    for (size_t p = 0; p < n; p++) sum += a[row * n + p] * b[p * 256 + column];
    c[row * 256 + column] = sum;
}
