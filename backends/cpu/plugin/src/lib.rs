//! The cpu backend as a loadable plugin.
