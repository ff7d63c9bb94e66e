//! Read, write, copy and fill commands. The host runs them for a device without `transfer_commands`.

use kernmux_runtime::{Buffer, Strides};

use crate::Subject;
use crate::check::*;

fn on_host(on: &Subject, bytes: &[u8]) -> Check<Buffer> {
    let buffer = on.device.create_host_buffer(bytes.len() as u64)?;
    buffer.write(0, bytes)?;
    Ok(buffer)
}

/// Copies 5 bytes between odd offsets. The buffers hold 40 bytes of noise, and 40 zeros.
fn copies_a_part(on: &Subject, source: &Buffer, destination: &Buffer) -> Check {
    on.once(|commands| commands.copy(&source.slice(3, 5)?, &destination.slice(21, 5)?))?;
    same(&destination.to_vec()?, [&[0; 21], &noise(40)[3..8], &[0; 14]].concat())
}

/// Copies a box between different strides. The buffers hold 200 bytes of noise, and 200 zeros.
fn copies_a_box(on: &Subject, source: &Buffer, destination: &Buffer) -> Check {
    let (from, to) = (Strides { offset: 2, row: 10, slice: 50 }, Strides { offset: 7, row: 4, slice: 31 });
    on.once(|commands| commands.copy_region((source, from), (destination, to), [3, 4, 2]))?;
    let (bytes, mut wanted) = (noise(200), vec![0; 200]);
    for (slice, row) in (0..8).map(|line| (line / 4, line % 4)) {
        wanted[7 + 31 * slice + 4 * row..][..3].copy_from_slice(&bytes[2 + 50 * slice + 10 * row..][..3]);
    }
    same(&destination.to_vec()?, wanted)
}

/// Fills the middle of a buffer.
fn fills(on: &Subject, offset: usize, pattern: &[u8], repeats: usize) -> Check {
    let size = pattern.len() * repeats;
    let buffer = on.bytes(&vec![0xee; offset + size + 9])?;
    on.once(|commands| commands.fill(&buffer.slice(offset as u64, size as u64)?, pattern))?;
    same(&buffer.to_vec()?, [vec![0xee; offset], pattern.repeat(repeats), vec![0xee; 9]].concat())
}

cases! {
    /// `COPY` copies a whole buffer, and leaves its source alone.
    fn copy_whole_buffer(on: &Subject) -> Check {
        let (source, destination) = (on.words(0..70_000)?, on.zeros(70_000)?);
        on.once(|commands| commands.copy(&source, &destination))?;
        holds(&destination, 0..70_000)?;
        holds(&source, 0..70_000)
    }

    /// `COPY` honours both offsets, at any alignment.
    fn copy_at_odd_offsets(on: &Subject) -> Check {
        copies_a_part(on, &on.bytes(&noise(40))?, &on.zeros(10)?)
    }

    /// `READ` honours its offset, and writes no more of the host's memory than its size.
    fn read_at_odd_offsets(on: &Subject) -> Check {
        copies_a_part(on, &on.bytes(&noise(40))?, &on_host(on, &[0; 40])?)
    }

    /// `WRITE` honours its offset, and changes no other byte.
    fn write_at_odd_offsets(on: &Subject) -> Check {
        copies_a_part(on, &on_host(on, &noise(40))?, &on.zeros(10)?)
    }

    /// `COPY` works between two ranges of one buffer.
    fn copy_within_a_buffer(on: &Subject) -> Check {
        let buffer = on.words(1..=4)?;
        on.once(|commands| commands.copy(&buffer.slice(0, 8)?, &buffer.slice(8, 8)?))?;
        holds(&buffer, [1, 2, 1, 2])
    }

    /// `WRITE` reads the host's memory each time that the list runs, not when it is made.
    fn write_reads_the_host_at_each_run(on: &Subject) -> Check {
        let (host, buffer) = (on_host(on, &[0; 4])?, on.zeros(1)?);
        let mut commands = on.record(|commands| commands.copy(&host, &buffer))?;
        (1..4).try_for_each(|word| {
            host.write(0, &bytes_of([word]))?;
            commands.run()?;
            holds(&buffer, [word])
        })
    }

    /// `READ` writes the host's memory each time that the list runs.
    fn read_writes_the_host_at_each_run(on: &Subject) -> Check {
        let (host, buffer) = (on_host(on, &[0; 4])?, on.zeros(1)?);
        let mut commands = on.record(|commands| commands.copy(&buffer, &host))?;
        (1..4).try_for_each(|word| {
            buffer.write(0, &bytes_of([word]))?;
            commands.run()?;
            holds(&host, [word])
        })
    }

    /// A region copy moves each row, and nothing between the rows.
    fn copy_a_region(on: &Subject) -> Check {
        copies_a_box(on, &on.bytes(&noise(200))?, &on.zeros(50)?)
    }

    /// A region read moves each row, and nothing between the rows.
    fn read_a_region(on: &Subject) -> Check {
        copies_a_box(on, &on.bytes(&noise(200))?, &on_host(on, &[0; 200])?)
    }

    /// A region write moves each row, and nothing between the rows.
    fn write_a_region(on: &Subject) -> Check {
        copies_a_box(on, &on_host(on, &noise(200))?, &on.zeros(50)?)
    }

    /// Regions of one buffer may interleave, as long as they share no byte.
    fn copy_between_interleaved_regions(on: &Subject) -> Check {
        let (buffer, column) = (on.words(1..=6)?, |offset| Strides { offset, row: 8, slice: 0 });
        on.once(|commands| commands.copy_region((&buffer, column(0)), (&buffer, column(4)), [4, 3, 1]))?;
        holds(&buffer, [1, 1, 3, 3, 5, 5])
    }

    /// `FILL` takes patterns of every power-of-two size.
    fn fill_with_power_of_two_patterns(on: &Subject) -> Check {
        (0..8).try_for_each(|power| fills(on, 128, &noise(1 << power), 33))
    }

    /// `FILL` takes patterns of any size up to 128 bytes, which few drivers do by themselves.
    fn fill_with_odd_patterns(on: &Subject) -> Check {
        [3, 12, 127].into_iter().try_for_each(|size| fills(on, 0, &noise(size), 21))
    }

    /// `FILL` starts its pattern at its offset, even one that is no multiple of the pattern's size.
    fn fill_at_an_odd_offset(on: &Subject) -> Check {
        [2, 4, 16].into_iter().try_for_each(|size| fills(on, 3, &noise(size), 10))
    }

    /// `FILL` keeps the pattern's phase across megabytes.
    fn fill_a_large_range(on: &Subject) -> Check {
        fills(on, 0, &noise(24), 100_000)
    }

    /// The ranges of a copy do not overlap.
    fn overlapping_copy_is_refused(on: &Subject) -> Check {
        let buffer = on.zeros(4)?;
        invalid(on.device.create_command_buffer().copy(&buffer.slice(0, 8)?, &buffer.slice(7, 8)?))
    }

    /// The two ends of a copy have one size.
    fn uneven_copy_is_refused(on: &Subject) -> Check {
        invalid(on.device.create_command_buffer().copy(&on.zeros(4)?, &on.zeros(5)?))
    }

    /// A region lies inside its buffer, has bytes, and does not fold onto itself.
    fn bad_region_is_refused(on: &Subject) -> Check {
        let (source, destination, strides) = (on.zeros(25)?, on.zeros(25)?, Strides { offset: 0, row: 10, slice: 50 });
        let mut commands = on.device.create_command_buffer();
        let extents = [[10, 5, 3], [11, 2, 1], [10, 6, 2], [0, 1, 1], [1, u64::MAX, 1]];
        extents
            .into_iter()
            .try_for_each(|extent| invalid(commands.copy_region((&source, strides), (&destination, strides), extent)))
    }

    /// A pattern has 1 to 128 bytes, and divides the range.
    fn bad_pattern_is_refused(on: &Subject) -> Check {
        let (buffer, mut commands) = (on.zeros(64)?, on.device.create_command_buffer());
        [0, 3, 256].into_iter().try_for_each(|size| invalid(commands.fill(&buffer, &noise(size))))
    }
}
