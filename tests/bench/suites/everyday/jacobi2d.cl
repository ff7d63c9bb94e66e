// One Jacobi sweep of Poisson's equation. The border is copied.
__kernel void jacobi2d(__global const float *u, __global const float *f, __global float *next, const float h2)
{
    size_t row = get_global_id(0);
    size_t col = get_global_id(1);
    size_t rows = get_global_size(0);
    size_t cols = get_global_size(1);
    size_t at = row * cols + col;

    if (row == 0 || col == 0 || row == rows - 1 || col == cols - 1) {
        next[at] = u[at];
    } else {
        next[at] = 0.25f * (u[at - cols] + u[at + cols] + u[at - 1] + u[at + 1] - h2 * f[at]);
    }
}
