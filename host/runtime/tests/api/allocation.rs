//! A launch allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::mock::Bench;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it only counts, and leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's duty.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's duty.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn run_submit_and_wait_allocate_nothing() {
    let bench = Bench::new();
    let mut commands = bench.finalized([bench.launch(&bench.kernel("k"), 8, 1)]);
    let before = ALLOCATIONS.get();
    assert!(before > 0, "the allocator counts");
    commands.run().unwrap();
    commands.submit().unwrap();
    assert!(commands.wait(None).unwrap());
    assert_eq!(ALLOCATIONS.get(), before);
}
