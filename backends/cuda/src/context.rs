//! A GPU's primary context, and ownership of the objects that live in it.

use std::ffi::c_int;
use std::sync::Arc;

use kernmux_sdk::Result;

use crate::driver::{Driver, Handle, call};
use crate::error::check;

/// The primary context, which is shared with any CUDA code of the application.
pub struct Context {
    driver: &'static Driver,
    device: c_int,
    pub handle: Handle,
}

impl Context {
    pub fn new(driver: &'static Driver, device: c_int) -> Result<Arc<Self>> {
        let mut handle = Handle::default();
        // SAFETY: writes one handle.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&raw mut handle, device)) }?;
        Ok(Arc::new(Self { driver, device, handle }))
    }

    /// Makes this the calling thread's context, which every use of the driver needs first.
    #[inline]
    pub fn enter(&self) -> Result<&'static Driver> {
        // SAFETY: the context is retained.
        unsafe { call!(self.driver, cuCtxSetCurrent(self.handle)) }?;
        Ok(self.driver)
    }

    /// Frees something. A failure is only logged: after a fault every call fails, and the fault has been reported.
    pub fn release(&self, free: impl FnOnce(&Driver) -> c_int) {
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
pub struct Owned {
    pub context: Arc<Context>,
    pub handle: Handle,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
}

impl Owned {
    /// # Safety
    /// On success `create` has stored a new object, of the kind that `destroy` takes.
    pub unsafe fn new(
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
