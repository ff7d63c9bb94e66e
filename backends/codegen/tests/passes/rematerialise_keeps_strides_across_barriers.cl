// global: 1024
// local: 64
// stage: vectorised
// lacks: @llvm.masked
// lacks: ptr %items,
kernel void k(global int *out, local int *shared) {
    global int *mine = out + get_global_id(0);
    shared[get_local_id(0)] = *mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    *mine = shared[63 - get_local_id(0)];
}
