// Powers, as 2^(y * log2(x)) with the exponent held in two numbers.

// 2 atanh(s), as a result and a correction to it.
HELPER real twice_atanh(real s, real *tail)
{
    real z = s * s, cube = s * z;
    if (sizeof(real) == sizeof(float)) {
        *tail = cube * POLYNOMIAL(z, 0x1.555556p-1f, 0x1.9999ecp-2f, 0x1.245c28p-2f, 0x1.ddd4dap-3f);
        return 2 * s;
    }
    // A double's exponents reach further, so the second term needs its rounding errors too.
    const real two_thirds = 2.0 / 3, two_thirds_tail = 0x1.5555555555555p-55;
    real cube_error = mad(s, fma(s, s, -z), fma(s, z, -cube)), second = cube * two_thirds;
    real second_error = mad(cube_error, two_thirds, fma(cube, two_thirds, -second));
    real rest = POLYNOMIAL(z, two_thirds_tail,
        0x1.999999999999ap-2, 0x1.2492492492522p-2, 0x1.c71c71c6ea5acp-3, 0x1.745d177ad436ap-3, 0x1.3b1395b82701ep-3,
        0x1.1118cd67251c5p-3, 0x1.df7ba1f4809c3p-4, 0x1.e03a7acf07f85p-4);
    real sum = 2 * s + second;
    *tail = mad(cube, rest, second_error + (second - (sum - 2 * s)));
    return sum;
}

// log2(a) for a >= 0, as a result and its rounding error.
HELPER real precise_log2(real a, real *error)
{
    real n, f = reduce_near_one(a, &n);
    // ln(1 + f) = 2 atanh(s), with s = f / (2 + f).
    real divisor = 2 + f, inverse = 1 / divisor, s = f * inverse;
    real s_error = mad(-s, f - (divisor - 2), fma(-s, divisor, f)) * inverse;
    real ln_tail, ln = twice_atanh(s, &ln_tail);
    ln_tail = mad(s_error, POLYNOMIAL(s * s, 2, 2, 2), ln_tail);

    real head = ln * LOG2_E, sum = n + head;
    real tail = mad(ln_tail, LOG2_E, mad(ln, LOG2_E_TAIL, fma(ln, LOG2_E, -head))) + (head - (sum - n));
    real result = sum + tail;
    *error = tail - (result - sum);
    return finish_log(a, result);
}

// a^(y + y_tail) for a >= 0. It is NaN wherever y * log2(a) is.
HELPER real power(real a, real y, real y_tail)
{
    real error, log2 = precise_log2(a, &error), product = y * log2;
    return exp2_of_sum(product, mad(y_tail, log2, mad(y, error, fma(y, log2, -product))));
}

HELPER real with_sign_if(bool odd, real magnitude, real x) { return pick(odd, copysign(magnitude, x), magnitude); }

real BUILTIN(powr)(real x, real y) { return power(x, y, ZERO); }

real BUILTIN(pow)(real x, real y)
{
    bool whole = rint(y) == y, odd = whole & (rint(HALF * y) != HALF * y);
    real result = with_sign_if(odd, pick((fabs(x) == 1) & whole, ONE, power(fabs(x), y, ZERO)), x);
    result = pick(is_positive_and_finite(-x) & !whole, NOT_A_NUMBER, result);
    // A constant exponent of 2 leaves only the square.
    return pick(y == 2, x * x, pick((x == 1) | (y == 0), ONE, result));
}

real BUILTIN(pown)(real x, int n)
{
    // A float holds only 24 bits of n.
    int low = BY_TYPE(pick((uint)n + (1u << 24) < 1u << 25, 0, n & 0xff), 0);
    real result = with_sign_if(n & 1, power(fabs(x), (real)(n - low), (real)low), x);
    return pick(n == 2, x * x, pick(n == 0, ONE, result));
}

real BUILTIN(rootn)(real x, int n)
{
    real inverse = ONE / n;
    real result = with_sign_if(n & 1, power(fabs(x), inverse, fma(-inverse, (real)n, ONE) * inverse), x);
    return pick((n == 0) | ((x < 0) & !(n & 1)), NOT_A_NUMBER, result);
}

real BUILTIN(cbrt)(real x) { return BUILTIN(rootn)(x, 3); }
