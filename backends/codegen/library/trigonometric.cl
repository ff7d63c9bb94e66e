// Sine, cosine and tangent. Each writes |x| as quarters * pi/2 + r, with |r| about pi/4 at most.

// Up to it, three numbers hold enough of pi/2.
#define MODERATE_ANGLE BY_TYPE(0x1p16f, 0x1p30)
#define HALF_PI BY_TYPE(0x1.921fb6p+0f, 0x1.921fb54442d18p+0)
#define HALF_PI_TAIL BY_TYPE(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define HALF_PI_LAST BY_TYPE(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110)
#define SIGN_BIT to_bits(-ZERO)

HELPER real reduce_moderate_angle(real a, bits *quarters)
{
    real rounded = mad(a, (real)M_2_PI, ROUNDER), n = rounded - ROUNDER;
    *quarters = to_bits(rounded);
    return fma(n, -HALF_PI_LAST, fma(n, -HALF_PI_TAIL, fma(n, -HALF_PI, a)));
}

HELPER real reduce_angle(real a, bits *quarters)
{
    real r = reduce_moderate_angle(a, quarters);
    if (__builtin_expect(a > MODERATE_ANGLE, 0))
        r = reduce_large_angle(a, quarters);
    return r;
}

// The same for the angle a * pi.
HELPER real reduce_half_turns(real a, bits *quarters)
{
    real in_quarters = 2 * (a - 2 * floor(HALF * a)), rounded = in_quarters + ROUNDER;
    real rest = in_quarters - (rounded - ROUNDER);
    *quarters = to_bits(rounded);
    return mad(rest, HALF_PI, rest * HALF_PI_TAIL);
}

HELPER real small_sin(real r)
{
    real z = r * r;
    real series = BY_TYPE(
        POLYNOMIAL(z, -0x1.555552p-3f, 0x1.110bc2p-7f, -0x1.9a9318p-13f),
        POLYNOMIAL(z, -0x1.5555555555555p-3, 0x1.111111111111p-7, -0x1.a01a01a0197b6p-13, 0x1.71de3a5432adep-19,
                   -0x1.ae6453c4a3e65p-26, 0x1.6121425bdd148p-33, -0x1.aaf4c3626bdd9p-41));
    return mad(r * z, series, r);
}

HELPER real small_cos(real r)
{
    return BY_TYPE(
        POLYNOMIAL(r * r, 1, -HALF, 0x1.555554p-5f, -0x1.6c128p-10f, 0x1.9bacd6p-16f),
        POLYNOMIAL(r * r, 1, -HALF, 0x1.5555555555555p-5, -0x1.6c16c16c168dp-10, 0x1.a01a019f2bd7bp-16,
                   -0x1.27e4f9eb9238ep-22, 0x1.1eeb3bafbb15dp-29, -0x1.905db35e3086ap-37));
}

HELPER real negate_if_negative(real result, real x) { return from_bits(to_bits(result) ^ to_bits(x) & SIGN_BIT); }

HELPER real sin_of_reduced(real r, bits quarters)
{
    real sign = from_bits(quarters << (8 * sizeof(real) - 2));
    return negate_if_negative(pick(quarters & 1, small_cos(r), small_sin(r)), sign);
}

real BUILTIN(sincos)(real x, real *cosine)
{
    bits quarters;
    real r = reduce_angle(fabs(x), &quarters);
    *cosine = sin_of_reduced(r, quarters + 1);
    return negate_if_negative(sin_of_reduced(r, quarters), x);
}

real BUILTIN(sin)(real x)
{
    bits quarters;
    real r = reduce_angle(fabs(x), &quarters);
    return negate_if_negative(sin_of_reduced(r, quarters), x);
}

real BUILTIN(cos)(real x)
{
    bits quarters;
    real r = reduce_angle(fabs(x), &quarters);
    return sin_of_reduced(r, quarters + 1);
}

real BUILTIN(tan)(real x)
{
    bits quarters;
    real r = reduce_angle(fabs(x), &quarters), sine = small_sin(r), cosine = small_cos(r);
    return negate_if_negative(pick(quarters & 1, -cosine, sine) / pick(quarters & 1, sine, cosine), x);
}

// Adding zero gives each zero of these the sign that OpenCL asks for.
real BUILTIN(sinpi)(real x)
{
    bits quarters;
    real r = reduce_half_turns(fabs(x), &quarters);
    return negate_if_negative(sin_of_reduced(r, quarters) + ZERO, x);
}

real BUILTIN(cospi)(real x)
{
    bits quarters;
    real r = reduce_half_turns(fabs(x), &quarters);
    return sin_of_reduced(r, quarters + 1) + ZERO;
}

real BUILTIN(tanpi)(real x) { return BUILTIN(sinpi)(x) / BUILTIN(cospi)(x); }

// The native forms leave out the branch, and lose accuracy beyond MODERATE_ANGLE.
real BUILTIN(native_sin)(real x)
{
    bits quarters;
    real r = reduce_moderate_angle(x, &quarters);
    return sin_of_reduced(r, quarters);
}

real BUILTIN(native_cos)(real x)
{
    bits quarters;
    real r = reduce_moderate_angle(x, &quarters);
    return sin_of_reduced(r, quarters + 1);
}
