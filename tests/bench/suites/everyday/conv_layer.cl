// A 3x3 convolution layer with zero padding, bias and ReLU. Tensors are [channel][row][column].
__kernel void conv_layer(__global const float *restrict input, __global const float *restrict weights,
                         __global const float *restrict bias, __global float *restrict output,
                         const int in_channels, const int height, const int width)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    const int oc = get_global_id(2);

    float sum = bias[oc];
    for (int ic = 0; ic < in_channels; ic++) {
        for (int ky = 0; ky < 3; ky++) {
            for (int kx = 0; kx < 3; kx++) {
                const int iy = y + ky - 1, ix = x + kx - 1;
                if (iy >= 0 && iy < height && ix >= 0 && ix < width)
                    sum += input[(ic * height + iy) * width + ix] * weights[((oc * in_channels + ic) * 3 + ky) * 3 + kx];
            }
        }
    }
    output[(oc * height + y) * width + x] = fmax(sum, 0.0f);
}
