//! Buffers and images, and the host's access to them.

mod allocation;
mod buffer;
mod hazards;
mod image;
mod mapping;

pub use buffer::Buffer;
pub use hazards::Placement;
pub(crate) use hazards::{Hazards, Usage};
pub use image::Image;
pub use mapping::{Mapping, MappingMut};

use crate::Result;
use crate::error::error;

/// `size` zeros, or an error where `vec!` would abort. The pages stay untouched until they are used.
pub(crate) fn zeroed(size: u64) -> Result<Vec<u8>> {
    let no_room = || error!(OutOfMemory, "the host has no room for {size} bytes");
    let size = usize::try_from(size).map_err(|_| no_room())?;
    let layout = std::alloc::Layout::array::<u8>(size.max(1)).map_err(|_| no_room())?;
    // SAFETY: the layout is not empty.
    let bytes = std::ptr::NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) }).ok_or_else(no_room)?;
    // SAFETY: the global allocator made these initialised bytes, with the layout that a vector would ask for.
    Ok(unsafe { Vec::from_raw_parts(bytes.as_ptr(), size, layout.size()) })
}
