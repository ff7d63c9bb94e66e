// global: 1024
// options: -fvector-width=16
// stage: vectorised
// has: load <16 x float>
// has: @llvm.masked.gather.v16f32
kernel void k(global float *y, global const float *x, int n) {
    y[get_global_id(0)] = x[clamp((int)get_global_id(0) - 1, 0, n - 1)];
}
