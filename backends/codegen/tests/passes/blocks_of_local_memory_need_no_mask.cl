// global: 1024
// local: 64
// target: cpu:x86-64-v3
// stage: lowered
// lacks: masked.store
kernel void k(global int *data) {
    local int kept[64];
    kept[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (data[get_global_id(0)] > 0) kept[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = kept[63 - get_local_id(0)];
}
