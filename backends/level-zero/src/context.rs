//! A context with its one queue.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kernmux_sdk::Result;

use crate::discovery::Adapter;
use crate::driver::*;

/// Everything made in a context holds one of these, so the context is destroyed last.
pub struct Context {
    queue: Mutex<Owned>,
    context: Owned,
    pub adapter: &'static Adapter,
}

impl Context {
    pub fn new(adapter: &'static Adapter) -> Result<Context> {
        let desc = QueueDesc { ordinal: adapter.ordinal, mode: QUEUE_ASYNCHRONOUS, ..QueueDesc::default() };
        // SAFETY: the loader gave the driver and the device, and the descriptions are tagged.
        unsafe {
            let context = create!(zeContextCreate(adapter.driver, &ContextDesc::default()), zeContextDestroy)?;
            let queue = create!(zeCommandQueueCreate(context.raw(), adapter.device, &desc), zeCommandQueueDestroy)?;
            Ok(Context { queue: Mutex::new(queue), context, adapter })
        }
    }

    pub fn raw(&self) -> Raw {
        self.context.raw()
    }

    /// A queue is not thread-safe.
    pub fn queue(&self) -> MutexGuard<'_, Owned> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
