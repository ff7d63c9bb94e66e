//! Shims for devices, buffers, images, executables and kernels.

use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use kernmux_abi::{Allocation, BufferDesc, Bytes, Direction, Handle, ImageDesc, Sink, Status, borrowed_slice};

use super::profiler::Traffic;
use super::{discard, guarded, into_handle, object, read_json, shared, write_json};
use crate::{Backend, BufferRequest, Device};

/// What a device's handle points at. The device comes first, so the handle points at that too.
#[repr(C)]
pub struct Opened<D> {
    pub device: D,
    pub traffic: &'static Traffic,
}

pub unsafe extern "C" fn list_devices<B: Backend>(out: Sink, error: Sink) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe { guarded(error, || write_json(out, &B::devices()?)) }
}

pub unsafe extern "C" fn open_device<B: Backend>(index: u32, out: *mut Handle, error: Sink) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || {
            let opened = Opened { device: B::open(index as usize)?, traffic: Traffic::of::<B::Device>(index) };
            out.write(Box::into_raw(Box::new(opened)).cast());
            Ok(())
        })
    }
}

pub unsafe extern "C" fn close_device<D: Device>(device: Handle) {
    // SAFETY: `open_device` boxed it, and the host closes it once.
    discard(unsafe { Box::from_raw(device.cast::<Opened<D>>()) });
}

pub unsafe extern "C" fn release<T>(_device: Handle, handle: Handle) {
    // SAFETY: the handle is an `Arc<T>`, and the host destroys it once.
    discard(unsafe { Arc::from_raw(handle.cast::<T>()) });
}

pub unsafe extern "C" fn create_buffer<D: Device>(
    device: Handle,
    desc: *const BufferDesc,
    out: *mut Allocation,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || {
            let (device, BufferDesc { size, kind, host_memory, executable }) = (object::<D>(device), *desc);
            let executable = (!executable.is_null()).then(|| shared(executable));
            let host_memory = NonNull::new(host_memory);
            let request = BufferRequest { size, kind, host_memory, executable: executable.as_ref() };
            // Moved to its final place first, in case the mapping points into the buffer itself.
            let buffer = Arc::new(device.create_buffer(request)?);
            let mapping = device.mapping(&buffer).map_or(std::ptr::null_mut(), NonNull::as_ptr);
            out.write(Allocation { handle: into_handle(buffer), mapping });
            Ok(())
        })
    }
}

pub unsafe extern "C" fn transfer<D: Device>(
    device: Handle,
    buffer: Handle,
    direction: Direction,
    offset: u64,
    host: *mut u8,
    size: u64,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        object::<Opened<D>>(device).traffic.add(direction, size);
        let (device, buffer, size) = (object::<D>(device), object(buffer), size as usize);
        guarded(error, || match direction {
            Direction::TO_HOST => device.read(buffer, offset, slice::from_raw_parts_mut(host, size)),
            _ => device.write(buffer, offset, slice::from_raw_parts(host, size)),
        })
    }
}

pub unsafe extern "C" fn flush<D: Device>(
    device: Handle,
    buffer: Handle,
    direction: Direction,
    offset: u64,
    size: u64,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        object::<Opened<D>>(device).traffic.add(direction, size);
        guarded(error, || object::<D>(device).flush(object(buffer), direction, offset, size))
    }
}

pub unsafe extern "C" fn create_image<D: Device>(
    device: Handle,
    desc: *const ImageDesc,
    out: *mut Handle,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || object::<D>(device).create_image(&*desc).map(|image| out.write(into_handle(Arc::new(image)))))
    }
}

pub unsafe extern "C" fn transfer_image<D: Device>(
    device: Handle,
    image: Handle,
    direction: Direction,
    host: *mut u8,
    size: u64,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        object::<Opened<D>>(device).traffic.add(direction, size);
        let (device, image, size) = (object::<D>(device), object(image), size as usize);
        guarded(error, || match direction {
            Direction::TO_HOST => device.read_image(image, slice::from_raw_parts_mut(host, size)),
            _ => device.write_image(image, slice::from_raw_parts(host, size)),
        })
    }
}

pub unsafe extern "C" fn create_executable<D: Device>(
    device: Handle,
    binaries: *const Bytes,
    count: usize,
    options: Bytes,
    out: *mut Handle,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || {
            let binaries: Vec<_> = borrowed_slice(binaries, count).iter().map(|binary| binary.as_slice()).collect();
            let executable = object::<D>(device).create_executable(&binaries, &read_json(options)?)?;
            out.write(into_handle(Arc::new(executable)));
            Ok(())
        })
    }
}

pub unsafe extern "C" fn executable_info<D: Device>(
    device: Handle,
    executable: Handle,
    out: Sink,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe { guarded(error, || write_json(out, &object::<D>(device).executable_info(object(executable))?)) }
}

pub unsafe extern "C" fn create_kernel<D: Device>(
    device: Handle,
    executable: Handle,
    name: Bytes,
    control_code: Bytes,
    out: *mut Handle,
    info: Sink,
    error: Sink,
) -> Status {
    // SAFETY: the host keeps the ABI's rules.
    unsafe {
        guarded(error, || {
            let (device, name) = (object::<D>(device), String::from_utf8_lossy(name.as_slice()));
            let (kernel, description) = if executable.is_null() {
                device.create_builtin_kernel(&name)?
            } else {
                device.create_kernel(&shared(executable), &name, control_code.as_slice())?
            };
            write_json(info, &description)?;
            out.write(into_handle(Arc::new(kernel)));
            Ok(())
        })
    }
}
