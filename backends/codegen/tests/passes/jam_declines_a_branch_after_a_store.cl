// global: 256 240
// has: vectorised
// lacks: at once
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    size_t column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (size_t p = 0; p < n; p++) sum += a[row * n + p] * b[p * 256 + column];
    c[row * 512 + column] += sum;
    if (row < n) c[row * 512 + 256 + column] = sum;
}
