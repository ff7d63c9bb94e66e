// Hillis-Steele running sum within each work-group.
#define GROUP 256

__kernel void scan_inclusive(__global const float *in, __global float *out)
{
    __local float sums[GROUP];
    const int lid = get_local_id(0);
    const int gid = get_group_id(0) * get_local_size(0) + lid;

    sums[lid] = in[gid];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < GROUP; step *= 2) {
        float earlier = lid >= step ? sums[lid - step] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[gid] = sums[lid];
}
