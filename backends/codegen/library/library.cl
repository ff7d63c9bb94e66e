// The builtins that are too long to generate on demand: scalar maths, and images. build.rs compiles this file.
//
// An exported function is named __kmx_NAME_TYPE, after its builtin and the type of its first parameter. Maths is
// straight-line code with no tables, so that it widens well; only arguments that are rare take a branch.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

#include "prelude.h"

#include "large_angle.cl"

#define real float
#define bits uint
#define BY_TYPE(single, twice) (single)
#include "real.cl"
#include "error_function.cl"
#undef real
#undef bits
#undef BY_TYPE

#define real double
#define bits ulong
#define BY_TYPE(single, twice) (twice)
#include "real.cl"
#include "gamma.cl"

#include "libclc.cl"
#include "image.cl"
