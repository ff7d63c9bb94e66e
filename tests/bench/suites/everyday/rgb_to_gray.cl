// Luma of packed 24-bit pixels.
__kernel void rgb_to_gray(__global const unsigned char *rgb, __global unsigned char *gray, const unsigned int pixels)
{
    unsigned int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= pixels)
        return;
    float luma = 0.299f * rgb[3 * i] + 0.587f * rgb[3 * i + 1] + 0.114f * rgb[3 * i + 2];
    gray[i] = (unsigned char)(luma + 0.5f);
}
