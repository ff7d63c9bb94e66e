; Vector-compute kernels, as CM's front end would emit them. llvm-spirv turns this into SPIR-V.
target datalayout = "e-p:64:64-i64:64-n8:16:32"
target triple = "spir64-unknown-unknown"

%intel.buffer_rw_t = type opaque
%intel.image2d_media_block_rw_t = type opaque
%opencl.image1d_ro_t = type opaque
%opencl.image1d_array_ro_t = type opaque
%opencl.image1d_buffer_ro_t = type opaque
%opencl.image2d_wo_t = type opaque
%opencl.image2d_array_rw_t = type opaque
%opencl.image3d_ro_t = type opaque
%opencl.sampler_t = type opaque

declare i32 @llvm.genx.address.convert.i32.p1intel.buffer_rw_t(%intel.buffer_rw_t addrspace(1)*)
declare i32 @llvm.genx.group.id.x()
declare <32 x i32> @llvm.genx.oword.ld.v32i32(i32, i32, i32)
declare void @llvm.genx.oword.st.v32i32(i32, i32, <32 x i32>)

; Doubles 32 integers for each group.
define spir_kernel void @twice(%intel.buffer_rw_t addrspace(1)* %data) #0 !intel_reqd_sub_group_size !0 {
  %surface = call i32 @llvm.genx.address.convert.i32.p1intel.buffer_rw_t(%intel.buffer_rw_t addrspace(1)* %data)
  %group = call i32 @llvm.genx.group.id.x()
  %owords = shl i32 %group, 3
  %old = call <32 x i32> @llvm.genx.oword.ld.v32i32(i32 0, i32 %surface, i32 %owords)
  %new = add <32 x i32> %old, %old
  call void @llvm.genx.oword.st.v32i32(i32 %surface, i32 %owords, <32 x i32> %new)
  ret void
}

; Takes one of every kind of argument.
define spir_kernel void @kinds(
    %intel.buffer_rw_t addrspace(1)* %buffer,
    i8 addrspace(1)* %svm,
    i16 %value,
    %opencl.sampler_t addrspace(2)* %sampler,
    %opencl.image1d_ro_t addrspace(1)* %line,
    %opencl.image1d_array_ro_t addrspace(1)* %lines,
    %opencl.image1d_buffer_ro_t addrspace(1)* %texels,
    %opencl.image2d_wo_t addrspace(1)* %plane,
    %opencl.image2d_array_rw_t addrspace(1)* %planes,
    %intel.image2d_media_block_rw_t addrspace(1)* %blocks,
    %opencl.image3d_ro_t addrspace(1)* %volume) #0 !intel_reqd_sub_group_size !0 {
  ret void
}

attributes #0 = { "VCFunction" "VCSLMSize"="0" }
!0 = !{i32 1}
