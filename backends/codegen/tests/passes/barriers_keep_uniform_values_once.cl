// global: 1024
// local: 64
// stage: regions
// has: @k.item.region2
// has: ptr %keeping,
// lacks: ptr %items,
// lacks: call void @__kmx_barrier
kernel void k(global int *out, int rounds) {
    for (int round = 0; round < rounds; round++) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[get_global_id(0)] += round;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
