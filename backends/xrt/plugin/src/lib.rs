//! The xrt backend as a loadable plugin.
