// global: 1024
// stage: specialised
// has: call void @llvm.memcpy
// stage: regions
// lacks: call void @llvm.memcpy
// has: load <5 x i32>
typedef struct { int field[5]; } Record;
kernel void k(global Record *out, global const Record *in) { out[get_global_id(0)] = in[get_global_id(0)]; }
