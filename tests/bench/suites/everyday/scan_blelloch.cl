// Work-efficient exclusive prefix sum of each block of 2 * local size elements.
__kernel void scan_blelloch(__global const uint *in, __global uint *out, __global uint *block_sums,
                            __local uint *temp)
{
    uint lid = get_local_id(0);
    uint n = 2 * get_local_size(0);
    uint base = get_group_id(0) * n;
    uint offset = 1;

    temp[2 * lid] = in[base + 2 * lid];
    temp[2 * lid + 1] = in[base + 2 * lid + 1];

    for (uint d = n >> 1; d > 0; d >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < d)
            temp[offset * (2 * lid + 2) - 1] += temp[offset * (2 * lid + 1) - 1];
        offset <<= 1;
    }

    if (lid == 0) {
        block_sums[get_group_id(0)] = temp[n - 1];
        temp[n - 1] = 0;
    }

    for (uint d = 1; d < n; d <<= 1) {
        offset >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < d) {
            uint left = offset * (2 * lid + 1) - 1;
            uint right = offset * (2 * lid + 2) - 1;
            uint carried = temp[left];
            temp[left] = temp[right];
            temp[right] += carried;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    out[base + 2 * lid] = temp[2 * lid];
    out[base + 2 * lid + 1] = temp[2 * lid + 1];
}
