// global: 1024
// stage: vectorised
// has: store <16 x float>
// lacks: llvm.masked.gather
// lacks: llvm.masked.scatter
kernel void k(global float *rows) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = 511; i >= 0; i--) rows[row * 512 + i] = sum += rows[row * 512 + i];
}
