// Names and small tools for the whole library.

#define OVERLOADED __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))
#define PASTE(name, type) __kmx_##name##_##type
#define NAMED(name, type) PASTE(name, type)
// The builtin `name` for the type `real`.
#define BUILTIN(name) NAMED(name, real)

#define fabs __builtin_elementwise_abs
#define floor __builtin_elementwise_floor
#define rint __builtin_elementwise_rint
#define sqrt __builtin_elementwise_sqrt
#define copysign __builtin_elementwise_copysign
// Slow without hardware support, so `mad` is used wherever a rounded product will do.
#define fma __builtin_elementwise_fma

#define SHARED_HELPERS(T)                                                                                             \
    /* Both values are computed first, which makes it a select and never a branch. */                                \
    HELPER T pick(bool condition, T yes, T no) { return condition ? yes : no; }                                       \
    /* A NaN passes through both. */                                                                                  \
    HELPER T at_least(T x, T least) { return pick(x < least, least, x); }                                             \
    HELPER T at_most(T x, T most) { return pick(x > most, most, x); }

SHARED_HELPERS(int)
SHARED_HELPERS(uint)
SHARED_HELPERS(ulong)
SHARED_HELPERS(float)
SHARED_HELPERS(double)

HELPER uint to_bits(float x) { return as_uint(x); }
HELPER ulong to_bits(double x) { return as_ulong(x); }
HELPER float from_bits(uint x) { return as_float(x); }
HELPER double from_bits(ulong x) { return as_double(x); }

// The polynomial in `x` with these coefficients, lowest first.
#define POLYNOMIAL(x, ...)                                                                                            \
    ({                                                                                                                \
        const real terms[] = {__VA_ARGS__};                                                                           \
        const int last = sizeof terms / sizeof(real) - 1;                                                             \
        real sum = terms[last];                                                                                       \
        _Pragma("unroll") for (int term = last - 1; term >= 0; term--) sum = mad(sum, (real)(x), terms[term]);        \
        sum;                                                                                                          \
    })

#define FRACTION_BITS BY_TYPE(23, 52)
#define BIAS BY_TYPE(127, 1023)
#define SMALLEST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)
#define INFINITE ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)
#define HALF ((real)0.5f)
#define ONE ((real)1)
#define ZERO ((real)0)
// Adding it rounds to a whole number, which is then the low bits of the sum.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

// A HEAD has so few bits that its product with an exponent is exact. A TAIL is what the constant before it lacks.
#define LN2 BY_TYPE(0x1.62e43p-1f, 0x1.62e42fefa39efp-1)
#define LN2_HEAD BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefa2p-1)
#define LN2_TAIL BY_TYPE(0x1.7f7d1cp-20f, 0x1.9ef35793c7673p-41)
#define LOG10_2_HEAD BY_TYPE(0x1.344p-2f, 0x1.34413509f6p-2)
#define LOG10_2_TAIL BY_TYPE(0x1.3509f8p-18f, 0x1.9fef311f12b36p-42)
#define LOG2_E BY_TYPE(0x1.715476p+0f, 0x1.71547652b82fep+0)
#define LOG2_E_TAIL BY_TYPE(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)
#define LOG10_E BY_TYPE(0x1.bcb7b2p-2f, 0x1.bcb7b1526e50ep-2)
#define LOG10_E_TAIL BY_TYPE(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57)
#define LN10 BY_TYPE(0x1.26bb1cp+1f, 0x1.26bb1bbb55516p+1)
#define LOG2_10 BY_TYPE(0x1.a934fp+1f, 0x1.a934f0979a371p+1)
