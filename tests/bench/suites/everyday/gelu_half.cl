// Bias and GELU over activations that are stored as halves.
__kernel void gelu_half(__global const half *x, __global const half *bias, __global half *y, const uint channels)
{
    const size_t i = get_global_id(0);
    const float v = vload_half(i, x) + vload_half(i % channels, bias);
    vstore_half(0.5f * v * (1.0f + tanh(0.7978845608f * (v + 0.044715f * v * v * v))), i, y);
}
