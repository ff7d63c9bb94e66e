//! Keeps the host away from bytes that commands in flight use, and commands away from bytes that are mapped.
//!
//! A launch pays one flag and one load. Each side announces itself before it looks for the other, in one sequentially
//! consistent order, so at least one of two rivals sees the other.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::error::{ensure, error};
use crate::{Result, lock};

/// Where a buffer's bytes lie, as far as aliasing and alignment go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// Any number that is the same for parts of one allocation, and differs between allocations.
    pub allocation: usize,
    /// Where the bytes start in it.
    pub offset: u64,
    /// How many there are.
    pub size: u64,
    /// Pointers stored in memory may lead to them.
    pub shared: bool,
}

impl Placement {
    pub(crate) fn overlaps(&self, other: &Placement) -> bool {
        self.allocation == other.allocation
            && self.offset < other.offset.saturating_add(other.size)
            && other.offset < self.offset.saturating_add(self.size)
    }
}

/// What one command buffer touches.
#[derive(Default)]
pub(crate) struct Usage {
    in_flight: AtomicBool,
    places: Mutex<Vec<Placement>>,
}

impl Usage {
    pub(crate) fn set(&self, places: Vec<Placement>) {
        *lock(&self.places) = places;
    }

    #[inline]
    pub(crate) fn leave(&self) {
        self.in_flight.store(false, Ordering::Release);
    }

    /// Shared memory holds pointers, so commands that are given some of it may reach all of it.
    fn reaches(&self, place: &Placement) -> bool {
        lock(&self.places).iter().any(|used| used.overlaps(place) || (used.shared && place.shared))
    }
}

/// The mappings and the command buffers of one device.
#[derive(Default)]
pub(crate) struct Hazards {
    open_count: AtomicUsize,
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    /// With whether each may write.
    open: Vec<(Placement, bool)>,
    users: Vec<Arc<Usage>>,
}

/// The host's right to some bytes, until it is dropped.
pub(crate) struct Access<'a> {
    hazards: &'a Hazards,
    entry: (Placement, bool),
}

impl Hazards {
    pub(crate) fn register(&self) -> Arc<Usage> {
        let usage = Arc::<Usage>::default();
        lock(&self.tables).users.push(usage.clone());
        usage
    }

    pub(crate) fn forget(&self, usage: &Arc<Usage>) {
        lock(&self.tables).users.retain(|other| !Arc::ptr_eq(other, usage));
    }

    /// Marks a command buffer as in flight, until [`Usage::leave`].
    #[inline]
    pub(crate) fn enter(&self, usage: &Usage) -> Result<()> {
        usage.in_flight.store(true, Ordering::SeqCst);
        if self.open_count.load(Ordering::SeqCst) == 0 {
            return Ok(());
        }
        self.check_unmapped(usage).inspect_err(|_| usage.leave())
    }

    #[cold]
    fn check_unmapped(&self, usage: &Usage) -> Result<()> {
        let mapped = lock(&self.tables).open.iter().any(|(place, _)| usage.reaches(place));
        ensure!(!mapped, Busy, "the commands use a buffer that is mapped; unmap it first");
        Ok(())
    }

    pub(crate) fn access(&self, place: Placement, writes: bool) -> Result<Access<'_>> {
        let mut tables = lock(&self.tables);
        let clash = tables.open.iter().any(|(other, other_writes)| (writes || *other_writes) && other.overlaps(&place));
        ensure!(!clash, Busy, "those bytes are mapped already; unmap them first");
        self.open_count.fetch_add(1, Ordering::SeqCst);
        // A refused access never enters the table, where it would stop the very commands that it lost to.
        if tables.users.iter().any(|usage| usage.in_flight.load(Ordering::SeqCst) && usage.reaches(&place)) {
            self.open_count.fetch_sub(1, Ordering::SeqCst);
            return Err(error!(Busy, "commands in flight use those bytes; wait for them first"));
        }
        tables.open.push((place, writes));
        Ok(Access { hazards: self, entry: (place, writes) })
    }
}

impl Drop for Access<'_> {
    fn drop(&mut self) {
        let open = &mut lock(&self.hazards.tables).open;
        if let Some(at) = open.iter().position(|entry| *entry == self.entry) {
            open.swap_remove(at);
        }
        self.hazards.open_count.fetch_sub(1, Ordering::SeqCst);
    }
}
