// The gamma function, in double precision.

// From here up, Stirling's series is precise enough.
#define STIRLING_START 8

// gamma(a) for 0 < a <= 200, as a result and another factor, since their product may overflow.
HELPER double gamma_factors(double a, double *factor)
{
    double steps = at_least(STIRLING_START - floor(a), 0.0), z = a + steps, inverse = 1 / z, product = 1;
#pragma unroll
    for (int step = 0; step < STIRLING_START; step++)
        product *= pick(step < steps, a + step, 1.0);
    double series = inverse * POLYNOMIAL(inverse * inverse, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188,
                                         -691.0 / 360360, 1.0 / 156, -3617.0 / 122400, 43867.0 / 244188);
    // If z was rounded it is below 9, where the slope of ln(gamma) is near this.
    series += 2.08 * (a - (z - steps));
    *factor = power(z, 0.5 * z - 0.25, 0.0);
    return 0x1.40d931ff62706p+1 * (1 + small_expm1(series)) * (*factor * BUILTIN(exp)(-z)) / product;
}

double BUILTIN(tgamma)(double x)
{
    double a = at_most(fabs(x), 200.0), factor, rest = gamma_factors(a, &factor);
    double reflected = M_PI / (a * rest * BUILTIN(sinpi)(x)) / factor;
    return pick(a < 0x1p-60, 1 / x, pick(x > 0, rest * factor, pick(rint(x) == x, NOT_A_NUMBER, reflected)));
}

float __kmx_tgamma_float(float x) { return BUILTIN(tgamma)(x); }
