//! The level-zero backend as a loadable plugin.
