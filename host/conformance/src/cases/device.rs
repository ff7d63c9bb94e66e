//! What a device says about itself.

use std::collections::HashSet;

use kernmux_runtime::ErrorKind;

use crate::Subject;
use crate::check::*;

cases! {
    /// `list_devices` gives each device a name, for listings, reports and `--device`.
    fn has_a_name(on: &Subject) -> Check {
        require(!on.info().name.trim().is_empty(), "its name is empty")
    }

    /// A device's `kind` is `cpu`, `gpu` or `accelerator`.
    fn has_a_known_kind(on: &Subject) -> Check {
        let kind = on.info().kind.as_str();
        require(["cpu", "gpu", "accelerator"].contains(&kind), format_args!("its kind is `{kind}`"))
    }

    /// A device names its architecture, by which compilers and `.kmx` binaries are matched to it.
    fn has_an_architecture(on: &Subject) -> Check {
        require(!on.info().machine.architecture.is_empty(), "its architecture is empty")
    }

    /// A limit that is not known is null, never 0, which would refuse all work.
    fn has_no_limit_of_zero(on: &Subject) -> Check {
        let limits = &on.info().limits;
        let all = [limits.compute_units, limits.memory_bytes, limits.buffer_bytes, limits.work_group_size];
        require(
            !all.contains(&Some(0)) && limits.local_size.is_none_or(|most| !most.contains(&0)),
            format_args!("{limits:?}"),
        )
    }

    /// Alignments are powers of two.
    fn has_sound_alignments(on: &Subject) -> Check {
        let alignments = [on.info().limits.buffer_alignment, on.info().limits.sub_buffer_alignment];
        require(
            alignments.iter().flatten().all(|bytes| bytes.is_power_of_two()),
            format_args!("they are {alignments:?}"),
        )
    }

    /// `open_device` works on a device that is open already, as parallel jobs need.
    fn opens_twice(on: &Subject) -> Check {
        let buffer = on.reopen()?.create_buffer(8)?;
        buffer.write(0, &bytes_of([3, 4]))?;
        holds(&buffer, [3, 4])
    }

    /// `close_device` on one handle leaves the device's other handles and their buffers working.
    fn survives_the_closing_of_another_handle(on: &Subject) -> Check {
        let buffer = on.words([5, 6])?;
        drop(on.reopen()?.create_buffer(64)?);
        on.once(|commands| commands.fill(&buffer.slice(0, 4)?, &[0]))?;
        holds(&buffer, [0, 6])
    }

    /// Part of a device's name, in any case, selects it.
    fn is_found_by_name(on: &Subject) -> Check {
        let selector = format!("{}:{}", on.device.plugin().name(), on.info().name.to_uppercase());
        let found = on.device.registry().device(&selector)?;
        mentions(found.info().name.to_lowercase(), &on.info().name.to_lowercase())
    }

    /// A device that is not there is an error, never another device.
    fn is_never_a_fallback(on: &Subject) -> Check {
        let selector = format!("{}:no such model", on.device.plugin().name());
        mentions(fails(on.device.registry().device(&selector), ErrorKind::Unavailable)?, "no such model")
    }

    /// Objects of two open devices do not mix, even where the hardware is the same.
    fn refuses_objects_of_another_handle(on: &Subject) -> Check {
        let foreign = on.reopen()?.create_buffer(4)?;
        invalid(on.device.create_command_buffer().copy(&foreign, &on.zeros(1)?))
    }

    /// `claims` is true only for the backend's own format, or it takes over other backends' jobs.
    fn claims_nothing_foreign(on: &Subject) -> Check {
        let foreign: [&[u8]; 4] = [b"", b"\x7f", b"kernel void k() {}", &noise(4096)];
        let claimed = foreign.iter().position(|bytes| on.device.plugin().claims(bytes));
        require(claimed.is_none(), format_args!("it claims sample {claimed:?}"))
    }

    /// `create_kernel` with no executable makes each of the `builtin_kernels`, and their names differ.
    fn makes_each_builtin_kernel(on: &Subject) -> Check {
        let names: HashSet<_> = on.info().builtin_kernels.iter().map(|signature| signature.name.as_str()).collect();
        need(!names.is_empty(), "it has no built-in kernels")?;
        equal(names.len(), on.info().builtin_kernels.len())?;
        names.into_iter().try_for_each(|name| equal(on.device.builtin_kernel(name)?.name(), name))
    }

    /// A built-in kernel that is not listed is a missing kernel.
    fn refuses_an_unknown_builtin_kernel(on: &Subject) -> Check {
        mentions(fails(on.device.builtin_kernel("no_such_kernel"), ErrorKind::MissingKernel)?, "no_such_kernel")
    }
}
