//! Records commands. Each is checked here, and one that is refused leaves the command buffer as it was.

use std::sync::Arc;

use super::command::{Command, Storage};
use super::region::Rows;
use super::{CommandBuffer, ImageRegion, Launch, Strides};
use crate::error::ensure;
use crate::{Buffer, Image, Result};

/// The longest pattern of a fill.
const PATTERN_BYTES: usize = 128;

/// Each of these returns the new command's index. The effects of commands appear in the order of recording.
impl CommandBuffer {
    /// Records a run of a kernel.
    pub fn launch(&mut self, launch: Launch) -> Result<usize> {
        let launch = launch.checked(&self.device)?;
        self.push(Command::Launch(launch))
    }

    /// Records a copy between two buffers of one size; [`Buffer::slice`] gives parts. With a
    /// [host buffer](crate::Device::create_host_buffer) as its destination this is a read, and as its source a write.
    pub fn copy(&mut self, source: &Buffer, destination: &Buffer) -> Result<usize> {
        let (from, to) = (source.size(), destination.size());
        ensure!(from == to, InvalidValue, "cannot copy a buffer of {from} bytes to one of {to}");
        self.push_copy(Storage::Buffer(source.clone()), Storage::Buffer(destination.clone()), Rows::flat(from))
    }

    /// Records a copy, read or write of a box: `extent` is the bytes of a row, the rows of a slice, and the slices.
    pub fn copy_region(
        &mut self,
        source: (&Buffer, Strides),
        destination: (&Buffer, Strides),
        extent: [u64; 3],
    ) -> Result<usize> {
        let rows = Rows { source: source.1, destination: destination.1, extent };
        self.push_copy(Storage::Buffer(source.0.clone()), Storage::Buffer(destination.0.clone()), rows)
    }

    /// Records the filling of a buffer with a pattern of 1 to 128 bytes, whose number divides its size.
    pub fn fill(&mut self, destination: &Buffer, pattern: &[u8]) -> Result<usize> {
        let (size, length) = (destination.size(), pattern.len());
        ensure!(
            (1..=PATTERN_BYTES).contains(&length),
            InvalidValue,
            "a pattern has 1 to {PATTERN_BYTES} bytes, not {length}"
        );
        ensure!(
            size.is_multiple_of(length as u64),
            InvalidValue,
            "a {length}-byte pattern does not divide {size} bytes"
        );
        self.push_fill(Storage::Buffer(destination.clone()), pattern, Rows::flat(size))
    }

    /// Records the filling of part of an image with one pixel, given in the image's own format.
    pub fn fill_image(&mut self, image: &Image, region: ImageRegion, pixel: &[u8]) -> Result<usize> {
        let (strides, extent) = region.within(image)?;
        let (wanted, given) = (extent[0] / region.size[0], pixel.len() as u64);
        ensure!(given == wanted, InvalidValue, "a pixel of the image has {wanted} bytes, not {given}");
        self.push_fill(Storage::Image(image.clone()), pixel, Rows { source: strides, destination: strides, extent })
    }

    /// Records a copy of part of an image to `origin` in an image of the same format.
    pub fn copy_image(
        &mut self,
        source: &Image,
        region: ImageRegion,
        destination: &Image,
        origin: [u64; 3],
    ) -> Result<usize> {
        let [from, to] = [source, destination].map(|image| (image.desc().order, image.desc().channel));
        ensure!(from == to, InvalidValue, "cannot copy between images of the formats {from:x?} and {to:x?}");
        let ((from, extent), (to, _)) = (region.within(source)?, ImageRegion { origin, ..region }.within(destination)?);
        let rows = Rows { source: from, destination: to, extent };
        self.push_copy(Storage::Image(source.clone()), Storage::Image(destination.clone()), rows)
    }

    /// Records a copy of part of an image to the start of a buffer, tightly packed.
    pub fn copy_image_to_buffer(&mut self, source: &Image, region: ImageRegion, destination: &Buffer) -> Result<usize> {
        let (strides, extent) = region.within(source)?;
        let rows = Rows { source: strides, destination: Strides::packed(extent), extent };
        self.push_copy(Storage::Image(source.clone()), Storage::Buffer(destination.clone()), rows)
    }

    /// Records a copy of tightly packed pixels from the start of a buffer to part of an image.
    pub fn copy_buffer_to_image(&mut self, source: &Buffer, destination: &Image, region: ImageRegion) -> Result<usize> {
        let (strides, extent) = region.within(destination)?;
        let rows = Rows { source: Strides::packed(extent), destination: strides, extent };
        self.push_copy(Storage::Buffer(source.clone()), Storage::Image(destination.clone()), rows)
    }

    /// Records a call on the host, on any thread. It may read, write and map the buffers of the other commands, and its
    /// error ends the run.
    pub fn callback(&mut self, callback: impl Fn() -> Result<()> + Send + Sync + 'static) -> Result<usize> {
        self.push(Command::Callback(Arc::new(callback)))
    }

    fn push_copy(&mut self, source: Storage, destination: Storage, rows: Rows) -> Result<usize> {
        self.device.check_owns(source.device(), "source")?;
        self.device.check_owns(destination.device(), "destination")?;
        let (from, to) = (source.placement(), destination.placement());
        rows.source.check(rows.extent, from.size)?;
        rows.destination.check(rows.extent, to.size)?;
        let overlap = from.overlaps(&to) && rows.overlap(from.offset, to.offset);
        ensure!(!overlap, InvalidValue, "the source and the destination of a copy overlap");
        self.push(Command::Copy { source, destination, rows })
    }

    fn push_fill(&mut self, destination: Storage, pattern: &[u8], rows: Rows) -> Result<usize> {
        self.device.check_owns(destination.device(), "destination")?;
        self.push(Command::Fill { destination, pattern: pattern.to_vec(), rows })
    }

    fn push(&mut self, command: Command) -> Result<usize> {
        let plan = self.idle()?;
        ensure!(!plan.finalized, InvalidValue, "the command buffer is finalized; reset it to record again");
        plan.commands.push(command);
        Ok(plan.commands.len() - 1)
    }
}
