//! The cuda backend as a loadable plugin.

kernmux_sdk::export!(kernmux_cuda::entry);
