//! Images. A backend moves only whole ones; commands on their parts are built on that.

use std::fmt;
use std::sync::Arc;

use kernmux_abi::{Direction, Handle, ImageAccess, ImageDesc, ImageKind, ImagesV1};

use super::{Placement, zeroed};
use crate::call::{REQUIRED, Raw};
use crate::error::{ensure, error};
use crate::{Device, Result};

/// An image on a device. Clones share it. The host's access follows the rules of [`Buffer`](crate::Buffer).
#[derive(Clone)]
pub struct Image(Arc<Inner>);

struct Inner {
    raw: Raw,
    desc: ImageDesc,
    size: u64,
    table: &'static ImagesV1,
    device: Device,
}

impl Device {
    /// Makes an image, whose contents are unspecified.
    pub fn create_image(&self, desc: &ImageDesc) -> Result<Image> {
        let table = self.plugin().tables().images.filter(|_| self.info().capabilities.images);
        let table = table.ok_or_else(|| error!(Unsupported, "{self} has no images"))?;
        let size = self.check_image(desc)?;
        let mut raw = Raw::NULL;
        // SAFETY: the request is checked.
        self.call(|device, error| unsafe { table.create_image.expect(REQUIRED)(device, desc, &mut raw.0, error) })?;
        Ok(Image(Arc::new(Inner { raw, desc: *desc, size, table, device: self.clone() })))
    }

    /// Returns the image's size in bytes.
    fn check_image(&self, desc: &ImageDesc) -> Result<u64> {
        let (name, axes) = describe(desc.kind).ok_or_else(|| error!(InvalidValue, "unknown {:?}", desc.kind))?;
        let accesses = [ImageAccess::READ_ONLY, ImageAccess::WRITE_ONLY, ImageAccess::READ_WRITE];
        ensure!(accesses.contains(&desc.access), InvalidValue, "unknown {:?}", desc.access);
        ensure!(desc.pixel_bytes().is_some(), InvalidValue, "unknown format {:?}, {:?}", desc.order, desc.channel);
        let size = desc.size;
        ensure!(!size.contains(&0), InvalidValue, "an image of {size:?} pixels is empty");
        ensure!(size[axes..].iter().all(|&axis| axis == 1), InvalidValue, "an {name} has {axes} axes, not {size:?}");
        // An image over a buffer is limited as a buffer is.
        let limit = self.info().limits.image_size.filter(|_| desc.kind != ImageKind::D1_BUFFER).unwrap_or(u64::MAX);
        let fits = size.iter().all(|&axis| axis <= limit);
        ensure!(fits, InvalidValue, "an image of {size:?} pixels is over the limit of {self}, {limit} along an axis");
        let limit = self.info().limits.buffer_bytes.unwrap_or(isize::MAX as u64);
        let bytes = desc.bytes().filter(|&bytes| bytes <= limit);
        bytes.ok_or_else(|| error!(InvalidValue, "an image of {size:?} pixels is over the limit of {limit} bytes"))
    }
}

impl Image {
    /// The device that made it.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// What it was made from.
    pub fn desc(&self) -> &ImageDesc {
        &self.0.desc
    }

    /// The bytes of all its pixels, tightly packed.
    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// Copies out all its pixels, tightly packed.
    pub fn read(&self, into: &mut [u8]) -> Result<()> {
        let _access = self.device().hazards().access(self.placement(), false)?;
        self.load(into)
    }

    /// Copies in all its pixels, tightly packed.
    pub fn write(&self, from: &[u8]) -> Result<()> {
        let _access = self.device().hazards().access(self.placement(), true)?;
        self.store(from)
    }

    /// All its pixels, tightly packed.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = zeroed(self.size())?;
        self.read(&mut bytes)?;
        Ok(bytes)
    }

    /// The type of parameter that takes it.
    pub(crate) fn type_name(&self) -> &'static str {
        describe(self.desc().kind).expect("the kind is checked").0
    }

    pub(crate) fn raw(&self) -> Handle {
        self.0.raw.0
    }

    pub(crate) fn placement(&self) -> Placement {
        Placement { allocation: Arc::as_ptr(&self.0).addr(), offset: 0, size: self.size(), shared: false }
    }

    /// [`read`](Self::read), for a caller that has settled the hazards.
    pub(crate) fn load(&self, into: &mut [u8]) -> Result<()> {
        self.transfer(Direction::TO_HOST, into.as_mut_ptr(), into.len())
    }

    /// [`write`](Self::write), for a caller that has settled the hazards.
    pub(crate) fn store(&self, from: &[u8]) -> Result<()> {
        self.transfer(Direction::TO_DEVICE, from.as_ptr().cast_mut(), from.len())
    }

    fn transfer(&self, direction: Direction, host: *mut u8, length: usize) -> Result<()> {
        let (size, transfer) = (self.size(), self.0.table.transfer_image.expect(REQUIRED));
        ensure!(length as u64 == size, InvalidValue, "the image has {size} bytes, not {length}");
        // SAFETY: the image is live, and `host` has as many bytes.
        self.device().call(|device, error| unsafe { transfer(device, self.raw(), direction, host, size, error) })
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // SAFETY: every list that uses the image holds it, so none is left.
        unsafe { self.table.destroy_image.expect(REQUIRED)(self.device.raw(), self.raw.0) }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Image({} of {:?} on {})", self.type_name(), self.desc().size, self.device())
    }
}

/// A kind's type name, and how many axes it has.
fn describe(kind: ImageKind) -> Option<(&'static str, usize)> {
    Some(match kind {
        ImageKind::D1 => ("image1d_t", 1),
        ImageKind::D1_ARRAY => ("image1d_array_t", 2),
        ImageKind::D1_BUFFER => ("image1d_buffer_t", 1),
        ImageKind::D2 => ("image2d_t", 2),
        ImageKind::D2_ARRAY => ("image2d_array_t", 3),
        ImageKind::D2_MEDIA_BLOCK => ("image2d_media_block_t", 2),
        ImageKind::D3 => ("image3d_t", 3),
        _ => return None,
    })
}
