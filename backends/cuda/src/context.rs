//! A GPU's primary context, and the driver objects that live in it.

use std::ffi::{c_int, c_uint};
use std::sync::Arc;

use kernmux_sdk::Result;

use crate::driver::{self, Driver, Handle, call};
use crate::error::{self, check};

/// The primary context, which is shared with any CUDA code of the application.
pub(crate) struct Context {
    driver: &'static Driver,
    device: c_int,
    pub(crate) handle: Handle,
}

impl Context {
    pub(crate) fn new(driver: &'static Driver, device: c_int) -> Result<Arc<Self>> {
        let mut handle = Handle::default();
        // SAFETY: writes one handle.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&raw mut handle, device)) }?;
        Ok(Arc::new(Self { driver, device, handle }))
    }

    /// Makes this the calling thread's context, which every use of the driver needs first.
    #[inline]
    pub(crate) fn enter(&self) -> Result<&'static Driver> {
        // SAFETY: the context is retained.
        unsafe { call!(self.driver, cuCtxSetCurrent(self.handle)) }?;
        Ok(self.driver)
    }

    /// Frees something. A failure is only logged: after a fault every call fails, and the fault has been reported.
    pub(crate) fn release(&self, free: impl FnOnce(&Driver) -> c_int) {
        if let Err(error) = self.enter().and_then(|driver| check(driver, "releasing an object", free(driver))) {
            log::debug!("{error}");
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: pairs with the retain in `new`.
        self.release(|driver| unsafe { (driver.cuDevicePrimaryCtxRelease_v2)(self.device) });
    }
}

/// A driver object that is destroyed with its owner.
pub(crate) struct Owned {
    pub(crate) context: Arc<Context>,
    pub(crate) handle: Handle,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
}

impl Owned {
    /// # Safety
    /// On success `create` has stored a new object, of the kind that `destroy` takes.
    pub(crate) unsafe fn new(
        context: &Arc<Context>,
        create: impl FnOnce(&Driver, *mut Handle) -> Result<()>,
        destroy: fn(&Driver) -> unsafe extern "C" fn(Handle) -> c_int,
    ) -> Result<Self> {
        let driver = context.enter()?;
        let mut handle = Handle::default();
        create(driver, &raw mut handle)?;
        Ok(Self { context: Arc::clone(context), handle, destroy: destroy(driver) })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the object is ours, and `destroy` is for its kind.
        self.context.release(|_| unsafe { (self.destroy)(self.handle) });
    }
}

/// A queue of work that is independent of all others.
pub(crate) struct Stream(Owned);

impl Stream {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the two calls are a pair.
        let stream = unsafe {
            let create = |cu: &Driver, out| call!(cu, cuStreamCreate(out, driver::STREAM_NON_BLOCKING));
            Owned::new(context, create, |cu| cu.cuStreamDestroy_v2)
        };
        stream.map(Self)
    }

    pub(crate) fn handle(&self) -> Handle {
        self.0.handle
    }

    pub(crate) fn finish(&self, cu: &Driver) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(cu, cuStreamSynchronize(self.handle())) }
    }

    pub(crate) fn is_idle(&self, cu: &Driver) -> Result<bool> {
        // SAFETY: the stream is alive.
        match unsafe { (cu.cuStreamQuery)(self.handle()) } {
            error::NOT_READY => Ok(false),
            code => check(cu, "cuStreamQuery", code).map(|()| true),
        }
    }
}

/// A point in a stream.
pub(crate) struct Event(Owned);

impl Event {
    pub(crate) fn new(context: &Arc<Context>, flags: c_uint) -> Result<Self> {
        // SAFETY: the two calls are a pair.
        unsafe { Owned::new(context, |cu, out| call!(cu, cuEventCreate(out, flags)), |cu| cu.cuEventDestroy_v2) }
            .map(Self)
    }

    pub(crate) fn handle(&self) -> Handle {
        self.0.handle
    }

    pub(crate) fn record(&self, cu: &Driver, stream: &Stream) -> Result<()> {
        // SAFETY: both objects are alive.
        unsafe { call!(cu, cuEventRecord(self.handle(), stream.handle())) }
    }

    /// Returns at once if it was never recorded.
    pub(crate) fn wait(&self, cu: &Driver) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(cu, cuEventSynchronize(self.handle())) }
    }

    pub(crate) fn nanoseconds_since(&self, cu: &Driver, earlier: &Event) -> Result<u64> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive.
        unsafe { call!(cu, cuEventElapsedTime(&raw mut milliseconds, earlier.handle(), self.handle())) }?;
        Ok((f64::from(milliseconds) * 1e6).round() as u64)
    }
}
