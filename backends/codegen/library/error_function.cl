// The error function of a float.

float BUILTIN(erf)(float x)
{
    float a = fabs(x), beyond_one = at_most(a, 4.0f) - 1;
    float series = POLYNOMIAL(a * a, 0x1.06eba8p-3f, -0x1.81273ep-2f, 0x1.ce2d1p-4f, -0x1.b7fabap-6f, 0x1.54127p-8f,
                              -0x1.a45088p-11f, 0x1.4a569p-14f);
    float log_erfc = POLYNOMIAL(beyond_one, -0x1.d97fc4p+0f, -0x1.51c93ap+1f, -0x1.afb874p-1f, -0x1.526c26p-5f,
                                0x1.3eea72p-7f, -0x1.da560ep-10f, 0x1.d5d374p-13f, -0x1.bd58b8p-17f);
    float rounded, r = reduce_by_ln2(log_erfc, &rounded);
    return copysign(pick(a < 1, mad(a, series, a), 1 - scaled_exp(rounded, r)), x);
}
