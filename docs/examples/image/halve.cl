// Halves an image. A linear sampler at the corner between four pixels gives their mean.
kernel void halve(read_only image2d_t full, sampler_t sampler, write_only image2d_t small) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(small, pixel, read_imagef(full, sampler, convert_float2(2 * pixel + 1)));
}
