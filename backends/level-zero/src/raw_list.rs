//! Level Zero's own command lists: recording one, submitting it, and waiting for it.

use std::ptr::null;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kernmux_sdk::Result;

use crate::context::Context;
use crate::driver::*;
use crate::error::{NOT_READY, check};

/// The longest single wait. Some drivers notice a hung GPU only when a wait starts.
const WAIT_SLICE: Duration = Duration::from_secs(1);

/// A closed command list with the fence that tells when it has run.
pub struct RawList {
    list: Owned,
    fence: Owned,
    context: Arc<Context>,
}

impl RawList {
    /// Makes a list of what `append` appends to it.
    pub fn record(context: &Arc<Context>, append: impl FnOnce(&RawList) -> Result<()>) -> Result<RawList> {
        let (device, desc) =
            (context.adapter.device, ListDesc { ordinal: context.adapter.ordinal, ..ListDesc::default() });
        // SAFETY: the context and its queue are alive, and the descriptions are tagged.
        let list = unsafe {
            RawList {
                list: create!(zeCommandListCreate(context.raw(), device, &desc), zeCommandListDestroy)?,
                fence: create!(zeFenceCreate(context.queue().raw(), &FenceDesc::default()), zeFenceDestroy)?,
                context: context.clone(),
            }
        };
        append(&list)?;
        // SAFETY: the list is alive, and only this thread has it.
        unsafe { call!(zeCommandListClose(list.raw())) }.map(|()| list)
    }

    /// Runs what `append` appends to a new list, and waits for it.
    pub fn run_once(context: &Arc<Context>, append: impl FnOnce(&RawList) -> Result<()>) -> Result<()> {
        let list = RawList::record(context, append)?;
        list.submit()?;
        list.wait(None, false).map(drop)
    }

    pub fn raw(&self) -> Raw {
        self.list.raw()
    }

    /// Makes later commands wait for earlier ones.
    pub fn barrier(&self) -> Result<()> {
        // SAFETY: the list is alive, and no events are passed.
        unsafe { call!(zeCommandListAppendBarrier(self.raw(), Raw::default(), 0, null())) }
    }

    /// Starts the list, which must not be in flight.
    pub fn submit(&self) -> Result<()> {
        // SAFETY: the list is closed and idle, and the lock keeps other threads off the queue.
        unsafe {
            call!(zeFenceReset(self.fence.raw()))?;
            call!(zeCommandQueueExecuteCommandLists(self.context.queue().raw(), 1, &self.raw(), self.fence.raw()))
        }
    }

    /// Returns false if the list is still in flight after `timeout`.
    pub fn wait(&self, timeout: Option<Duration>, poll: bool) -> Result<bool> {
        let (synchronize, start) = (api()?.zeFenceHostSynchronize, Instant::now());
        loop {
            let left = timeout.map_or(WAIT_SLICE, |limit| limit.saturating_sub(start.elapsed()));
            let slice = if poll { Duration::ZERO } else { left.min(WAIT_SLICE) };
            // SAFETY: the fence is alive.
            match unsafe { synchronize(self.fence.raw(), slice.as_nanos() as u64) } {
                NOT_READY if left.is_zero() => return Ok(false),
                NOT_READY => {}
                code => return check("zeFenceHostSynchronize", code).map(|()| true),
            }
        }
    }
}
