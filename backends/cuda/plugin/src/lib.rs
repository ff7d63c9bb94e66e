//! The cuda backend as a loadable plugin.
