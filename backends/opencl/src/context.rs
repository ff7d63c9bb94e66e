//! An OpenCL context on one device, which both halves of the plugin need.

use std::ptr::null_mut;

use kernmux_sdk::Result;
use opencl_sys::*;

use crate::discovery::Adapter;
use crate::driver::{Owned, Raw, create};
use crate::oclgrind::{Findings, Turn};

pub struct Context {
    pub adapter: &'static Adapter,
    context: Owned,
    findings: Option<Findings>,
}

impl Context {
    pub fn new(adapter: &'static Adapter) -> Result<Context> {
        let properties = [CL_CONTEXT_PLATFORM as cl_context_properties, adapter.platform as cl_context_properties, 0];
        // SAFETY: the list of properties ends in 0, and the device belongs to that platform.
        let make = || unsafe {
            create!(clCreateContext(properties.as_ptr(), 1, &adapter.id, None, null_mut()), clReleaseContext)
        };
        if !adapter.is_oclgrind {
            return Ok(Context { adapter, context: make()?, findings: None });
        }
        let _turn = Turn::take();
        let (context, findings) = Findings::watch(make)?;
        Ok(Context { adapter, context, findings: Some(findings) })
    }

    pub fn raw(&self) -> Raw {
        self.context.raw()
    }

    /// Keeps other threads out of a driver that is not thread-safe.
    pub fn exclusive(&self) -> Option<Turn> {
        self.adapter.is_oclgrind.then(Turn::take)
    }

    /// Fails if a checking driver has found a fault since the last call.
    pub fn check_findings(&self) -> Result<()> {
        self.findings.as_ref().map_or(Ok(()), Findings::check)
    }

    /// A new in-order queue.
    pub fn queue(&self, timed: bool) -> Result<Owned> {
        let properties = if timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the context is alive, and holds the device.
        unsafe { create!(clCreateCommandQueue(self.raw(), self.adapter.id, properties), clReleaseCommandQueue) }
    }
}
