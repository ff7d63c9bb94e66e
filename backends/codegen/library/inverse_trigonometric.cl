// Arc sine, arc cosine and arc tangent.

// The arc sine of a, for a up to 1/2. Beyond that, half of its arc cosine.
HELPER real small_arc(real a)
{
    real z = pick(a > HALF, mad(a, -HALF, HALF), a * a), s = pick(a > HALF, sqrt(z), a);
    real series = BY_TYPE(
        POLYNOMIAL(z, 0x1.555554p-3f, 0x1.33343p-4f, 0x1.6d5bbap-5f, 0x1.fd8da2p-6f, 0x1.18f91ep-6f, 0x1.13fed4p-5f),
        POLYNOMIAL(z, 0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5, 0x1.f1c71c1db0623p-6,
                   0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6, 0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7,
                   0x1.52420b04b37bep-7, 0x1.65a9c4dfcf8b2p-8, 0x1.1d189408314eep-6, -0x1.e6aaa8a0a04ccp-7,
                   0x1.d72b2bc8155f8p-6));
    return mad(s * z, series, s);
}

real BUILTIN(asin)(real x)
{
    real arc = small_arc(fabs(x));
    return copysign(pick(fabs(x) > HALF, mad(arc, -2 * ONE, HALF_PI) + HALF_PI_TAIL, arc), x);
}

real BUILTIN(acos)(real x)
{
    real arc = copysign(small_arc(fabs(x)), x);
    return pick(fabs(x) > HALF, mad(arc, 2 * ONE, pick(x < 0, 2 * HALF_PI, ZERO)), HALF_PI - (arc - HALF_PI_TAIL));
}

// The angle of the point (across, up), where neither is negative.
HELPER real first_quadrant(real up, real across)
{
    bool is_steep = up > across;
    real slope = pick(is_steep, across, up) / pick(is_steep, up, across);
    real t = pick(up == across, pick(up == 0, ZERO, ONE), slope), z = t * t;
    real series = BY_TYPE(
        POLYNOMIAL(z, -0x1.555554p-2f, 0x1.99983cp-3f, -0x1.246cd2p-3f, 0x1.c3f168p-4f, -0x1.6295f8p-4f,
                   0x1.0001c6p-4f, -0x1.25dc12p-5f, 0x1.ba9f66p-7f, -0x1.38de56p-9f),
        POLYNOMIAL(z, -0x1.5555555555555p-2, 0x1.999999999962p-3, -0x1.24924924753ecp-3, 0x1.c71c71bb00a6cp-4,
                   -0x1.745d15ee35819p-4, 0x1.3b1399d1dcdc7p-4, -0x1.110fff599e4d2p-4, 0x1.e1d0239d392a6p-5,
                   -0x1.aebbb1647a168p-5, 0x1.841dcf603a209p-5, -0x1.5d02278205cc7p-5, 0x1.3328700bb8169p-5,
                   -0x1.00390504e9f2fp-5, 0x1.843f4bca23369p-6, -0x1.fd0e4de8fed9p-7, 0x1.123baedb61abdp-7,
                   -0x1.ca3677db66678p-9, 0x1.1325b2f8964bep-10, -0x1.a359b96a4eee4p-13, 0x1.2f07811f9f6e9p-16));
    real angle = mad(t * z, series, t);
    return pick(is_steep, HALF_PI - (angle - HALF_PI_TAIL), angle);
}

real BUILTIN(atan)(real x) { return copysign(first_quadrant(fabs(x), ONE), x); }

real BUILTIN(atan2)(real y, real x)
{
    real angle = first_quadrant(fabs(y), fabs(x));
    return copysign(pick(to_bits(x) & SIGN_BIT, 2 * HALF_PI - angle, angle), y);
}

// Unlike a product with 1/pi, the quotient is exact for right angles.
real BUILTIN(asinpi)(real x) { return BUILTIN(asin)(x) / (2 * HALF_PI); }
real BUILTIN(acospi)(real x) { return BUILTIN(acos)(x) / (2 * HALF_PI); }
real BUILTIN(atanpi)(real x) { return BUILTIN(atan)(x) / (2 * HALF_PI); }
real BUILTIN(atan2pi)(real y, real x) { return BUILTIN(atan2)(y, x) / (2 * HALF_PI); }
