// global: 4096
// local: 256
// stage: vectorised
// lacks: ptr %limit, align
kernel void k(global float *out, global int *other, int active) {
    int lid = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < active) out[lid] = 1;
    else other[2 * lid] = 2;
}
