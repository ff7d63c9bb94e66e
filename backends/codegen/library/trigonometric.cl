// Sine, cosine and tangent of a float. Each writes |x| as quarters * pi/2 + r, with |r| about pi/4 at most.

// Up to it, three floats hold enough of pi/2.
#define MODERATE_ANGLE 0x1p16f

HELPER float reduce_moderate_angle(float a, uint *quarters)
{
    float rounded = mad(a, M_2_PI_F, ROUNDER), n = rounded - ROUNDER;
    *quarters = to_bits(rounded);
    return fma(n, 0x1.ee59dap-50f, fma(n, 0x1.777a5cp-25f, fma(n, -0x1.921fb6p+0f, a)));
}

// Payne and Hanek's method: multiplies by just those 96 bits of 2/pi that can affect the angle.
HELPER float reduce_large_angle(float a, uint *quarters)
{
    // 2/pi, after 16 zeros.
    const ulong words[] = {0x0000a2f9836e4e44, 0x1529fc2757d1f534, 0xddc0db6295993c43, 0x9041fe5163abdebb};
    uint start = (to_bits(a) >> 23) - 136;
    ulong shift = start % 64, fraction = to_bits(a) & 0x7fffff | 0x800000;
    ulong first = pick(start < 64, words[0], words[1]), second = pick(start < 64, words[1], words[2]);
    ulong third = pick(start < 64, words[2], words[3]);
    ulong high = __builtin_elementwise_fshl(first, second, shift);
    ulong low = __builtin_elementwise_fshl(second, third, shift) >> 32;
    ulong turns = fraction * high + (fraction * low >> 32);
    *quarters = (turns + (1ul << 61)) >> 62;
    double rest = mad((double)(int)(turns >> 30), 0x1p30, (double)(int)(turns & 0x3fffffff));
    // The difference makes NaN of an infinity.
    return (float)(rest * (M_PI_2 * 0x1p-62)) + (a - a);
}

HELPER float reduce_angle(float a, uint *quarters)
{
    float r = reduce_moderate_angle(a, quarters);
    if (__builtin_expect(a > MODERATE_ANGLE, 0))
        r = reduce_large_angle(a, quarters);
    return r;
}

HELPER float small_sin(float r)
{
    return mad(r * (r * r), POLYNOMIAL(r * r, -0x1.555552p-3f, 0x1.110bc2p-7f, -0x1.9a9318p-13f), r);
}

HELPER float small_cos(float r)
{
    return POLYNOMIAL(r * r, 1.0f, -0.5f, 0x1.555554p-5f, -0x1.6c128p-10f, 0x1.9bacd6p-16f);
}

HELPER float sin_of_reduced(float r, uint quarters)
{
    return from_bits(to_bits(pick(quarters & 1, small_cos(r), small_sin(r))) ^ (quarters & 2) << 30);
}

HELPER float negate_if_negative(float result, float x) { return from_bits(to_bits(result) ^ to_bits(x) & 1u << 31); }

float BUILTIN(sincos)(float x, float *cosine)
{
    uint quarters;
    float r = reduce_angle(fabs(x), &quarters);
    *cosine = sin_of_reduced(r, quarters + 1);
    return negate_if_negative(sin_of_reduced(r, quarters), x);
}

float BUILTIN(sin)(float x)
{
    float cosine;
    return BUILTIN(sincos)(x, &cosine);
}

float BUILTIN(cos)(float x)
{
    float cosine;
    BUILTIN(sincos)(x, &cosine);
    return cosine;
}

float BUILTIN(tan)(float x)
{
    uint quarters;
    float r = reduce_angle(fabs(x), &quarters), sine = small_sin(r), cosine = small_cos(r);
    return negate_if_negative(pick(quarters & 1, -cosine, sine) / pick(quarters & 1, sine, cosine), x);
}

// The native forms leave out the branch, and lose accuracy beyond MODERATE_ANGLE.
float BUILTIN(native_sin)(float x)
{
    uint quarters;
    float r = reduce_moderate_angle(x, &quarters);
    return sin_of_reduced(r, quarters);
}

float BUILTIN(native_cos)(float x)
{
    uint quarters;
    float r = reduce_moderate_angle(x, &quarters);
    return sin_of_reduced(r, quarters + 1);
}
