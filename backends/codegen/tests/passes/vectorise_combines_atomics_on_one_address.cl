// global: 1024
// options: -fvector-width=16
// stage: vectorised
// has: @llvm.vector.reduce.add.v16i32
kernel void k(global int *total, global const int *in) { atomic_add(total, in[get_global_id(0)]); }
