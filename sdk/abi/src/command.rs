//! Finished command lists, as a backend receives them.

use abi_stable::StableAbi;

use crate::{Bytes, Handle, Sampler};

/// The commands of one list.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct CommandList {
    /// In the order of their effects.
    pub commands: *const Command,
    /// Never 0.
    pub count: usize,
    /// JSON: [`ListOptions`](crate::json::ListOptions).
    pub options: Bytes,
}

/// Says which fields of a [`Command`] count. All but `LAUNCH` need the capability `transfer_commands`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct CommandKind(pub u32);

impl CommandKind {
    /// Runs `launch`.
    pub const LAUNCH: CommandKind = CommandKind(0);
    /// Copies `transfer.size` bytes from `source` to `host`.
    pub const READ: CommandKind = CommandKind(1);
    /// Copies `transfer.size` bytes from `host` to `destination`.
    pub const WRITE: CommandKind = CommandKind(2);
    /// Copies `transfer.size` bytes from `source` to `destination`, which do not overlap.
    pub const COPY: CommandKind = CommandKind(3);
    /// Repeats `pattern` over `transfer.size` bytes of `destination`.
    pub const FILL: CommandKind = CommandKind(4);
}

/// One step of a list.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Command {
    /// What it does.
    pub kind: CommandKind,
    /// For `LAUNCH`.
    pub launch: Launch,
    /// For the other kinds.
    pub transfer: Transfer,
}

/// The work-items of a launch. Beyond `dimensions`, sizes are 1 and offsets 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StableAbi)]
pub struct NdRange {
    /// 1 to 3.
    pub dimensions: u32,
    /// How many work-items there are; never 0.
    pub global: [u64; 3],
    /// The size of a work-group, which divides `global`. All 0 if the backend is to choose, which it never is for a
    /// kernel whose signature has a `required_local_size`.
    pub local: [u64; 3],
    /// The first global id.
    pub offset: [u64; 3],
}

impl NdRange {
    /// The size of a work-group, unless the backend is to choose.
    pub fn given_local(&self) -> Option<[u64; 3]> {
        (self.local != [0; 3]).then_some(self.local)
    }
}

/// A kernel with its range and arguments.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Launch {
    /// What to run.
    pub kernel: Handle,
    /// On which work-items. A device with no such notion gets a single one.
    pub range: NdRange,
    /// By parameter index.
    pub arguments: *const Argument,
    /// How many there are.
    pub argument_count: usize,
    /// Empty, or JSON: [`LaunchOptions`](crate::json::LaunchOptions).
    pub options: Bytes,
    /// Null, or a cell that a backend may store `tag` in, atomically, as the launch starts. A supervisor reads it to
    /// name the launch that faulted or hangs. It lasts as long as the process.
    pub progress: *mut u32,
    /// What to store there.
    pub tag: u32,
}

/// Says which fields of an [`Argument`] count.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct ArgumentKind(pub u32);

impl ArgumentKind {
    /// Not given. Only a kernel without a signature gets these.
    pub const UNSET: ArgumentKind = ArgumentKind(0);
    /// `size` bytes at `offset` in the buffer `object`.
    pub const BUFFER: ArgumentKind = ArgumentKind(1);
    /// The bytes of `value`.
    pub const VALUE: ArgumentKind = ArgumentKind(2);
    /// `size` bytes of local memory for each work-group.
    pub const LOCAL: ArgumentKind = ArgumentKind(3);
    /// A null pointer.
    pub const NULL: ArgumentKind = ArgumentKind(4);
    /// The image `object`.
    pub const IMAGE: ArgumentKind = ArgumentKind(5);
    /// `sampler`.
    pub const SAMPLER: ArgumentKind = ArgumentKind(6);
}

/// What one parameter of a kernel receives.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Argument {
    /// Which sort it is.
    pub kind: ArgumentKind,
    /// A sampler's settings.
    pub sampler: Sampler,
    /// A buffer or an image.
    pub object: Handle,
    /// Where the range of a buffer starts.
    pub offset: u64,
    /// The length of that range, or of local memory.
    pub size: u64,
    /// A value's bytes.
    pub value: Bytes,
}

/// Moves or sets bytes. [`CommandKind`] says which fields count.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Transfer {
    /// The buffer that is read.
    pub source: Handle,
    /// Where reading starts.
    pub source_offset: u64,
    /// The buffer that is written.
    pub destination: Handle,
    /// Where writing starts.
    pub destination_offset: u64,
    /// How many bytes; never 0.
    pub size: u64,
    /// Host memory, which is read or written each time the list runs.
    pub host: *mut u8,
    /// 1 to 128 bytes; their number divides `size`.
    pub pattern: Bytes,
}

/// When a command ran, in nanoseconds on the device's `clock`. Only differences mean anything.
/// A command that could not be timed has an `end_ns` before its `start_ns`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct Span {
    /// When it began.
    pub start_ns: u64,
    /// When it finished.
    pub end_ns: u64,
}

impl Span {
    /// For a command that could not be timed.
    pub const UNTIMED: Span = Span { start_ns: 1, end_ns: 0 };
}
