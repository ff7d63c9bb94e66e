//! The xrt backend of kernmux.
