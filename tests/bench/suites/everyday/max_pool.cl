// Max pooling over square windows that do not overlap, with one flat index for each output.
__kernel void max_pool(__global const float *input, __global float *output, uint height, uint width, uint window)
{
    uint index = get_global_id(0);
    uint out_width = width / window, out_height = height / window;
    uint x = index % out_width;
    uint y = (index / out_width) % out_height;
    uint channel = index / (out_width * out_height);

    float largest = -FLT_MAX;
    for (uint j = 0; j < window; ++j)
        for (uint i = 0; i < window; ++i)
            largest = max(largest, input[(channel * height + y * window + j) * width + x * window + i]);
    output[index] = largest;
}
