//! The plugin registry, safe devices and command buffers, compilers and the binary cache.
