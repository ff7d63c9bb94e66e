// The builtins that come from libclc. build.rs links in its `NAME` for each `libclc_NAME` declared here.

#define FORWARD(T, name, parameters, arguments)                                                                       \
    OVERLOADED T libclc_##name parameters;                                                                            \
    T NAMED(name, T) parameters { return libclc_##name arguments; }
#define UNARY(T, name) FORWARD(T, name, (T x), (x))
#define BINARY(T, name, Second) FORWARD(T, name, (T x, Second y), (x, y))

#define FOR_BOTH_TYPES(T)                                                                                             \
    UNARY(T, acos) UNARY(T, acospi) UNARY(T, asin) UNARY(T, asinpi) UNARY(T, atan) UNARY(T, atanpi)                   \
    UNARY(T, cospi) UNARY(T, sinpi) UNARY(T, tanpi) UNARY(T, erfc) UNARY(T, lgamma) UNARY(T, tgamma)                  \
    BINARY(T, atan2, T) BINARY(T, atan2pi, T) BINARY(T, fmod, T) BINARY(T, hypot, T) BINARY(T, remainder, T)          \
    BINARY(T, lgamma_r, int *) FORWARD(T, remquo, (T x, T y, int *quotient), (x, y, quotient))

FOR_BOTH_TYPES(float)
FOR_BOTH_TYPES(double)

UNARY(double, cbrt)
UNARY(double, cos)
UNARY(double, erf)
UNARY(double, sin)
UNARY(double, tan)
BINARY(double, pow, double)
BINARY(double, pown, int)
BINARY(double, powr, double)
BINARY(double, rootn, int)
BINARY(double, sincos, double *)
