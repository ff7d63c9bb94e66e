//! Making buffers, and the host's reads and writes.

use std::ptr::NonNull;

use kernmux_runtime::{Buffer, ErrorKind};

use crate::Subject;
use crate::check::*;

/// A multiple of any page size.
const PAGE: usize = 1 << 16;

/// A buffer over a page of the host's that holds `noise`.
fn over_host_memory(on: &Subject) -> Check<(Buffer, NonNull<u8>)> {
    need(on.info().capabilities.host_memory, "it cannot use host memory")?;
    let mut memory = vec![0; 2 * PAGE];
    let skip = memory.as_ptr().align_offset(PAGE);
    memory[skip..][..PAGE].copy_from_slice(&noise(PAGE));
    let start = NonNull::from(&mut memory[skip..]).cast();
    // SAFETY: the buffer owns the vector, which has a page at `start`.
    Ok((optional(unsafe { on.device.create_buffer_over(start, PAGE as u64, memory) })?, start))
}

fn shared(on: &Subject, size: u64) -> Check<Buffer> {
    need(on.info().capabilities.shared_memory, "it has no shared memory")?;
    Ok(on.device.create_shared_buffer(size)?)
}

cases! {
    /// `create_buffer` gives zeros: a recipe's unbound buffers rely on it.
    fn new_buffer_holds_zeros(on: &Subject) -> Check {
        holds(&on.zeros(1000)?, [0; 1000])
    }

    /// `create_buffer` gives zeros even where it reuses the memory of a destroyed buffer.
    fn reused_memory_holds_zeros(on: &Subject) -> Check {
        for words in [16, 1000, 100_000] {
            drop(on.words(vec![!0; words])?);
            holds(&on.zeros(words as u64)?, vec![0; words])?;
        }
        Ok(())
    }

    /// A buffer of any size, however odd, returns what was written.
    fn odd_sizes_keep_their_bytes(on: &Subject) -> Check {
        [1, 3, 63, 4095, 4097, 65_537]
            .into_iter()
            .try_for_each(|size| same(&on.bytes(&noise(size))?.to_vec()?, noise(size)))
    }

    /// A transfer that is larger than a staging area arrives whole.
    fn large_buffer_keeps_its_bytes(on: &Subject) -> Check {
        let bytes = noise(100_003).repeat(200);
        require(on.bytes(&bytes)?.to_vec()? == bytes, "the 20 MB that were read differ from those written")
    }

    /// A write lands at its offset, and changes no other byte.
    fn write_changes_only_its_range(on: &Subject) -> Check {
        let (buffer, mut wanted) = (on.bytes(&noise(300))?, noise(300));
        buffer.write(101, &[1, 2, 3])?;
        wanted[101..104].copy_from_slice(&[1, 2, 3]);
        same(&buffer.to_vec()?, wanted)
    }

    /// A read starts at its offset, and writes no further than its length.
    fn read_gives_only_its_range(on: &Subject) -> Check {
        let mut read = [0xaa; 9];
        on.bytes(&noise(300))?.read(77, &mut read[..5])?;
        same(&read, [&noise(300)[77..82], &[0xaa; 4]].concat())
    }

    /// Live buffers never share memory.
    fn buffers_are_distinct(on: &Subject) -> Check {
        let buffers = (0..200).map(|number| on.words([number; 5])).collect::<Check<Vec<_>>>()?;
        (0..).zip(&buffers).try_for_each(|(number, buffer)| holds(buffer, [number; 5]))
    }

    /// A mapping starts at a multiple of `buffer_alignment`, which compilers rely on.
    fn address_is_aligned_as_promised(on: &Subject) -> Check {
        need(on.info().capabilities.in_process, "its kernels do not use the host's addresses")?;
        let alignment = need_some(on.info().limits.buffer_alignment, "it promises no alignment")?;
        [1, 12, 100, 4097].into_iter().try_for_each(|size| {
            let address = need_some(on.device.create_buffer(size)?.address(), "its buffers have no mapping")?;
            require(
                (address.addr().get() as u64).is_multiple_of(alignment),
                format_args!("{size} bytes lie at {address:p}"),
            )
        })
    }

    /// A buffer has at least one byte.
    fn empty_buffer_is_refused(on: &Subject) -> Check {
        invalid(on.device.create_buffer(0))
    }

    /// `create_buffer` fails for a size that no device has, and the device goes on working.
    fn impossible_size_is_refused(on: &Subject) -> Check {
        let kind = on.device.create_buffer(1 << 60).err().map(|error| error.kind());
        require(
            matches!(kind, Some(ErrorKind::InvalidValue | ErrorKind::OutOfMemory)),
            format_args!("the error was {kind:?}"),
        )?;
        holds(&on.words([9])?, [9])
    }

    /// A read or write past the end is refused, and changes nothing.
    fn overrun_is_refused(on: &Subject) -> Check {
        let buffer = on.words([1, 2])?;
        invalid(buffer.write(5, &[0; 4]))?;
        invalid(buffer.read(u64::MAX, &mut [0; 4]))?;
        holds(&buffer, [1, 2])
    }

    /// A sub-buffer, even of a sub-buffer, is a view of its parent's bytes.
    fn sub_buffer_shares_its_parents_bytes(on: &Subject) -> Check {
        let parent = on.words(0..6)?;
        parent.slice(4, 16)?.slice(8, 4)?.write(0, &bytes_of([77]))?;
        holds(&parent, [0, 1, 2, 77, 4, 5])
    }

    /// A sub-buffer lies inside its parent, and has bytes.
    fn sub_buffer_outside_its_parent_is_refused(on: &Subject) -> Check {
        let part = on.zeros(8)?.slice(8, 8)?;
        [(4, 5), (9, 1), (0, 0), (u64::MAX, 2)]
            .into_iter()
            .try_for_each(|(offset, size)| invalid(part.slice(offset, size)))
    }

    /// A sub-buffer keeps its parent's memory alive.
    fn sub_buffer_outlives_its_parent(on: &Subject) -> Check {
        let part = on.words(0..100)?.slice(40, 8)?;
        let _successor = on.words([!0; 100])?;
        holds(&part, [10, 11])
    }

    /// A buffer over `host_memory` starts with what that memory holds.
    fn host_memory_keeps_its_contents(on: &Subject) -> Check {
        same(&over_host_memory(on)?.0.to_vec()?, noise(PAGE))
    }

    /// A buffer over `host_memory` is that memory, and not a copy of it.
    fn host_memory_receives_results(on: &Subject) -> Check {
        let (buffer, start) = over_host_memory(on)?;
        on.once(|commands| commands.fill(&buffer, &[0x5a]))?;
        let _mapping = buffer.map()?;
        // SAFETY: the buffer keeps the page alive, and nothing writes it while it is mapped.
        equal(unsafe { start.add(PAGE - 1).read() }, 0x5a)
    }

    /// A `SHARED` buffer starts as zeros too.
    fn shared_buffer_holds_zeros(on: &Subject) -> Check {
        holds(&shared(on, 400)?, [0; 100])
    }

    /// A kernel can follow the host's pointers, even into a `SHARED` buffer that is not among its arguments.
    fn shared_buffers_hold_pointers(on: &Subject) -> Check {
        let (head, tail, out) = (shared(on, 16)?, shared(on, 32)?, on.zeros(3)?);
        let address = need_some(tail.address(), "a shared buffer has no address")?.addr().get() as u64;
        head.write(0, &[10, address + 16].map(u64::to_le_bytes).concat())?;
        tail.write(0, &[30, 0, 20, address].map(u64::to_le_bytes).concat())?;
        on.run([on.launch("follow", 1, [(&head).into(), (&out).into()])?])?;
        holds(&out, [10, 20, 30])
    }
}
