// target: cpu:aarch64
// global: 1024
// has: vectorised 8 wide
kernel void k(global float *y) { y[get_global_id(0)] *= 2; }
