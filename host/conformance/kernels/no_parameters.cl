// The kernel of the conformance suite that takes nothing. NVIDIA's OpenCL describes no other kernel of such a file.

kernel void nothing(void) {}
