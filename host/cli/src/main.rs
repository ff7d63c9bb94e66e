//! The `kernmux` command.

fn main() {}
