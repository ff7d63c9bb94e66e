; Single-precision maths on the GPU's special function unit. maths.rs gives some of the native forms their full names.

; 2^(x * (head + tail)), as 2^n * 2^f. The product is never rounded, so f keeps the accuracy of x. The tail must be
; positive, or an infinite x would give NaN. Adding 1.5 * 2^23 + 127 rounds, and leaves 2^n's exponent in the low bits.
define internal float @kernmux.exponential(float %x, float %head, float %tail) {
  %product = fmul float %x, %head
  %not_low = call float @llvm.maxnum.f32(float %product, float -126.0)
  %bounded = call float @llvm.minnum.f32(float %not_low, float 127.0)
  %rounded = fadd float %bounded, 12583039.0
  %minus_n = fsub float 12583039.0, %rounded
  %coarse = call float @llvm.fma.f32(float %x, float %head, float %minus_n)
  %f = call float @llvm.fma.f32(float %x, float %tail, float %coarse)
  %power = call float @llvm.nvvm.ex2.approx.ftz.f32(float %f)
  %bits = bitcast float %rounded to i32
  %exponent = shl i32 %bits, 23
  %scale = bitcast i32 %exponent to float
  %result = fmul float %power, %scale
  ret float %result
}

; The constants below are log2(e) and log2(10), as sums of two floats or as one, and then ln(2) and log10(2).
define linkonce_odr float @__kmx_exp_float(float %x) {
  %result = call float @kernmux.exponential(float %x, float 0x3FF7154760000000, float 0x3E54AE0C00000000)
  ret float %result
}

define linkonce_odr float @__kmx_exp10_float(float %x) {
  %result = call float @kernmux.exponential(float %x, float 0x400A934F00000000, float 0x3E72F346E0000000)
  ret float %result
}

define linkonce_odr float @__kmx_native_exp_float(float %x) {
  %power = fmul float %x, 0x3FF7154760000000
  %result = call float @llvm.nvvm.ex2.approx.ftz.f32(float %power)
  ret float %result
}

define linkonce_odr float @__kmx_native_exp10_float(float %x) {
  %power = fmul float %x, 0x400A934F00000000
  %result = call float @llvm.nvvm.ex2.approx.ftz.f32(float %power)
  ret float %result
}

define linkonce_odr float @__kmx_native_log_float(float %x) {
  %log = call float @llvm.nvvm.lg2.approx.f(float %x)
  %result = fmul float %log, 0x3FE62E4300000000
  ret float %result
}

define linkonce_odr float @__kmx_native_log10_float(float %x) {
  %log = call float @llvm.nvvm.lg2.approx.f(float %x)
  %result = fmul float %log, 0x3FD3441360000000
  ret float %result
}

define linkonce_odr float @__kmx_native_exp2_float(float %x) {
  %result = call float @llvm.nvvm.ex2.approx.f32(float %x)
  ret float %result
}

define linkonce_odr float @__kmx_native_log2_float(float %x) {
  %result = call float @llvm.nvvm.lg2.approx.f(float %x)
  ret float %result
}

define linkonce_odr float @__kmx_native_sin_float(float %x) {
  %result = call float @llvm.nvvm.sin.approx.f(float %x)
  ret float %result
}

define linkonce_odr float @__kmx_native_cos_float(float %x) {
  %result = call float @llvm.nvvm.cos.approx.f(float %x)
  ret float %result
}

define linkonce_odr float @__kmx_native_sqrt_float(float %x) {
  %result = call float @llvm.nvvm.sqrt.approx.f(float %x)
  ret float %result
}

define linkonce_odr float @__kmx_native_rsqrt_float(float %x) {
  %result = call float @llvm.nvvm.rsqrt.approx.f(float %x)
  ret float %result
}

define linkonce_odr float @__kmx_native_recip_float(float %x) {
  %result = call float @llvm.nvvm.rcp.approx.ftz.f(float %x)
  ret float %result
}

define linkonce_odr float @__kmx_native_divide_float(float %x, float %y) {
  %result = call float @llvm.nvvm.div.approx.f(float %x, float %y)
  ret float %result
}

define linkonce_odr float @__kmx_native_powr_float(float %x, float %y) {
  %log = call float @llvm.nvvm.lg2.approx.f(float %x)
  %power = fmul float %log, %y
  %result = call float @llvm.nvvm.ex2.approx.f32(float %power)
  ret float %result
}
