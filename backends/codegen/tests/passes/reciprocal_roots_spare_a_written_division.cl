// global: 1024
// options: -fvector-width=16
// stage: optimised
// has: @llvm.x86.avx512.rsqrt14
// has: fdiv <16 x float>
kernel void k(global float *x, global float *y) {
    x[get_global_id(0)] = rsqrt(x[get_global_id(0)]);
    y[get_global_id(0)] = 1.0f / sqrt(y[get_global_id(0)]);
}
