// global: 512 512
// has: along dimension 1
kernel void k(global float *grid) { grid[get_global_id(0) * 512 + get_global_id(1)] += 1; }
