//! The xrt backend as a loadable plugin.

kernmux_sdk::export!(kernmux_xrt::entry);
