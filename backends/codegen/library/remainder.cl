// Remainders, all exact.

// One step of a long division, whose quotient must be below 2^(FRACTION_BITS - 1).
HELPER real divide_once(real a, real divisor, int *quotient)
{
    real whole = floor(a / divisor), rest = fma(-whole, divisor, a);
    *quotient = (int)to_bits(whole + ROUNDER) - (rest < 0);
    return pick(rest < 0, rest + divisor, rest);
}

// |x| modulo |y|. At least the low 8 bits of the quotient are right.
HELPER real divide(real x, real y, int *quotient)
{
    real a = fabs(x), b = fabs(y);
    bool defined = (a < INFINITE) & (b > 0);
    while (__builtin_expect(defined & (a > b * BUILTIN(two_to)(FRACTION_BITS - 2)), 0)) {
        int shift = BUILTIN(ilogb)(a) - BUILTIN(ilogb)(b) - (FRACTION_BITS - 3);
        a = divide_once(a, BUILTIN(ldexp)(b, at_least(shift, 8)), quotient);
    }
    real rest = divide_once(a, b, quotient);
    *quotient = pick(defined & (b < INFINITE), *quotient, 0);
    return pick(defined, pick(b < INFINITE, rest, a), NOT_A_NUMBER);
}

real BUILTIN(fmod)(real x, real y)
{
    int quotient;
    return copysign(divide(x, y, &quotient), x);
}

real BUILTIN(remquo)(real x, real y, int *low_bits)
{
    int quotient;
    real b = fabs(y), rest = fabs(divide(x, y, &quotient));
    bool round_up = (2 * rest > b) | ((2 * rest == b) & quotient);
    quotient = (quotient + round_up) & 0x7f;
    *low_bits = pick((x < 0) != (y < 0), -quotient, quotient);
    return negate_if_negative(pick(round_up, rest - b, rest), x);
}

real BUILTIN(remainder)(real x, real y)
{
    int low_bits;
    return BUILTIN(remquo)(x, y, &low_bits);
}
