// Partial dot products: a grid-stride loop over float4, then a sum for each work-group.
__kernel void dot_product(__global const float4 *a, __global const float4 *b, __global float *partial,
                          const uint n4)
{
    __local float sums[128];
    size_t lid = get_local_id(0);

    float sum = 0.0f;
    for (size_t i = get_global_id(0); i < n4; i += get_global_size(0))
        sum += dot(a[i], b[i]);
    sums[lid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (lid == 0) {
        float total = 0.0f;
        for (size_t i = 0; i < get_local_size(0); i++)
            total += sums[i];
        partial[get_group_id(0)] = total;
    }
}
