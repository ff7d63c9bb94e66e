//! The stack and scratch memory on which a thread runs compiled kernels.
//!
//! Private arrays, widened across SIMD lanes, can outgrow any ordinary stack, and the calling thread's is not ours to
//! size. So every thread switches to a large one, whose pages cost nothing until they are used.

use std::arch::asm;
use std::cell::RefCell;
use std::io;
use std::ops::Range;

use kernmux_codegen_client::cpu_binary::{Entry, Launch, SCRATCH_SLACK};

use crate::float_mode::DefaultFloatMode;
use crate::pages::Pages;

/// The second is for systems that refuse to overcommit.
const STACK_BYTES: [usize; 2] = [512 << 20, 8 << 20];
const GUARD_BYTES: usize = 8 << 20;
const SLACK: usize = SCRATCH_SLACK as usize;

struct Workspace {
    stack: Pages,
    scratch: Pages,
}

thread_local! {
    static WORKSPACE: RefCell<Option<Workspace>> = const { RefCell::new(None) };
}

impl Workspace {
    #[cold]
    fn new(scratch_bytes: usize) -> io::Result<Self> {
        let stack = Pages::new(STACK_BYTES[0], GUARD_BYTES).or_else(|_| Pages::new(STACK_BYTES[1], GUARD_BYTES))?;
        stack.advise_huge_pages(false);
        let scratch = Pages::new(scratch_bytes + 2 * SLACK, GUARD_BYTES)?;
        scratch.advise_huge_pages(true);
        Ok(Self { stack, scratch })
    }
}

/// Runs some units of a kernel on this thread. Fails only if there is no memory for its workspace.
///
/// # Safety
/// `launch`, `arguments`, `scratch_bytes` and `units` are as [`Entry`] and the kernel's manifest demand.
#[inline]
pub unsafe fn run(
    entry: Entry,
    launch: &Launch,
    arguments: &[u8],
    scratch_bytes: usize,
    units: Range<u64>,
) -> io::Result<()> {
    WORKSPACE.with_borrow_mut(|slot| {
        let workspace = match slot {
            Some(workspace) if workspace.scratch.len() >= scratch_bytes + 2 * SLACK => workspace,
            _ => slot.insert(Workspace::new(scratch_bytes)?),
        };
        let stack_top = workspace.stack.start().wrapping_add(workspace.stack.len());
        let scratch = workspace.scratch.start().wrapping_add(SLACK);
        let _mode = DefaultFloatMode::enter();
        // SAFETY: the stack and the scratch memory are this thread's alone; the rest is the caller's duty.
        unsafe { call_on_stack(stack_top, entry, launch, arguments.as_ptr(), scratch, units) };
        Ok(())
    })
}

/// # Safety
/// `stack_top` is the page-aligned end of an unused stack, and the other arguments suit `entry`.
#[inline]
unsafe fn call_on_stack(
    stack_top: *mut u8,
    entry: Entry,
    launch: *const Launch,
    arguments: *const u8,
    scratch: *mut u8,
    units: Range<u64>,
) {
    // SAFETY: a C call, which never unwinds, with the old stack pointer kept in a register that the callee preserves.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "mov r12, rsp", "mov rsp, {stack_top}", "call {entry}", "mov rsp, r12",
            stack_top = in(reg) stack_top, entry = in(reg) entry, out("r12") _,
            in("rdi") launch, in("rsi") arguments, in("rdx") scratch, in("rcx") units.start, in("r8") units.end,
            clobber_abi("C"),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "mov x20, sp", "mov sp, {stack_top}", "blr {entry}", "mov sp, x20",
            stack_top = in(reg) stack_top, entry = in(reg) entry, out("x20") _,
            in("x0") launch, in("x1") arguments, in("x2") scratch, in("x3") units.start, in("x4") units.end,
            clobber_abi("C"),
        );
        #[cfg(target_arch = "riscv64")]
        asm!(
            "mv s2, sp", "mv sp, {stack_top}", "jalr {entry}", "mv sp, s2",
            stack_top = in(reg) stack_top, entry = in(reg) entry, out("s2") _,
            in("a0") launch, in("a1") arguments, in("a2") scratch, in("a3") units.start, in("a4") units.end,
            clobber_abi("C"),
        );
    }
}
