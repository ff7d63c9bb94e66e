// What LLVM's code generators call where a processor lacks an instruction. CPU binaries import nothing, so each is
// linked with the parts of this file that it needs.

typedef __SIZE_TYPE__ size;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;
typedef unsigned __int128 u128;

#define CAST(To, value) __builtin_bit_cast(To, value)
#define BLOCK 32

void *memcpy(void *restrict to, const void *restrict from, size count)
{
    size done = 0;
    for (; count - done >= BLOCK; done += BLOCK)
        __builtin_memcpy_inline((u8 *)to + done, (const u8 *)from + done, BLOCK);
    for (; done < count; done++)
        ((u8 *)to)[done] = ((const u8 *)from)[done];
    return to;
}

void *memmove(void *to, const void *from, size count)
{
    if (to < from) {
        for (size at = 0; at < count; at++)
            ((u8 *)to)[at] = ((const u8 *)from)[at];
    } else {
        while (count--)
            ((u8 *)to)[count] = ((const u8 *)from)[count];
    }
    return to;
}

void *memset(void *to, int byte, size count)
{
    size done = 0;
    for (; count - done >= BLOCK; done += BLOCK)
        __builtin_memset_inline((u8 *)to + done, byte, BLOCK);
    for (; done < count; done++)
        ((u8 *)to)[done] = byte;
    return to;
}

float __extendhfsf2(_Float16 x)
{
    u32 magnitude = CAST(u16, x) & 0x7fffu, sign = (CAST(u16, x) & 0x8000u) << 16;
    if (magnitude < 0x400)
        return CAST(float, sign | CAST(u32, magnitude * 0x1p-24f));
    return CAST(float, sign | ((magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000)));
}

double __extendhfdf2(_Float16 x) { return __extendhfsf2(x); }

_Float16 __truncdfhf2(double x)
{
    double a = __builtin_fabs(x);
    u64 magnitude;
    if (!(a < 65520)) {
        magnitude = a == a ? 0x7c00 : 0x7e00;
    } else if (a < 0x1p-14) {
        // The sum's last bit is worth the smallest half.
        magnitude = CAST(u64, a + 0x1p28) & 0x7ff;
    } else {
        u64 rebiased = CAST(u64, a) - (1008ul << 52);
        magnitude = (rebiased + (1ul << 41) - 1 + (rebiased >> 42 & 1)) >> 42;
    }
    return CAST(_Float16, (u16)(magnitude | (CAST(u64, x) >> 48 & 0x8000)));
}

_Float16 __truncsfhf2(float x) { return __truncdfhf2(x); }

#ifdef __x86_64__

// For the minima and maxima of halves that code generation itself makes out of comparisons.
float fminf(float a, float b) { return b < a || a != a ? b : a; }
float fmaxf(float a, float b) { return b > a || a != a ? b : a; }

// The product is exact in a double. Rounding the sum to odd then makes the second rounding the only one that counts.
float fmaf(float a, float b, float c)
{
    double product = (double)a * b, sum = product + c, from_c = sum - product;
    double error = (product - (sum - from_c)) + (c - from_c);
    u64 rounded = CAST(u64, sum);
    if ((error < 0 || error > 0) && rounded % 2 == 0)
        rounded += (error > 0) == (sum > 0) ? 1 : -1;
    return CAST(double, rounded);
}

// magnitude * 2^exponent
typedef struct {
    u128 magnitude;
    int exponent;
} Wide;

static int leading_zeros(u128 x) { return x >> 64 ? __builtin_clzl(x >> 64) : 64 + __builtin_clzl(x); }

static Wide widen(double x)
{
    u64 fraction = CAST(u64, x) & ((1ul << 52) - 1);
    int biased = CAST(u64, x) >> 52 & 0x7ff;
    return biased ? (Wide){fraction | 1ul << 52, biased - 1075} : (Wide){fraction, -1074};
}

// Leaves two bits of room for a sum.
static Wide normalize(Wide x)
{
    int shift = leading_zeros(x.magnitude) - 2;
    return (Wide){x.magnitude << shift, x.exponent - shift};
}

// The lowest bit records whether any set bit was lost.
static u128 shift_down(u128 x, int shift)
{
    return shift > 127 ? x != 0 : x >> shift | (x >> shift << shift != x);
}

static double round_to_double(Wide x)
{
    int top = 127 - leading_zeros(x.magnitude) + x.exponent;
    if (top > 1023)
        return __builtin_inf();
    int last = top < -1022 ? -1074 : top - 52, shift = last - x.exponent - 2;
    u64 quarters = shift < 0 ? x.magnitude << -shift : shift_down(x.magnitude, shift);
    return CAST(double, ((u64)(last + 1074) << 52) + ((quarters + 1 + (quarters >> 2 & 1)) >> 2));
}

double fma(double a, double b, double c)
{
    if (a == 0 || b == 0 || !__builtin_isfinite(a) || !__builtin_isfinite(b))
        return a * b + c;
    if (c == 0 || !__builtin_isfinite(c))
        return c == 0 ? a * b : c;
    Wide product = normalize((Wide){widen(a).magnitude * widen(b).magnitude, widen(a).exponent + widen(b).exponent});
    Wide addend = normalize(widen(c));
    _Bool product_leads = product.exponent != addend.exponent ? product.exponent > addend.exponent
                                                              : product.magnitude > addend.magnitude;
    Wide sum = product_leads ? product : addend, other = product_leads ? addend : product;
    u128 aligned = shift_down(other.magnitude, sum.exponent - other.exponent);
    _Bool product_negative = (a < 0) != (b < 0);
    sum.magnitude += product_negative == (c < 0) ? aligned : -aligned;
    if (sum.magnitude == 0)
        return 0;
    return (product_leads ? product_negative : c < 0) ? -round_to_double(sum) : round_to_double(sum);
}

#endif
