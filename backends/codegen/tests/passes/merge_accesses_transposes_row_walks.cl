// global: 1024
// value: 2 512
// options: -fvector-width=16
// stage: vectorised
// has: load <16 x float>
// has: store <16 x float>
// lacks: @llvm.masked
kernel void k(global float *out, global const float *in, int columns) {
    int start = get_global_id(0) * columns;
    float sum = 0;
    for (int c = 0; c < columns; c++) out[start + c] = sum += in[start + c];
}
