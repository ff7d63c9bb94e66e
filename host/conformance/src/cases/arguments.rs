//! What kernels receive.

use kernmux_runtime::{Argument, Launch, WorkRange};

use crate::Subject;
use crate::check::*;

/// Runs a kernel on one work-item, with an output buffer before `arguments`.
fn reports(on: &Subject, kernel: &str, arguments: impl IntoIterator<Item = Argument>, wanted: &[u32]) -> Check {
    let out = on.zeros(wanted.len() as u64)?;
    on.run([on.launch(kernel, 1, [(&out).into()].into_iter().chain(arguments).collect::<Vec<_>>())?])?;
    holds(&out, wanted.iter().copied())
}

fn refused(on: &Subject, kernel: &str, arguments: impl Into<Vec<Argument>>) -> Check {
    let launch = on.launch(kernel, 1, arguments)?;
    need(launch.kernel.signature().is_some(), "its kernels have no signatures")?;
    invalid(on.device.create_command_buffer().launch(launch))
}

cases! {
    /// Values of different sizes each arrive whole, at their own alignment.
    fn numbers_of_every_size(on: &Subject) -> Check {
        let arguments = [200u8.into(), (5i64 << 32 | 6).into(), (-3i16).into(), 2.5f32.into(), (-1i8).into()];
        reports(on, "scalars", arguments, &[200, 5, 6, -3i32 as u32, 2.5f32.to_bits(), !0])
    }

    /// Vectors arrive by value, and one of three has the size of one of four.
    fn vectors(on: &Subject) -> Check {
        let arguments = [vec![1, 2], bytes_of([3, 4, 5, 0]), bytes_of(10..18)].map(Argument::bytes);
        reports(on, "vectors", arguments, &[2, 3, 5, 17])
    }

    /// A struct arrives by value, with its padding.
    fn struct_by_value(on: &Subject) -> Check {
        reports(on, "fields", [9u8.into(), Argument::bytes(bytes_of([0xabcd_ef07, 70_000, 1, 8]))], &[9, 7, 70_000, 8])
    }

    /// More arguments than fit in registers arrive in order.
    fn seventeen_arguments(on: &Subject) -> Check {
        reports(on, "many", (100..116u32).map(Argument::from), &Vec::from_iter(100..116))
    }

    /// A `NULL` argument is a null pointer, and a buffer is not.
    fn null_pointer(on: &Subject) -> Check {
        let out = on.words([1])?;
        on.run([on.launch("first_or_zero", 1, [(&out).into(), Argument::Null])?])?;
        holds(&out, [0])?;
        reports(on, "first_or_zero", [(&on.words([42])?).into()], &[42])
    }

    /// A `constant` pointer takes a buffer.
    fn constant_buffer(on: &Subject) -> Check {
        let (data, table) = (on.words([2, 0, 1, 2])?, on.words([10, 11, 12])?);
        on.run([on.launch("lookup", 4, [(&data).into(), (&table).into()])?])?;
        holds(&data, [12, 10, 11, 12])
    }

    /// A buffer argument starts at its `offset`, at the alignment that the device states.
    fn sub_buffer_starts_at_its_offset(on: &Subject) -> Check {
        let (start, skipped) = (on.alignment(), on.alignment() as usize / 4);
        let parent = on.words(vec![1; skipped + 30])?;
        on.run([on.affine(&parent.slice(start, 80)?, 2, 3)?])?;
        holds(&parent, [vec![1; skipped], vec![5; 20], vec![1; 10]].concat())
    }

    /// One launch may take several parts of one buffer.
    fn sub_buffers_of_one_parent(on: &Subject) -> Check {
        let (size, words) = (on.alignment(), on.alignment() as usize / 4);
        let parent = on.words([vec![3; words], vec![4; words], vec![0; words]].concat())?;
        let parts = (0..3).map(|part| parent.slice(part * size, size).map(Argument::Buffer));
        on.run([on.launch("add", size / 4, parts.collect::<Result<Vec<_>, _>>()?)?])?;
        holds(&parent, [vec![3; words], vec![4; words], vec![7; words]].concat())
    }

    /// One buffer may be two arguments, and each sees the other's writes.
    fn one_buffer_twice(on: &Subject) -> Check {
        let data = on.words(0..37)?;
        on.run([on.launch("alias", 37, [(&data).into(), (&data).into()])?])?;
        holds(&data, (0..37).map(|word| (word + 1) * 10 + 2))
    }

    /// Each `LOCAL` argument has memory of its own in each work-group.
    fn local_memory_arguments(on: &Subject) -> Check {
        let data = on.words(0..60)?;
        let arguments = [(&data).into(), Argument::Local(20), Argument::Local(20)];
        on.run([Launch::new(&on.kernel("neighbours")?, WorkRange::new(&[60], &[5], &[])?, arguments)])?;
        holds(&data, (0..60).map(|at| at - at % 5 + (at + 1) % 5 + 2000 * (at - at % 5 + (at + 4) % 5)))
    }

    /// Two launches of one kernel in one list each keep their own arguments.
    fn launches_of_one_kernel_keep_their_own(on: &Subject) -> Check {
        let (first, second) = (on.words([1; 4])?, on.words([1; 8])?);
        on.run([on.affine(&first, 2, 0)?, on.affine(&second, 3, 1)?])?;
        holds(&first, [2; 4])?;
        holds(&second, [4; 8])
    }

    /// Making a second list of a kernel does not change the arguments of the first.
    fn lists_of_one_kernel_keep_their_own(on: &Subject) -> Check {
        let (first, second) = (on.words([1])?, on.words([1])?);
        let (mut earlier, _later) =
            (on.launches([on.affine(&first, 2, 0)?])?, on.launches([on.affine(&second, 3, 0)?])?);
        earlier.run()?;
        holds(&first, [2])?;
        holds(&second, [1])
    }

    /// A kernel's signature has all its parameters, so that too few or too many arguments are refused.
    fn wrong_count_is_refused(on: &Subject) -> Check {
        refused(on, "count", [])?;
        refused(on, "count", [Argument::Null, Argument::Null])
    }

    /// A kernel's signature has each parameter's kind, so that a number is never taken for a pointer.
    fn wrong_kind_is_refused(on: &Subject) -> Check {
        refused(on, "count", [5u64.into()])?;
        refused(on, "neighbours", [Argument::Null, Argument::Null, Argument::Local(4)])
    }

    /// A kernel's signature has each value's size.
    fn wrong_size_is_refused(on: &Subject) -> Check {
        refused(on, "spin", [Argument::Null, 5u64.into()])
    }

    /// A sub-buffer that is not aligned for its elements is refused.
    fn misaligned_sub_buffer_is_refused(on: &Subject) -> Check {
        refused(on, "count", [Argument::Buffer(on.zeros(4)?.slice(1, 4)?)])
    }

    /// More local memory than a work-group can have is refused.
    fn too_much_local_memory_is_refused(on: &Subject) -> Check {
        refused(on, "neighbours", [Argument::Null, Argument::Local(1 << 40), Argument::Local(4)])
    }
}
