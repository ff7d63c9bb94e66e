// Pixel formats. `channels` are a pixel's stored bits in memory order, one channel a lane.
// Every branch here depends on the image alone, so all work-items take it together.

// ImageDescriptor in the client crate.
typedef global const struct {
    global uchar *pixels;
    ulong pitch[3];
    int size[3];
    uint order, channel, channels;
} *Image;

HELPER uint channel_bits(Image image) { return (uint)image->pitch[0] * 8 >> image->channels / 2; }
HELPER uint largest_unsigned(Image image) { return UINT_MAX >> (32 - channel_bits(image)); }
HELPER int largest_signed(Image image) { return largest_unsigned(image) >> 1; }
HELPER bool is_signed(Image image) { return image->channel - CLK_SIGNED_INT8 < 3; }
HELPER bool is_unorm(Image image) { return image->channel == CLK_UNORM_INT8 || image->channel == CLK_UNORM_INT16; }
HELPER bool is_snorm(Image image) { return image->channel == CLK_SNORM_INT8 || image->channel == CLK_SNORM_INT16; }

HELPER uint4 load_channels(Image image, global const uchar *pixel)
{
    global const uint *words = (global const uint *)pixel;
    ulong bytes = image->pitch[0];
    if (bytes == 16)
        return (uint4)(words[0], words[1], words[2], words[3]);
    uint first = bytes == 1 ? *pixel : bytes == 2 ? *(global const ushort *)pixel : words[0];
    uint second = bytes == 8 ? words[1] : 0;
    uint4 offsets = (uint4)(0, 1, 2, 3) * channel_bits(image);
    return (offsets < 32 ? (uint4)first : (uint4)second) >> offsets & largest_unsigned(image);
}

HELPER void store_channels(Image image, global uchar *pixel, uint4 channels)
{
    global uint *words = (global uint *)pixel;
    ulong bytes = image->pitch[0];
    if (bytes == 16) {
        words[0] = channels.x, words[1] = channels.y, words[2] = channels.z, words[3] = channels.w;
        return;
    }
    uint4 offsets = (uint4)(0, 1, 2, 3) * channel_bits(image), placed = (channels & largest_unsigned(image)) << offsets;
    uint4 low = offsets < 32 ? placed : 0, high = offsets / 32 == 1 ? placed : 0;
    uint first = low.x | low.y | low.z | low.w;
    if (bytes == 1)
        *pixel = first;
    else if (bytes == 2)
        *(global ushort *)pixel = first;
    else
        words[0] = first;
    if (bytes == 8)
        words[1] = high.y | high.z | high.w;
}

HELPER uint4 swap_if_bgra(Image image, uint4 channels) { return image->order == CLK_BGRA ? channels.zyxw : channels; }

// Red, green, blue and alpha. A missing colour is 0, and a missing alpha is `one`.
HELPER uint4 to_colour(Image image, uint4 decoded, uint one)
{
    return (uint4)(0, 1, 2, 3) < image->channels ? swap_if_bgra(image, decoded) : (uint4)(0, 0, 0, one);
}

HELPER int4 sign_extend(Image image, uint4 channels)
{
    uint unused = 32 - channel_bits(image);
    return as_int4(channels << unused) >> unused;
}

// SPIR-V does not say whether an access is signed, so the image decides.
HELPER int4 decode_integers(Image image, uint4 channels)
{
    return is_signed(image) ? sign_extend(image, channels) : as_int4(channels);
}

HELPER float4 decode_floats(Image image, uint4 channels)
{
    if (is_unorm(image))
        return __builtin_convertvector(as_int4(channels), float4) / (float)largest_unsigned(image);
    if (is_snorm(image)) {
        int4 whole = __builtin_elementwise_max(sign_extend(image, channels), (int4)-largest_signed(image));
        return __builtin_convertvector(whole, float4) / (float)largest_signed(image);
    }
    if (image->channel == CLK_HALF_FLOAT)
        return __builtin_convertvector(as_half4(__builtin_convertvector(channels, ushort4)), float4);
    return as_float4(channels);
}

HELPER uint4 encode(Image image, int4 colour)
{
    if (!is_signed(image))
        return __builtin_elementwise_min(as_uint4(colour), (uint4)largest_unsigned(image));
    int4 largest = largest_signed(image);
    return as_uint4(__builtin_elementwise_min(__builtin_elementwise_max(colour, ~largest), largest));
}

HELPER uint4 encode(Image image, float4 colour)
{
    if (is_unorm(image) || is_snorm(image)) {
        float most = is_unorm(image) ? largest_unsigned(image) : largest_signed(image);
        float least = is_unorm(image) ? 0 : -most - 1;
        float4 scaled = colour == colour ? colour * most : 0;
        scaled = scaled < least ? least : scaled > most ? most : scaled;
        return as_uint4(__builtin_convertvector(rint(scaled), int4));
    }
    if (image->channel == CLK_HALF_FLOAT)
        return __builtin_convertvector(as_ushort4(__builtin_convertvector(colour, half4)), uint4);
    return as_uint4(colour);
}
