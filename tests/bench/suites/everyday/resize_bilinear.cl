// Scales a float image, with one flat index for each output pixel.
__kernel void resize_bilinear(__global const float *src, int src_width, int src_height,
                              __global float *dst, int dst_width, int dst_height)
{
    int index = get_global_id(0);
    if (index >= dst_width * dst_height)
        return;
    float x = (index % dst_width) * ((float)(src_width - 1) / (dst_width - 1));
    float y = (index / dst_width) * ((float)(src_height - 1) / (dst_height - 1));
    int x0 = (int)floor(x), y0 = (int)floor(y);
    int x1 = min(x0 + 1, src_width - 1), y1 = min(y0 + 1, src_height - 1);
    float fx = x - x0, fy = y - y0;

    float upper = src[y0 * src_width + x0] * (1.0f - fx) + src[y0 * src_width + x1] * fx;
    float lower = src[y1 * src_width + x0] * (1.0f - fx) + src[y1 * src_width + x1] * fx;
    dst[index] = upper * (1.0f - fy) + lower * fy;
}
