// The kernels of the conformance suite that need images. A reader stores each pixel's first channel.

#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define Z ((int)get_global_id(2))
#define READER(name, type, place)                                                      \
  kernel void name(read_only type image, global uint *out) {                           \
    out[X + get_global_size(0) * (Y + get_global_size(1) * Z)] = read_imageui(image, place).x; \
  }

READER(read_1d, image1d_t, X)
READER(read_1d_buffer, image1d_buffer_t, X)
READER(read_1d_array, image1d_array_t, (int2)(X, Y))
READER(read_2d, image2d_t, (int2)(X, Y))
READER(read_2d_array, image2d_array_t, (int4)(X, Y, Z, 0))
READER(read_3d, image3d_t, (int4)(X, Y, Z, 0))

kernel void paint(write_only image2d_t image) { write_imageui(image, (int2)(X, Y), (uint4)(X, Y, X + Y, 7)); }

kernel void measure(read_only image2d_t image, global uint *out) {
  out[0] = get_image_width(image);
  out[1] = get_image_height(image);
}

kernel void sample(read_only image2d_t image, sampler_t sampler, float x, global float *out) {
  vstore4(read_imagef(image, sampler, (float2)(x, 0.5f)), 0, out);
}
