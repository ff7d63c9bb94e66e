// Exponentials. Each writes its result as 2^n * e^r, with n whole and |r| <= ln(2) / 2.

// Rounds like ROUNDER, and leaves n + 2 * BIAS in the low bits: the sum of two biased exponents.
#define POWER_ROUNDER (ROUNDER + 2 * BIAS)

// e^r - 1
HELPER real small_expm1(real r)
{
    real rest = BY_TYPE(
        POLYNOMIAL(r, 0x1p-1f, 0x1.5554dcp-3f, 0x1.555518p-5f, 0x1.120be2p-7f, 0x1.6d117cp-10f),
        POLYNOMIAL(r, 0x1p-1, 0x1.5555555555557p-3, 0x1.5555555555556p-5, 0x1.11111111100bep-7, 0x1.6c16c16c162c3p-10,
                   0x1.a01a01abf85abp-13, 0x1.a01a01a6e1e2ap-16, 0x1.71de01fdbf9cap-19, 0x1.27e4db46cddd1p-22,
                   0x1.af4e554377204p-26, 0x1.1f7340dbc337ep-29));
    return mad(r * r, rest, r);
}

// 2^n * e^r, given n + POWER_ROUNDER. Two factors reach the subnormals and infinity with one rounding.
HELPER real scaled_exp(real rounded, real r)
{
    bits first = to_bits(rounded) >> 1, second = to_bits(rounded) - first;
    real factor = from_bits(first << FRACTION_BITS);
    return mad(small_expm1(r), factor, factor) * from_bits(second << FRACTION_BITS);
}

// The r of e^x, and n + POWER_ROUNDER.
HELPER real reduce_by_ln2(real x, real *rounded)
{
    *rounded = mad(x, LOG2_E, POWER_ROUNDER);
    real n = *rounded - POWER_ROUNDER;
    return mad(n, -LN2_TAIL, mad(n, -LN2_HEAD, x));
}

// 2^(x + tail), where the tail is a rounding error of x.
HELPER real exp2_of_sum(real x, real tail)
{
    const real limit = BIAS + FRACTION_BITS + 2;
    real bounded = at_most(at_least(x, -limit), limit);
    real rounded = bounded + POWER_ROUNDER;
    real rest = bounded - (rounded - POWER_ROUNDER);
    return scaled_exp(rounded, (rest + pick(bounded == x, tail, -ZERO)) * LN2);
}

real BUILTIN(exp)(real x)
{
    real rounded, r = reduce_by_ln2(at_most(at_least(x, BY_TYPE(-105.0f, -746.0)), BY_TYPE(89.0f, 710.0)), &rounded);
    return scaled_exp(rounded, r);
}

real BUILTIN(exp2)(real x) { return exp2_of_sum(x, -ZERO); }

real BUILTIN(exp10)(real x)
{
    x = at_most(at_least(x, BY_TYPE(-46.0f, -325.0)), BY_TYPE(39.0f, 309.0));
    real rounded = mad(x, LOG2_10, POWER_ROUNDER), n = rounded - POWER_ROUNDER;
    return scaled_exp(rounded, mad(n, -LOG10_2_TAIL, mad(n, -LOG10_2_HEAD, x)) * LN10);
}

real BUILTIN(expm1)(real x)
{
    real rounded, r = reduce_by_ln2(at_most(at_least(x, (real)-40), BY_TYPE(89.0f, 710.0)), &rounded);
    real small = small_expm1(r);
    // 2^n itself may overflow where the result does not.
    real half_power = from_bits((to_bits(rounded) - (BIAS + 1)) << FRACTION_BITS);
    return copysign(pick(rounded == POWER_ROUNDER, small, 2 * mad(small, half_power, half_power - HALF)), x);
}
