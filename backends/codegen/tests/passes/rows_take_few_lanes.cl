// global: 1024
// stage: remark
// has: vectorised 16 wide
kernel void k(global const float *rows, global float *sums) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < 500; i++) sum += rows[row * 500 + i];
    sums[row] = sum;
}
