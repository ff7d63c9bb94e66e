// Lays one RGBA image over another.
__kernel void alpha_blend(__global const uchar4 *front, __global const uchar4 *back, __global uchar4 *out)
{
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    float4 top = convert_float4(front[i]);
    float4 bottom = convert_float4(back[i]);
    float4 blended = mix(bottom, top, top.w / 255.0f);
    blended.w = 255.0f;
    out[i] = convert_uchar4_sat_rte(blended);
}
