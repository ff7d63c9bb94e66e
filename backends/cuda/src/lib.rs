//! The cuda backend of kernmux.
