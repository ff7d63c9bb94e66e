//! Mapping buffers.

use crate::Subject;
use crate::check::*;

cases! {
    /// A mapping shows what was written to the buffer.
    fn shows_the_contents(on: &Subject) -> Check {
        same(&on.bytes(&noise(5000))?.map()?, noise(5000))
    }

    /// Unmapping sends the changed bytes to the device, and keeps the others.
    fn unmapping_keeps_changes_and_the_rest(on: &Subject) -> Check {
        let buffer = on.words([1, 2, 3])?;
        let mut mapping = buffer.map_mut()?;
        mapping[4] = 9;
        mapping.unmap()?;
        holds(&buffer, [1, 9, 3])
    }

    /// A mapping of a sub-buffer covers its own bytes alone.
    fn sub_buffer_maps_its_range(on: &Subject) -> Check {
        let buffer = on.words([1, 2, 3])?;
        buffer.slice(4, 4)?.map_to_overwrite()?.fill(0);
        holds(&buffer, [1, 0, 3])
    }

    /// `flush` to the device makes the host's writes visible to kernels.
    fn kernel_sees_mapped_writes(on: &Subject) -> Check {
        let buffer = on.zeros(64)?;
        buffer.map_to_overwrite()?.copy_from_slice(&bytes_of(0..64));
        on.run([on.affine(&buffer, 2, 0)?])?;
        holds(&buffer, (0..64).map(|word| 2 * word))
    }

    /// `flush` to the host makes a kernel's writes visible in a mapping, even one that was read before.
    fn shows_a_kernels_writes(on: &Subject) -> Check {
        let buffer = on.zeros(64)?;
        same(&buffer.map()?, [0; 256])?;
        on.run([on.affine(&buffer, 0, 5)?])?;
        same(&buffer.map()?, bytes_of([5; 64]))
    }

    /// Disjoint parts of a buffer can be mapped for writing at once.
    fn disjoint_parts_map_together(on: &Subject) -> Check {
        let buffer = on.zeros(2)?;
        let (left, right) = (buffer.slice(0, 4)?, buffer.slice(4, 4)?);
        let (mut left, mut right) = (left.map_mut()?, right.map_mut()?);
        (left[0], right[0]) = (1, 2);
        right.unmap()?;
        left.unmap()?;
        holds(&buffer, [1, 2])
    }

    /// Bytes have any number of readers, or one writer.
    fn readers_exclude_a_writer(on: &Subject) -> Check {
        let buffer = on.zeros(4)?;
        let readers = (buffer.map()?, buffer.map()?);
        busy(buffer.map_mut())?;
        busy(buffer.write(0, &[1]))?;
        drop(readers);
        let _writer = buffer.map_mut()?;
        busy(buffer.map())
    }

    /// Commands do not start on a mapped buffer, and do once it is unmapped.
    fn holds_back_commands(on: &Subject) -> Check {
        let buffer = on.zeros(1)?;
        let (mut commands, mapping) = (on.record(|commands| commands.fill(&buffer, &[1]))?, buffer.map()?);
        busy(commands.run())?;
        busy(commands.submit())?;
        drop(mapping);
        commands.run()?;
        holds(&buffer, [0x0101_0101])
    }

    /// A mapping does not hold back commands on other buffers.
    fn leaves_other_buffers_free(on: &Subject) -> Check {
        let (mapped, other) = (on.zeros(1)?, on.words([4])?);
        let _mapping = mapped.map_mut()?;
        on.once(|commands| commands.fill(&other, &[0]))?;
        holds(&other, [0])
    }
}
