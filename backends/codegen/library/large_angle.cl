// Writes a large angle as quarters * pi/2 + r, by Payne and Hanek's method: it is multiplied, as an integer, by just
// those bits of 2/pi that can affect the result.

HELPER float reduce_large_angle(float a, uint *quarters)
{
    // 2/pi, after 16 zeros.
    const ulong words[] = {0x0000a2f9836e4e44, 0x1529fc2757d1f534, 0xddc0db6295993c43, 0x9041fe5163abdebb};
    uint start = (to_bits(a) >> 23) - 136;
    ulong shift = start % 64, fraction = to_bits(a) & 0x7fffff | 0x800000;
    ulong first = pick(start < 64, words[0], words[1]), second = pick(start < 64, words[1], words[2]);
    ulong third = pick(start < 64, words[2], words[3]);
    ulong high = __builtin_elementwise_fshl(first, second, shift);
    ulong low = __builtin_elementwise_fshl(second, third, shift) >> 32;
    ulong turns = fraction * high + (fraction * low >> 32);
    *quarters = (turns + (1ul << 61)) >> 62;
    double rest = (int)(turns >> 30) * 0x1p30 + (int)(turns & 0x3fffffff);
    // The difference makes NaN of an infinity.
    return (float)(rest * (M_PI_2 * 0x1p-62)) + (a - a);
}

// 2/pi, after 64 zeros.
static constant ulong TWO_OVER_PI[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

HELPER ulong two_over_pi_from(uint bit)
{
    return __builtin_elementwise_fshl(TWO_OVER_PI[bit / 64], TWO_OVER_PI[bit / 64 + 1], (ulong)(bit % 64));
}

HELPER ulong high_product(ulong a, ulong b) { return (unsigned _BitInt(128))a * b >> 64; }

HELPER double reduce_large_angle(double a, ulong *quarters)
{
    uint start = at_most((uint)(to_bits(a) >> 52), 2046u) - 1013;
    ulong fraction = to_bits(a) & (1ul << 52) - 1 | 1ul << 52, middle = two_over_pi_from(start + 64);
    ulong low = fraction * middle + high_product(fraction, two_over_pi_from(start + 128));
    ulong turns = fraction * two_over_pi_from(start) + high_product(fraction, middle) + (low < fraction * middle);
    *quarters = (turns + (1ul << 61)) >> 62;
    // Both parts convert exactly.
    double rest = ((long)(turns << 2) >> 11) + (long)((turns & 0x1ff) << 44 | low >> 20) * 0x1p-53;
    return fma(rest, M_PI_2 * 0x1p-53, rest * 0x1.1a62633145c07p-107) + (a - a);
}
