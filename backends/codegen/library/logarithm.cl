// Logarithms. Each writes its argument as 2^n * (1 + f), with 1 + f in [sqrt(1/2), sqrt(2)).

// The f and n of a positive finite x.
HELPER real reduce_near_one(real x, real *n)
{
    int exponent;
    real f = split(x, BY_TYPE(0x1.6a09e6p-1f, 0x1.6a09e667f3bcdp-1), &exponent) - 1;
    *n = exponent;
    return f;
}

// ln(1 + f) - f
HELPER real log_tail(real f)
{
    if (sizeof(real) == sizeof(float)) {
        return f * f * POLYNOMIAL(f, -0.5f, 0x1.555554p-2f, -0x1.0000cep-2f, 0x1.999f14p-3f, -0x1.54d03ep-3f,
                                  0x1.231ce6p-3f, -0x1.0a33eap-3f, 0x1.02814ep-3f, -0x1.43b246p-4f);
    }
    // ln(1 + f) = 2 atanh(s), whose series is much shorter.
    real s = f / (2 + f), z = s * s, half_square = HALF * f * f;
    real series = POLYNOMIAL(z, 0x1.5555555555558p-1, 0x1.9999999995273p-2, 0x1.2492492dfd86cp-2, 0x1.c71c62d5e53ep-3,
                             0x1.7462b91b8df65p-3, 0x1.39fdcceb4bb45p-3, 0x1.2b5f68a50d903p-3);
    return mad(s, mad(z, series, half_square), -half_square);
}

// `result` if x is positive and finite, and otherwise the logarithm of x in any base.
HELPER real finish_log(real x, real result)
{
    return pick(x > 0, pick(x == INFINITE, x, result), pick(x == 0, -INFINITE, NOT_A_NUMBER));
}

// ln(x) + small
HELPER real log_plus(real x, real small)
{
    real n, f = reduce_near_one(x, &n);
    return finish_log(x, mad(n, LN2_HEAD, f + mad(n, LN2_TAIL, log_tail(f) + small)));
}

real BUILTIN(log)(real x) { return log_plus(x, -ZERO); }

real BUILTIN(log1p)(real x)
{
    real sum = 1 + x;
    return pick(x == 0, x, log_plus(sum, (x - (sum - 1)) / sum));
}

real BUILTIN(log2)(real x)
{
    real n, f = reduce_near_one(x, &n);
    return finish_log(x, n + mad(f, LOG2_E, mad(log_tail(f), LOG2_E, f * LOG2_E_TAIL)));
}

real BUILTIN(log10)(real x)
{
    real n, f = reduce_near_one(x, &n);
    real small = mad(log_tail(f), LOG10_E, mad(f, LOG10_E_TAIL, n * LOG10_2_TAIL));
    return finish_log(x, mad(n, LOG10_2_HEAD, mad(f, LOG10_E, small)));
}
