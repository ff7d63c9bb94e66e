//! The cpu backend of kernmux.
