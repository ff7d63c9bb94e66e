// global: 1024
// options: -fvector-width=8
// stage: vectorised
// has: load <32 x float>
// has: fmul <8 x float>
// lacks: @llvm.masked
kernel void k(global float *out, global const float4 *in) {
    float4 v = in[get_global_id(0)];
    out[get_global_id(0)] = v.x * v.y * v.z * v.w;
}
