//! The opencl backend of kernmux.
