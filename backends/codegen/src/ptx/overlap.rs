//! Lets a small launch start while the one before it still runs, and wait for it on the GPU itself. That hides most of
//! the gap between two kernels of a graph.
//!
//! It is done to the text, since LLVM and NVIDIA's assembler both feel free to move a read-only load above the wait.

/// The first compute capability with `griddepcontrol`.
pub const FROM_CAPABILITY: u32 = 90;
/// Beyond this the gap is a small part of the time, and waiting threads would crowd the GPU.
pub const MOST_WORK_ITEMS: u64 = 1 << 15;

/// Every thread waits, so a launch cannot end before any earlier one. Waiting first lets only one stand by at a time.
const PROLOGUE: &str = "\tgriddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;\n";

/// Makes the entry `symbol` of `ptx` wait for its predecessor before anything else.
pub fn add_wait(ptx: &mut String, symbol: &str) -> Option<()> {
    let head = ptx.find(&format!(".entry {symbol}("))?;
    let start = head + ptx[head..].find("\n{\n")? + "\n{\n".len();
    let end = start + ptx[start..].find("\n}\n")?;
    let body = ptx[start..end].replace("ld.global.nc", "ld.global");
    ptx.replace_range(start..end, &format!("{PROLOGUE}{body}"));
    Some(())
}
