//! The opencl backend as a loadable plugin.

kernmux_sdk::export!(kernmux_opencl::entry);
