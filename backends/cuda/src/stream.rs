//! Streams, and the events that mark points in them.

use std::ffi::c_uint;
use std::sync::Arc;

use kernmux_sdk::Result;

use crate::context::{Context, Owned};
use crate::driver::{self, Driver, Handle, call};
use crate::error::{self, check};

/// A queue of work that is independent of all others.
pub struct Stream(Owned);

impl Stream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the two calls are a pair.
        let stream = unsafe {
            let create = |cu: &Driver, out| call!(cu, cuStreamCreate(out, driver::STREAM_NON_BLOCKING));
            Owned::new(context, create, |cu| cu.cuStreamDestroy_v2)
        };
        stream.map(Self)
    }

    pub fn handle(&self) -> Handle {
        self.0.handle
    }

    pub fn finish(&self, cu: &Driver) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(cu, cuStreamSynchronize(self.handle())) }
    }

    pub fn is_idle(&self, cu: &Driver) -> Result<bool> {
        // SAFETY: the stream is alive.
        match unsafe { (cu.cuStreamQuery)(self.handle()) } {
            error::NOT_READY => Ok(false),
            code => check(cu, "cuStreamQuery", code).map(|()| true),
        }
    }
}

/// A point in a stream.
pub struct Event(Owned);

impl Event {
    pub fn new(context: &Arc<Context>, flags: c_uint) -> Result<Self> {
        // SAFETY: the two calls are a pair.
        unsafe { Owned::new(context, |cu, out| call!(cu, cuEventCreate(out, flags)), |cu| cu.cuEventDestroy_v2) }
            .map(Self)
    }

    pub fn handle(&self) -> Handle {
        self.0.handle
    }

    pub fn record(&self, cu: &Driver, stream: &Stream) -> Result<()> {
        // SAFETY: both objects are alive.
        unsafe { call!(cu, cuEventRecord(self.handle(), stream.handle())) }
    }

    /// Returns at once if it was never recorded.
    pub fn wait(&self, cu: &Driver) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(cu, cuEventSynchronize(self.handle())) }
    }

    pub fn nanoseconds_since(&self, cu: &Driver, earlier: &Event) -> Result<u64> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive.
        unsafe { call!(cu, cuEventElapsedTime(&raw mut milliseconds, earlier.handle(), self.handle())) }?;
        Ok((f64::from(milliseconds) * 1e6).round() as u64)
    }
}
