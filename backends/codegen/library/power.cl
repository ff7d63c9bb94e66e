// Powers of floats, as 2^(y * log2(x)) with the exponent held in two floats.

// log2(a) for a >= 0, as a result and its rounding error.
HELPER float precise_log2(float a, float *error)
{
    float n, f = reduce_near_one(a, &n);
    // ln(1 + f) = 2 atanh(s), with s = f / (2 + f).
    float divisor = 2 + f, inverse = 1 / divisor, s = f * inverse, z = s * s;
    float s_error = mad(-s, f - (divisor - 2), fma(-s, divisor, f)) * inverse;
    float series = POLYNOMIAL(z, 0x1.555556p-1f, 0x1.9999ecp-2f, 0x1.245c28p-2f, 0x1.ddd4dap-3f);
    float ln_tail = mad(s * z, series, 2 * mad(s_error, z, s_error));

    float head = s * (2 * LOG2_E);
    float tail = mad(ln_tail, LOG2_E, mad(s, 2 * LOG2_E_TAIL, fma(s, 2 * LOG2_E, -head)));
    float sum = n + head;
    tail += head - (sum - n);
    float result = sum + tail;
    *error = tail - (result - sum);
    return finish_log(a, result);
}

// a^(y + y_tail) for a >= 0. It is NaN wherever y * log2(a) is.
HELPER float power(float a, float y, float y_tail)
{
    float error, log2 = precise_log2(a, &error), product = y * log2;
    return exp2_of_sum(product, mad(y_tail, log2, mad(y, error, fma(y, log2, -product))));
}

HELPER float with_sign_if(bool odd, float magnitude, float x) { return pick(odd, copysign(magnitude, x), magnitude); }

float BUILTIN(powr)(float x, float y) { return power(x, y, 0.0f); }

float BUILTIN(pow)(float x, float y)
{
    bool whole = rint(y) == y, odd = whole & (rint(0.5f * y) != 0.5f * y);
    float result = with_sign_if(odd, pick((fabs(x) == 1) & whole, 1.0f, power(fabs(x), y, 0.0f)), x);
    result = pick(is_positive_and_finite(-x) & !whole, NAN, result);
    // A constant exponent of 2 leaves only the square.
    return pick(y == 2, x * x, pick((x == 1) | (y == 0), 1.0f, result));
}

float BUILTIN(pown)(float x, int n)
{
    // A float holds only 24 bits of n.
    int low = pick((uint)n + (1u << 24) < 1u << 25, 0, n & 0xff);
    float result = with_sign_if(n & 1, power(fabs(x), (float)(n - low), (float)low), x);
    return pick(n == 2, x * x, pick(n == 0, 1.0f, result));
}

float BUILTIN(rootn)(float x, int n)
{
    float inverse = 1.0f / n;
    float result = with_sign_if(n & 1, power(fabs(x), inverse, fma(-inverse, (float)n, 1.0f) * inverse), x);
    return pick((n == 0) | ((x < 0) & !(n & 1)), NAN, result);
}

float BUILTIN(cbrt)(float x) { return BUILTIN(rootn)(x, 3); }
