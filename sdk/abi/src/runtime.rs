//! The runtime half of a backend: it loads finished binaries and runs them, and never compiles.
//!
//! Queues, fences, semaphores, sub-buffers, cloning and host callbacks are the host's work. A backend sees only
//! finished command lists.

use abi_stable::StableAbi;

use crate::{Argument, Bytes, CommandList, Handle, Sink, Span, Status};

/// Where a buffer lives.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct MemoryKind(pub u32);

impl MemoryKind {
    /// Wherever kernels reach it fastest.
    pub const DEVICE: MemoryKind = MemoryKind(0);
    /// At one address for the host and the device, so that it can hold pointers (SVM).
    pub const SHARED: MemoryKind = MemoryKind(1);
    /// A firmware debug buffer of an executable. A backend without such things treats it as `DEVICE`.
    pub const DEBUG: MemoryKind = MemoryKind(2);
}

/// Which way data moves.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct Direction(pub u32);

impl Direction {
    /// From the host to the device.
    pub const TO_DEVICE: Direction = Direction(0);
    /// From the device to the host.
    pub const TO_HOST: Direction = Direction(1);
}

/// A request for a buffer.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct BufferDesc {
    /// In bytes; never 0.
    pub size: u64,
    /// Where it should live.
    pub kind: MemoryKind,
    /// Null, or page-aligned memory to use as the buffer, which outlives it. Only with the capability `host_memory`.
    pub host_memory: *mut u8,
    /// The executable that a `DEBUG` buffer belongs to; otherwise null.
    pub executable: Handle,
}

/// A new buffer.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Allocation {
    /// The buffer.
    pub handle: Handle,
    /// Where the host can reach its bytes for as long as it lives, or null if it cannot.
    pub mapping: *mut u8,
}

/// Devices, buffers, executables, kernels and command lists. Entries are required unless they say otherwise.
#[repr(C)]
#[derive(StableAbi)]
pub struct RuntimeV1 {
    /// Writes a JSON array of [`DeviceInfo`](crate::json::DeviceInfo). This is where a vendor's library is opened.
    /// With no device it fails as `UNAVAILABLE`, and says why.
    pub list_devices: Option<unsafe extern "C" fn(out: Sink, error: Sink) -> Status>,
    /// Opens the device at `index` in that array.
    pub open_device: Option<unsafe extern "C" fn(index: u32, out: *mut Handle, error: Sink) -> Status>,
    /// Optional. Closes a device.
    pub close_device: Option<unsafe extern "C" fn(device: Handle)>,

    /// Makes a buffer that holds zeros, or what `host_memory` holds.
    pub create_buffer: Option<
        unsafe extern "C" fn(device: Handle, desc: *const BufferDesc, out: *mut Allocation, error: Sink) -> Status,
    >,
    /// Frees a buffer.
    pub destroy_buffer: Option<unsafe extern "C" fn(device: Handle, buffer: Handle)>,
    /// Copies `size` bytes between `host` and a buffer that has no mapping, and waits. Optional if all have one.
    pub transfer: Option<
        unsafe extern "C" fn(
            device: Handle,
            buffer: Handle,
            direction: Direction,
            offset: u64,
            host: *mut u8,
            size: u64,
            error: Sink,
        ) -> Status,
    >,
    /// Makes writes on one side of a mapping visible on the other. Optional if mappings are coherent.
    pub flush: Option<
        unsafe extern "C" fn(
            device: Handle,
            buffer: Handle,
            direction: Direction,
            offset: u64,
            size: u64,
            error: Sink,
        ) -> Status,
    >,

    /// Loads binaries: one, unless the device has the capability `grouped_binaries`.
    /// `options` is JSON: [`ExecutableOptions`](crate::json::ExecutableOptions).
    pub create_executable: Option<
        unsafe extern "C" fn(
            device: Handle,
            binaries: *const Bytes,
            count: usize,
            options: Bytes,
            out: *mut Handle,
            error: Sink,
        ) -> Status,
    >,
    /// Unloads an executable.
    pub destroy_executable: Option<unsafe extern "C" fn(device: Handle, executable: Handle)>,
    /// Optional. Writes JSON: an [`ExecutableInfo`](crate::json::ExecutableInfo).
    pub executable_info:
        Option<unsafe extern "C" fn(device: Handle, executable: Handle, out: Sink, error: Sink) -> Status>,

    /// Finds a kernel; a built-in one if `executable` is null. `control_code` is usually empty.
    /// May write JSON to `info`: a [`KernelInfo`](crate::json::KernelInfo).
    pub create_kernel: Option<
        unsafe extern "C" fn(
            device: Handle,
            executable: Handle,
            name: Bytes,
            control_code: Bytes,
            out: *mut Handle,
            info: Sink,
            error: Sink,
        ) -> Status,
    >,
    /// Optional. Releases a kernel.
    pub destroy_kernel: Option<unsafe extern "C" fn(device: Handle, kernel: Handle)>,

    /// Prepares commands that can be run many times. Their effects appear in order; two lists have no order.
    /// `list` and all that it points at stay valid until `destroy_commands`, apart from replaced arguments.
    pub create_commands:
        Option<unsafe extern "C" fn(device: Handle, list: *const CommandList, out: *mut Handle, error: Sink) -> Status>,
    /// Releases a list that is not in flight.
    pub destroy_commands: Option<unsafe extern "C" fn(device: Handle, commands: Handle)>,
    /// Optional; without it the host makes a new list. Replaces all arguments of the launch at `index`, in a list
    /// that is not in flight. They stay valid as those of `create_commands` do.
    pub update_arguments: Option<
        unsafe extern "C" fn(
            device: Handle,
            commands: Handle,
            index: usize,
            arguments: *const Argument,
            count: usize,
            error: Sink,
        ) -> Status,
    >,

    /// Runs a list and waits for it. Optional if `submit` and `wait` are offered.
    pub run: Option<unsafe extern "C" fn(device: Handle, commands: Handle, error: Sink) -> Status>,
    /// Starts a list that is not in flight, and returns without waiting. Optional, with `wait`, if `run` is offered:
    /// the host then calls that on a thread of its own.
    pub submit: Option<unsafe extern "C" fn(device: Handle, commands: Handle, error: Sink) -> Status>,
    /// Waits for a submitted list. Any answer but `NOT_READY` ends its flight.
    pub wait: Option<unsafe extern "C" fn(device: Handle, commands: Handle, timeout_ns: u64, error: Sink) -> Status>,
    /// Optional. Writes one span for each command of a timed list, from its last completed run.
    pub read_spans: Option<
        unsafe extern "C" fn(device: Handle, commands: Handle, out: *mut Span, count: usize, error: Sink) -> Status,
    >,
}
