// Hyperbolic functions and their inverses.

// Beyond it, 1 is lost beside a square.
#define HYPERBOLIC_LARGE BY_TYPE(0x1p13f, 0x1p28)

// e^a / 2 for a >= 0, which is finite a little further than e^a.
HELPER real half_exp(real a)
{
    real rounded, r = reduce_by_ln2(at_most(a, BY_TYPE(90.0f, 711.0)), &rounded);
    return scaled_exp(rounded - 1, r);
}

real BUILTIN(cosh)(real x)
{
    real rising = half_exp(fabs(x));
    return rising + 0.25f / rising;
}

real BUILTIN(sinh)(real x)
{
    real a = fabs(x), z = a * a, rising = half_exp(a);
    real series = BY_TYPE(POLYNOMIAL(z, 0x1.555556p-3f, 0x1.11111ep-7f, 0x1.a009p-13f, 0x1.78a70ep-19f),
                          POLYNOMIAL(z, 0x1.5555555555555p-3, 0x1.11111111110fdp-7, 0x1.a01a01a01ee7p-13,
                                     0x1.71de3a4e14f4p-19, 0x1.ae6460fae3728p-26, 0x1.611cb330c1fe8p-33,
                                     0x1.b41232cf9950fp-41));
    return copysign(pick(a < 1, mad(a * z, series, a), rising - 0.25f / rising), x);
}

real BUILTIN(tanh)(real x)
{
    real rounded, r = reduce_by_ln2(2 * at_most(fabs(x), (real)20), &rounded);
    real power = from_bits((to_bits(rounded) - BIAS) << FRACTION_BITS);
    real expm1 = mad(small_expm1(r), power, power - 1);
    return copysign(expm1 / (expm1 + 2), x);
}

// ln(1 + near) for a moderate a, and ln(2a) for a large one.
HELPER real inverse_hyperbolic(real a, real near)
{
    bool large = a > HYPERBOLIC_LARGE;
    return BUILTIN(log1p)(pick(large, a - 1, near)) + pick(large, LN2, ZERO);
}

real BUILTIN(asinh)(real x)
{
    real a = fabs(x);
    return copysign(inverse_hyperbolic(a, a + a * a / (1 + sqrt(mad(a, a, ONE)))), x);
}

real BUILTIN(acosh)(real x)
{
    real above = x - 1;
    return pick(x < 1, NOT_A_NUMBER, inverse_hyperbolic(x, above + sqrt(mad(above, above, 2 * above))));
}

real BUILTIN(atanh)(real x)
{
    real a = fabs(x);
    return copysign(pick(a > 1, NOT_A_NUMBER, HALF * BUILTIN(log1p)(2 * a / (1 - a))), x);
}
