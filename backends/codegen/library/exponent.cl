// Builtins that take a number apart into exponent and fraction, or put it together.

// 2^n, for the n of a normal number.
static inline real BUILTIN(two_to)(int n) { return from_bits((bits)(n + BIAS) << FRACTION_BITS); }

// Splits a positive finite x into fraction * 2^exponent, with the fraction in [least, 2 * least).
HELPER real split(real x, real least, int *exponent)
{
    bool subnormal = x < SMALLEST_NORMAL;
    bits normal = to_bits(x * pick(subnormal, BUILTIN(two_to)(FRACTION_BITS), ONE));
    bits shifted = normal + (to_bits(ONE) - to_bits(least));
    *exponent = (int)(shifted >> FRACTION_BITS) - pick(subnormal, BIAS + FRACTION_BITS, BIAS);
    return from_bits((shifted & (((bits)1 << FRACTION_BITS) - 1)) + to_bits(least));
}

HELPER bool is_positive_and_finite(real x) { return (x > 0) & (x < INFINITE); }

real BUILTIN(frexp)(real x, int *exponent)
{
    bool ordinary = is_positive_and_finite(fabs(x));
    int power;
    real fraction = split(fabs(x), HALF, &power);
    *exponent = pick(ordinary, power, 0);
    return pick(ordinary, copysign(fraction, x), x);
}

int BUILTIN(ilogb)(real x)
{
    int power;
    split(fabs(x), ONE, &power);
    return pick(is_positive_and_finite(fabs(x)), power, pick(x == 0, FP_ILOGB0, INT_MAX));
}

real BUILTIN(logb)(real x)
{
    return pick(is_positive_and_finite(fabs(x)), (real)BUILTIN(ilogb)(x), pick(x == 0, -INFINITE, fabs(x)));
}

real BUILTIN(ldexp)(real x, int n)
{
    // A step down stays clear of the subnormals, so that only the last product rounds.
    const int down = 2 - BIAS + FRACTION_BITS;
#pragma unroll
    for (int round = 0; round < 2; round++) {
        int step = pick(n > BIAS, BIAS, pick(n < 1 - BIAS, down, 0));
        x *= BUILTIN(two_to)(step);
        n -= step;
    }
    return x * BUILTIN(two_to)(at_most(at_least(n, 1 - BIAS), BIAS));
}
