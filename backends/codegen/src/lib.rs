//! The kernel compiler: OpenCL C and SPIR-V to vectorised CPU code and PTX.
