// global: 4096
// local: 256
// stage: vectorised
// has: ptr %limit, align
kernel void k(global float *out, int active) {
    local float sums[256];
    int lid = get_local_id(0);
    sums[lid] = out[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < active) out[get_global_id(0)] = sums[255 - lid];
}
