// The maths that is the same for float and double. It is included once for each, as `real`.
// Polynomials are Chebyshev fits on the ranges stated.

HELPER real mad(real a, real b, real c)
{
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

#include "exponent.cl"
#include "exponential.cl"
#include "logarithm.cl"
#include "hyperbolic.cl"
#include "power.cl"
#include "trigonometric.cl"
#include "inverse_trigonometric.cl"
#include "remainder.cl"
