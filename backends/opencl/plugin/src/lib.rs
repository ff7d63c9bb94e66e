//! The opencl backend as a loadable plugin.
