// global: 4096
// value: 1 77
// options: -fno-specialize
// stage: specialised
// lacks: store i32 77
// has: store i32 %argument.1
kernel void k(global int *out, int n) { out[get_global_id(0)] = n; }
