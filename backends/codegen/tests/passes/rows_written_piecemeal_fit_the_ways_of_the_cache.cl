// global: 1024
// options: -cl-wfv=always
// stage: remark
// has: vectorised 8 wide
kernel void k(global float *rows) {
    int row = get_global_id(0);
    for (int i = 0; i < 1024; i += 3) rows[row * 1024 + i] = i;
}
