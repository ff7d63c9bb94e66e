// global: 64
// stage: optimised
// lacks: addrspace(3) global
kernel void k(global int *out) {
    local int shared[4];
    if (get_local_id(0) == 0) shared[2] = out[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[1 + get_global_id(0)] = shared[2];
}
