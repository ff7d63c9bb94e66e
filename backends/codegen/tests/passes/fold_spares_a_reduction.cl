// global: 4096
// local: 256
// stage: remark
// lacks: folded
kernel void k(global const float *in, global const float *weights, global float *out) {
    local float sums[256];
    int l = get_local_id(0);
    sums[l] = in[get_global_id(0)] * weights[l / 64];
    for (int reach = 128; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < reach) sums[l] += sums[l + reach];
    }
    if (l == 0) out[get_group_id(0)] = sums[0];
}
