//! The largest inputs that the runner accepts. Each is far above real use.

/// Bytes in a recipe, a profile or a script.
pub(crate) const DOCUMENT_BYTES: u64 = 64 << 20;
/// Lists and objects inside each other in those.
pub(crate) const NESTING: usize = 512;
/// Bytes in a source file, a binary or control code.
pub(crate) const PROGRAM_BYTES: u64 = kernmux_runtime::Source::MAX_BYTES;
/// Bytes in a buffer. The device sets a lower limit.
pub(crate) const BUFFER_BYTES: u64 = 1 << 44;
/// Arguments of one run.
pub(crate) const ARGUMENTS: u32 = 1024;
/// Work-items in one run.
pub(crate) const WORK_ITEMS: u64 = 1 << 48;
/// Instances of the recipe in throughput mode.
pub(crate) const DEPTH: u32 = 1024;
/// Iterations of one execution, and of its warm-up.
pub(crate) const ITERATIONS: u64 = 1 << 48;
