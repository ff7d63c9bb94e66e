// global: 1048576
// options: -fvector-width=16
// stage: vectorised
// has: load <16 x float>
// lacks: @llvm.masked
kernel void k(global float *y, global const float *x) {
    int i = get_global_id(0);
    y[i] += x[i + 3];
}
