// Layer normalisation, one work-group to a row.
float group_sum(float value, __local float *scratch)
{
    const uint lid = get_local_id(0);
    scratch[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (lid < s)
            scratch[lid] += scratch[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const float total = scratch[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return total;
}

__kernel void layer_norm(__global const float *x, __global const float *gamma, __global const float *beta,
                         __global float *y, const uint cols, const float epsilon, __local float *scratch)
{
    const uint lid = get_local_id(0), step = get_local_size(0);
    const size_t row = get_group_id(0) * cols;

    float sum = 0.0f;
    for (uint c = lid; c < cols; c += step)
        sum += x[row + c];
    const float mean = group_sum(sum, scratch) / cols;

    float squares = 0.0f;
    for (uint c = lid; c < cols; c += step) {
        const float d = x[row + c] - mean;
        squares += d * d;
    }
    const float scale = rsqrt(group_sum(squares, scratch) / cols + epsilon);

    for (uint c = lid; c < cols; c += step)
        y[row + c] = (x[row + c] - mean) * scale * gamma[c] + beta[c];
}
