//! The C tables over the safe traits. Only the macros use this module.
//!
//! Every function here is unsafe on one condition, that the host keeps the rules of [`kernmux_abi`]: handles are live
//! ones that the same table made, and pointers are valid for the call. A device or a command list is a `Box`, and any
//! other handle an `Arc`.

mod commands;
mod compiler;
mod decode;
mod objects;
mod profiler;

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use kernmux_abi::{Bytes, CompilerV1, Handle, ImagesV1, InterfaceId, RuntimeV1, Sink, Status};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::host::{log_to_host, meet_host};
use crate::{Backend, Compiler, Device, Error, Result};

/// The table of `B` with this id.
pub fn backend_table<B: Backend>(id: InterfaceId) -> Option<*const c_void> {
    match id {
        InterfaceId::RUNTIME_V1 => Some(erased(const { &runtime::<B, B::Device>() })),
        InterfaceId::IMAGES_V1 => Some(erased(const { &images::<B::Device>() })),
        InterfaceId::PROFILER_V1 => Some(erased(const { &profiler::table::<B::Device>() })),
        _ => None,
    }
}

/// The table of `C` with this id.
pub fn compiler_table<C: Compiler>(id: InterfaceId) -> Option<*const c_void> {
    let table =
        const { &CompilerV1 { list_compilers: Some(compiler::list::<C>), compile: Some(compiler::compile::<C>) } };
    (id == InterfaceId::COMPILER_V1).then_some(erased(table))
}

/// [`Backend::claims`].
///
/// # Safety
/// `binary` must be readable.
pub unsafe extern "C" fn claims<B: Backend>(binary: Bytes) -> bool {
    // SAFETY: the caller's duty.
    catch_unwind(|| B::claims(unsafe { binary.as_slice() })).unwrap_or(false)
}

const fn runtime<B: Backend<Device = D>, D: Device>() -> RuntimeV1 {
    RuntimeV1 {
        list_devices: Some(objects::list_devices::<B>),
        open_device: Some(objects::open_device::<B>),
        close_device: Some(objects::close_device::<D>),
        create_buffer: Some(objects::create_buffer::<D>),
        destroy_buffer: Some(objects::release::<D::Buffer>),
        transfer: Some(objects::transfer::<D>),
        flush: Some(objects::flush::<D>),
        create_executable: Some(objects::create_executable::<D>),
        destroy_executable: Some(objects::release::<D::Executable>),
        executable_info: Some(objects::executable_info::<D>),
        create_kernel: Some(objects::create_kernel::<D>),
        destroy_kernel: Some(objects::release::<D::Kernel>),
        create_commands: Some(commands::create::<D>),
        destroy_commands: Some(commands::destroy::<D>),
        update_arguments: Some(commands::update_arguments::<D>),
        run: Some(commands::run::<D>),
        submit: Some(commands::submit::<D>),
        wait: Some(commands::wait::<D>),
        read_spans: Some(commands::read_spans::<D>),
    }
}

const fn images<D: Device>() -> ImagesV1 {
    ImagesV1 {
        create_image: Some(objects::create_image::<D>),
        destroy_image: Some(objects::release::<D::Image>),
        transfer_image: Some(objects::transfer_image::<D>),
    }
}

fn erased<T>(table: &'static T) -> *const c_void {
    std::ptr::from_ref(table).cast()
}

/// Does `work`, and turns its error or its panic into a status. After a panic nothing is known about the device.
#[inline]
unsafe fn guarded(sink: Sink, work: impl FnOnce() -> Result<()>) -> Status {
    let error = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return Status::OK,
        Ok(Err(error)) => error,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Error::device_lost(format!("the plugin panicked: {}", text.unwrap_or("no message")))
        }
    };
    // SAFETY: the host's sink is valid during the call.
    unsafe { write(sink, error.message.as_bytes()) };
    if error.status == Status::OK { Status::FAILED } else { error.status }
}

/// Drops `value`. There is nobody to tell of a panic but the panic hook.
fn discard<T>(value: T) {
    catch_unwind(AssertUnwindSafe(|| drop(value))).ok();
}

unsafe fn write(sink: Sink, bytes: &[u8]) {
    // SAFETY: the host's sink is valid during the call.
    unsafe { (sink.write)(sink.context, Bytes::new(bytes)) }
}

unsafe fn write_json(sink: Sink, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(value).map_err(|error| Error::failed(format!("cannot encode an answer: {error}")))?;
    // SAFETY: the host's sink is valid during the call.
    unsafe { write(sink, &json) };
    Ok(())
}

unsafe fn read_json<T: DeserializeOwned + Default>(json: Bytes) -> Result<T> {
    // SAFETY: the host's bytes are valid during the call.
    match unsafe { json.as_slice() } {
        [] | b"{}" => Ok(T::default()),
        json => serde_json::from_slice(json).map_err(|error| Error::invalid_value(format!("the host's JSON: {error}"))),
    }
}

/// The object behind a handle of either sort.
#[inline]
unsafe fn object<'a, T>(handle: Handle) -> &'a T {
    // SAFETY: the handle is a live `T`.
    unsafe { &*handle.cast() }
}

/// Another reference to the `Arc` behind a handle.
unsafe fn shared<T>(handle: Handle) -> Arc<T> {
    // SAFETY: the handle came from `into_handle`, and is live.
    unsafe {
        Arc::increment_strong_count(handle.cast::<T>());
        Arc::from_raw(handle.cast())
    }
}

fn into_handle<T>(value: Arc<T>) -> Handle {
    Arc::into_raw(value).cast_mut().cast()
}
