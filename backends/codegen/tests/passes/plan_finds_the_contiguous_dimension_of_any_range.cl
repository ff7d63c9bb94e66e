// has: wide along dimension 1
kernel void k(global float *a) { a[get_global_id(0) * get_global_size(1) + get_global_id(1)] *= 2; }
