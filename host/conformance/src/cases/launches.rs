//! The work-items of a launch.

use kernmux_runtime::{Launch, WorkRange};

use crate::Subject;
use crate::check::*;
use crate::kernels::Unit;

/// Checks every work-item's global, local and group id.
fn ids_are_right(on: &Subject, global: &[u64], local: &[u64], offset: &[u64]) -> Check {
    let range = WorkRange::new(global, local, offset)?;
    let (sizes, items) = (*range.sizes(), global.iter().product::<u64>());
    let out = on.zeros(3 * items)?;
    let mut commands = on.device.create_command_buffer();
    commands.launch(Launch::new(&on.kernel("ids")?, range, [(&out).into()]))?;
    // A device may lack global offsets, if it says so.
    if offset.is_empty() {
        commands.finalize()?
    } else {
        optional(commands.finalize())?
    }
    commands.run()?;
    let ids = (0..items).flat_map(|item| {
        let place = [
            item % sizes.global[0],
            item / sizes.global[0] % sizes.global[1],
            item / (sizes.global[0] * sizes.global[1]),
        ];
        [0, 1, 2].map(|d| {
            place[d] + sizes.offset[d] + 1000 * (place[d] % sizes.local[d]) + 100_000 * (place[d] / sizes.local[d])
        })
    });
    holds(&out, ids.map(|id| id as u32))
}

/// The number of dimensions, then the global size, the local size and the number of groups.
fn sizes_seen(on: &Subject, range: WorkRange) -> Check<Vec<u32>> {
    let out = on.zeros(10)?;
    on.run([Launch::new(&on.kernel("sizes")?, range, [(&out).into()])])?;
    words_of(&out)
}

fn counts(on: &Subject, range: WorkRange) -> Check {
    let counter = on.zeros(1)?;
    on.run([Launch::new(&on.kernel("count")?, range, [(&counter).into()])])?;
    holds(&counter, [range.sizes().global.iter().product::<u64>() as u32])
}

cases! {
    /// A kernel with no parameters can be launched.
    fn kernel_without_arguments_runs(on: &Subject) -> Check {
        let data = on.words([1])?;
        on.run([Launch::new(&on.kernel_of(Unit::NoParameters, "nothing")?, WorkRange::ONE, []), on.affine(&data, 3, 0)?])?;
        holds(&data, [3])
    }

    /// A launch of any size, even a prime, runs each work-item, and none past the end.
    fn odd_sizes_stay_inside_their_range(on: &Subject) -> Check {
        [1, 7, 65, 1009].into_iter().try_for_each(|items| {
            let out = on.zeros(u64::from(items) + 64)?;
            on.run([on.launch("ramp", items.into(), [(&out).into(), 1u32.into(), 1u32.into()])?])?;
            holds(&out, (1..=items).chain([0; 64]))
        })
    }

    /// Each work-item runs exactly once, and atomics hold across work-groups.
    fn each_work_item_runs_once(on: &Subject) -> Check {
        counts(on, WorkRange::linear(20_011)?)
    }

    /// A launch may have more than 65,535 work-groups.
    fn many_work_groups_all_run(on: &Subject) -> Check {
        counts(on, WorkRange::new(&[70_000], &[1], &[])?)
    }

    /// A work-group as large as the kernel's `work_group_size`, or else the device's, really runs.
    fn largest_work_group_runs(on: &Subject) -> Check {
        let limits = &on.info().limits;
        let all = [
            on.kernel("count")?.info()?.work_group_size,
            limits.work_group_size,
            limits.local_size.map(|most| most[0]),
        ];
        let most = need_some(all.into_iter().flatten().min(), "it states no work-group limit")?;
        counts(on, WorkRange::new(&[2 * most], &[most], &[])?)
    }

    /// Ids are right in one dimension.
    fn ids_in_one_dimension(on: &Subject) -> Check {
        ids_are_right(on, &[51], &[17], &[])
    }

    /// Ids are right in two dimensions.
    fn ids_in_two_dimensions(on: &Subject) -> Check {
        ids_are_right(on, &[12, 10], &[4, 5], &[])
    }

    /// Ids are right in three dimensions.
    fn ids_in_three_dimensions(on: &Subject) -> Check {
        ids_are_right(on, &[9, 4, 10], &[3, 2, 5], &[])
    }

    /// The global offset is added to global ids, and not to local or group ids.
    fn ids_with_an_offset(on: &Subject) -> Check {
        ids_are_right(on, &[6, 4, 2], &[3, 2, 1], &[7, 100, 1])
    }

    /// A kernel sees the launch's dimensions and sizes, and 1 beyond them.
    fn kernel_sees_its_sizes(on: &Subject) -> Check {
        same(&sizes_seen(on, WorkRange::new(&[12, 10], &[4, 5], &[])?)?, [2, 12, 10, 1, 4, 5, 1, 3, 2, 1])
    }

    /// A local size that the backend chooses divides the global size.
    fn chosen_local_size_divides_the_range(on: &Subject) -> Check {
        let seen = sizes_seen(on, WorkRange::new(&[30, 7, 2], &[], &[])?)?;
        same(&[0, 1, 2].map(|axis| seen[4 + axis].wrapping_mul(seen[7 + axis])), [30, 7, 2])
    }

    /// Work-items of a group share declared local memory, and wait for each other at barriers.
    fn barriers_order_local_memory(on: &Subject) -> Check {
        let (input, out) = (on.words(0..160)?, on.zeros(10)?);
        on.run([Launch::new(
            &on.kernel("total")?,
            WorkRange::new(&[160], &[16], &[])?,
            [(&input).into(), (&out).into()],
        )])?;
        holds(&out, (0..10).map(|group| 256 * group + 120))
    }

    /// A launch with no local size gets its kernel's `reqd_work_group_size`, and one with another is refused.
    fn required_local_size_is_kept(on: &Subject) -> Check {
        let (input, out) = (on.words([1; 64])?, on.zeros(4)?);
        let launch = on.launch("total", 64, [(&input).into(), (&out).into()])?;
        need_some(
            launch.kernel.signature().and_then(|signature| signature.required_local_size),
            "its signatures omit it",
        )?;
        invalid(
            on.device
                .create_command_buffer()
                .launch(Launch { range: WorkRange::new(&[64], &[8], &[])?, ..launch.clone() }),
        )?;
        on.run([launch])?;
        holds(&out, [16; 4])
    }

    /// A work-group over the device's limit is refused when it is recorded.
    fn oversized_work_group_is_refused(on: &Subject) -> Check {
        let items = need_some(on.info().limits.work_group_size, "it states no work-group limit")? + 1;
        let launch = Launch::new(&on.kernel_of(Unit::NoParameters, "nothing")?, WorkRange::new(&[items], &[items], &[])?, []);
        invalid(on.device.create_command_buffer().launch(launch))
    }
}
