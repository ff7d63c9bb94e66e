// The builtins that come from libclc. build.rs links in its `NAME` for each `libclc_NAME` declared here.

#define UNARY(T, name, result)                                                                                        \
    OVERLOADED T libclc_##name(T);                                                                                    \
    T NAMED(name, T)(T x) { return result; }
#define PLAIN(T, name) UNARY(T, name, libclc_##name(x))
// libclc loses the sign of -0.
#define ODD(T, name) UNARY(T, name, copysign(libclc_##name(fabs(x)), x))
#define BINARY(T, name)                                                                                               \
    OVERLOADED T libclc_##name(T, T);                                                                                 \
    T NAMED(name, T)(T x, T y) { return libclc_##name(x, y); }

BINARY(float, hypot)
BINARY(double, hypot)
ODD(double, erf)
PLAIN(double, erfc)
PLAIN(double, lgamma)

double __kmx_lgamma_r_double(double x, int *sign)
{
    bool is_pole = (x <= 0) & (rint(x) == x), negative = (x < 0) & (__kmx_sinpi_double(x) < 0);
    *sign = pick(is_pole | (x != x), 0, pick(negative, -1, 1));
    return __kmx_lgamma_double(x);
}

// libclc's float forms of these fail near the ends of their ranges.
float __kmx_erfc_float(float x) { return __kmx_erfc_double(x); }
float __kmx_lgamma_float(float x) { return __kmx_lgamma_double(x); }
float __kmx_lgamma_r_float(float x, int *sign) { return __kmx_lgamma_r_double(x, sign); }
