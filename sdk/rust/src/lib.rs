//! Safe traits and one export macro for writing a kernmux plugin.
