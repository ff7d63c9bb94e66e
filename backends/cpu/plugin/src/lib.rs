//! The cpu backend as a loadable plugin.

kernmux_sdk::export!(kernmux_cpu::entry);
