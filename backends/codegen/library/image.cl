// Images in linear memory. A position holds the coordinates along `dimensions` axes, then any layer, then zeros.

#include "pixel.cl"

#define AXES ((int4)(0, 1, 2, 3))
#define to_float4(x) __builtin_convertvector(x, float4)
#define to_int4(x) __builtin_convertvector(x, int4)

HELPER int4 size_of(Image image) { return (int4)(image->size[0], image->size[1], image->size[2], 1); }

HELPER int4 nearest_inside(Image image, int4 position)
{
    return __builtin_elementwise_min(__builtin_elementwise_max(position, (int4)0), size_of(image) - 1);
}

HELPER bool is_outside(Image image, int4 position, int dimensions)
{
    int4 outside = (position != nearest_inside(image, position)) & (AXES < dimensions);
    return outside.x | outside.y | outside.z;
}

HELPER global uchar *address_of(Image image, int4 position)
{
    return image->pixels + position.x * image->pitch[0] + position.y * image->pitch[1] + position.z * image->pitch[2];
}

HELPER uint address_mode(uint sampler) { return sampler & 0xe; }

// The stored channels at `position`. The border is all zeros, and no mode reads outside the image.
HELPER uint4 fetch(Image image, uint sampler, int4 position, int dimensions)
{
    uint4 channels = load_channels(image, address_of(image, nearest_inside(image, position)));
    return channels & -(uint)!((address_mode(sampler) == CLK_ADDRESS_CLAMP) & is_outside(image, position, dimensions));
}

// A position in pixels. Layers are whole, and it is near enough to the image to convert to integers.
HELPER float4 unnormalize(Image image, uint sampler, float4 position, int dimensions)
{
    float4 size = to_float4(size_of(image)), along = position;
    if (address_mode(sampler) == CLK_ADDRESS_REPEAT)
        along -= floor(along);
    if (address_mode(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        along = fabs(along - 2 * rint(0.5f * along));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE)
        along *= size;
    position = AXES < dimensions ? along : rint(position);
    position = position > -1 ? position : -1;
    return position < size + 1 ? position : size + 1;
}

// Brings a position that is at most one pixel outside a repeating image back into it.
HELPER int4 wrap(Image image, uint sampler, int4 position, int dimensions)
{
    if (address_mode(sampler) != CLK_ADDRESS_REPEAT)
        return position;
    int4 period = size_of(image) & (AXES < dimensions);
    return position + (period & (position < 0)) - (period & (position >= period));
}

HELPER uint4 fetch(Image image, uint sampler, float4 position, int dimensions)
{
    int4 nearest = to_int4(floor(unnormalize(image, sampler, position, dimensions)));
    return fetch(image, sampler, wrap(image, sampler, nearest, dimensions), dimensions);
}

HELPER float4 blend(Image image, uint sampler, float4 position, int dimensions)
{
    position = unnormalize(image, sampler, position, dimensions) - (AXES < dimensions ? 0.5f : (float4)0);
    float4 corner = floor(position), beyond = position - corner, sum = 0;
#pragma nounroll
    for (int neighbour = 0; neighbour < 1 << dimensions; neighbour++) {
        int4 step = (int4)neighbour >> AXES & 1;
        float4 weights = step != 0 ? beyond : 1 - beyond;
        uint4 channels = fetch(image, sampler, wrap(image, sampler, to_int4(corner) + step, dimensions), dimensions);
        sum += weights.x * weights.y * weights.z * decode_floats(image, channels);
    }
    return sum;
}

HELPER void store(Image image, int4 position, int dimensions, uint4 channels)
{
    if (!is_outside(image, position, dimensions))
        store_channels(image, address_of(image, nearest_inside(image, position)), channels);
}

// __kmx_read_PIXEL_at_COORDINATE
#define READ(Pixel, Coordinate, channels)                                                                             \
    Pixel##4 __kmx_read_##Pixel##_at_##Coordinate(Image image, uint sampler, Coordinate##4 position, int dimensions)  \
    {                                                                                                                 \
        return as_##Pixel##4(to_colour(image, as_uint4(channels), as_uint((Pixel)1)));                                \
    }
#define NEAREST fetch(image, sampler, position, dimensions)

READ(int, int, decode_integers(image, NEAREST))
READ(int, float, decode_integers(image, NEAREST))
READ(float, int, decode_floats(image, NEAREST))
READ(float, float, sampler & CLK_FILTER_LINEAR ? blend(image, sampler, position, dimensions) : decode_floats(image, NEAREST))

#define WRITE(Pixel)                                                                                                  \
    void __kmx_write_##Pixel(Image image, int4 position, int dimensions, Pixel##4 colour)                             \
    {                                                                                                                 \
        store(image, position, dimensions, swap_if_bgra(image, encode(image, colour)));                               \
    }

WRITE(int)
WRITE(float)

int4 __kmx_image_size(Image image) { return size_of(image); }
int __kmx_image_order(Image image) { return image->order; }
int __kmx_image_channel(Image image) { return image->channel; }
