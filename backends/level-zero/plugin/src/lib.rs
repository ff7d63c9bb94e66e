//! The level-zero backend as a loadable plugin.

kernmux_sdk::export!(kernmux_level_zero::entry);
