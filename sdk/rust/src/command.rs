//! Commands as a backend receives them. They own what they use, so a backend may simply keep them.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use kernmux_abi::json::LaunchOptions;
use kernmux_abi::{NdRange, Sampler};

use crate::Device;

/// One step of a list. All but `Launch` need the capability `transfer_commands`.
pub enum Command<D: Device> {
    /// Runs a kernel.
    Launch(Launch<D>),
    /// Copies from a buffer to the host.
    Read {
        /// What is read.
        source: BufferRange<D>,
        /// As many bytes as `source`.
        host: HostMemory,
    },
    /// Copies from the host to a buffer.
    Write {
        /// What is written.
        destination: BufferRange<D>,
        /// As many bytes as `destination`.
        host: HostMemory,
    },
    /// Copies between two ranges of one size, which do not overlap.
    Copy {
        /// What is read.
        source: BufferRange<D>,
        /// What is written.
        destination: BufferRange<D>,
    },
    /// Repeats a pattern.
    Fill {
        /// What is written.
        destination: BufferRange<D>,
        /// 1 to 128 bytes; their number divides the range's size.
        pattern: Vec<u8>,
    },
}

/// A kernel with its range and arguments.
pub struct Launch<D: Device> {
    /// What to run.
    pub kernel: Arc<D::Kernel>,
    /// On which work-items.
    pub range: NdRange,
    /// By parameter index.
    pub arguments: Vec<Argument<D>>,
    /// Settings that few backends need.
    pub options: LaunchOptions,
    /// To be reported as the launch starts, by a backend that knows when that is.
    pub progress: Progress,
}

/// Tells a supervisor which launch is running, so that it can name the one that faults or hangs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub(crate) cell: Option<&'static AtomicU32>,
    pub(crate) tag: u32,
}

impl Progress {
    /// Says that this launch starts now. It costs one store.
    #[inline]
    pub fn report(&self) {
        if let Some(cell) = self.cell {
            cell.store(self.tag, Ordering::Relaxed);
        }
    }
}

/// What one parameter of a kernel receives.
pub enum Argument<D: Device> {
    /// Not given. Only a kernel without a signature gets these.
    Unset,
    /// All or part of a buffer.
    Buffer(BufferRange<D>),
    /// A number, vector or struct.
    Value(Vec<u8>),
    /// This many bytes of local memory for each work-group.
    Local(u64),
    /// A null pointer.
    Null,
    /// An image.
    Image(Arc<D::Image>),
    /// A sampler.
    Sampler(Sampler),
}

/// Bytes that lie inside a buffer.
pub struct BufferRange<D: Device> {
    /// The buffer.
    pub buffer: Arc<D::Buffer>,
    /// Where they start.
    pub offset: u64,
    /// How many there are.
    pub size: u64,
}

/// Host memory that lasts as long as the list, and is the backend's alone while the list is in flight.
#[derive(Clone, Copy, Debug)]
pub struct HostMemory(pub NonNull<u8>);

// SAFETY: it is only an address; the host lends the memory to whichever thread runs the list.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}
