//! The level-zero backend of kernmux.
