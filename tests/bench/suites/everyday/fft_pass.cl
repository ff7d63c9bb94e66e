// One radix-2 pass of a Stockham FFT, which joins transforms of length p. One work-item to a butterfly.
float2 multiply(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

__kernel void fft_pass(__global const float2 *in, __global float2 *out, int p)
{
    int i = get_global_id(0);
    int butterflies = get_global_size(0);
    int k = i & (p - 1);

    float angle = -M_PI_F * k / p;
    float2 even = in[i];
    float2 odd = multiply(in[i + butterflies], (float2)(cos(angle), sin(angle)));

    int j = 2 * i - k;
    out[j] = even + odd;
    out[j + p] = even - odd;
}
