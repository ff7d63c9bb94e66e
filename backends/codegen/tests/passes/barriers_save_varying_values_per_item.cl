// global: 1024
// local: 64
// stage: regions
// has: ptr %items,
// lacks: alloca
kernel void k(global int *out) {
    int mine = out[get_global_id(0) ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = mine;
}
