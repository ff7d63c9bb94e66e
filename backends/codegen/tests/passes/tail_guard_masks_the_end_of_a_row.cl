// global: 1000
// options: -fvector-width=16
// stage: vectorised
// has: store <16 x i32>
// has: @llvm.masked.store.v16i32
kernel void k(global int *out) { out[get_global_id(0)] = get_global_id(0); }
