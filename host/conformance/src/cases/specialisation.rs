//! Deferred compilation: a variant may assume its shape, and nothing more.

use kernmux_runtime::{Argument, BuildOptions, Kernel, Known, Launch, Placement, Source, WorkRange, launch_shape};

use super::updates::set;
use crate::Subject;
use crate::check::*;
use crate::kernels::Unit;

fn need_deferred(on: &Subject) -> Check {
    need(on.compiler()?.info().deferred_format.is_some(), "its compiler does not specialise")
}

/// A kernel that has no variants yet.
fn fresh(on: &Subject, name: &str) -> Check<Kernel> {
    need_deferred(on)?;
    Ok(on.load(&[Unit::Core.source()], &BuildOptions::default())?.kernel(name)?)
}

cases! {
    /// Variants of one kernel for different values and sizes share a binary, and each computes its own launch.
    fn variants_share_a_binary(on: &Subject) -> Check {
        let (kernel, short, long) = (fresh(on, "affine")?, on.words([1; 5])?, on.words([1; 70])?);
        let launches = [on.affine(&short, 2, 1)?, on.affine(&long, 3, 4)?];
        on.run(launches.map(|launch| Launch { kernel: kernel.clone(), ..launch }))?;
        holds(&short, [3; 5])?;
        holds(&long, [7; 70])
    }

    /// A variant for many launches assumes only what they share.
    fn many_launches_share_few_variants(on: &Subject) -> Check {
        let (kernel, data) = (fresh(on, "affine")?, on.zeros(40)?);
        let launch = |items: u64| {
            Ok(Launch::new(&kernel, WorkRange::linear(items)?, [(&data).into(), 1u32.into(), (items as u32).into()]))
        };
        on.run((1..=40).map(launch).collect::<Check<Vec<_>>>()?)?;
        holds(&data, (0..40).map(|at| (at + 1..=40).sum()))?;
        require(kernel.variant_count() <= 4, format_args!("40 launches made {} variants", kernel.variant_count()))
    }

    /// A variant for a value does not run with another.
    fn updated_value_gets_another_variant(on: &Subject) -> Check {
        let data = on.zeros(8)?;
        let mut commands = on.launches([Launch { kernel: fresh(on, "affine")?, ..on.affine(&data, 10, 1)? }])?;
        (1..=4u32).try_for_each(|digit| commands.update(&[set(0, 2, digit)]).and_then(|()| commands.run()))?;
        holds(&data, [1234; 8])
    }

    /// A buffer that is not `exclusive` may be another argument too.
    fn updated_buffer_may_alias(on: &Subject) -> Check {
        let (first, second) = (on.words(0..64)?, on.zeros(64)?);
        let mut commands = on.launches([Launch::new(
            &fresh(on, "alias")?,
            WorkRange::linear(64)?,
            [(&first).into(), (&second).into()],
        )])?;
        commands.update(&[set(0, 1, &first)])?;
        commands.run()?;
        holds(&first, (0..64).map(|word| (word + 1) * 10 + 2))
    }

    /// A variant assumes no more alignment than its shape gives.
    fn updated_buffer_may_be_less_aligned(on: &Subject) -> Check {
        let (offset, skipped) = (on.alignment(), on.alignment() as usize / 4);
        let parent = on.zeros(skipped as u64 + 256)?;
        let mut commands =
            on.launches([Launch { kernel: fresh(on, "affine")?, ..on.affine(&parent.slice(0, 1024)?, 1, 5)? }])?;
        commands.update(&[set(0, 0, &parent.slice(offset, 1024)?)])?;
        commands.run()?;
        holds(&parent, [vec![0; skipped], vec![5; 256]].concat())
    }

    /// A variant for a local size alone serves any global size and any local memory.
    fn precached_local_size_serves_later_launches(on: &Subject) -> Check {
        let (kernel, data) = (fresh(on, "neighbours")?, on.words([1, 2, 3, 4])?);
        kernel.precache_local_size([2, 1, 1])?;
        on.run([Launch::new(
            &kernel,
            WorkRange::new(&[4], &[2], &[])?,
            [(&data).into(), Argument::Local(8), Argument::Local(64)],
        )])?;
        holds(&data, [4002, 2001, 8004, 6003])?;
        equal(kernel.variant_count(), 1)
    }

    /// A `.kmx` holds a variant beside the general kernel, which serves the launches that the variant does not.
    fn kmx_falls_back_on_the_general_kernel(on: &Subject) -> Check {
        need_deferred(on)?;
        let source =
            Source::new("set.cl", "kernel void set(global uint *out, uint value) { out[get_global_id(0)] = value; }");
        let module = on.compiler()?.compile(&[source], &BuildOptions::default())?;
        let signature = need_some(module.signatures().and_then(<[_]>::first), "it reports no signatures")?;
        let (range, out) = (WorkRange::linear(4)?, on.zeros(4)?);
        let known = [Known::Buffer(Placement { size: 16, ..Placement::default() }), Known::Value(&[1, 0, 0, 0])];
        let kernel =
            on.load_binary(module.create_binary_for(&[launch_shape(signature, range, &known)?])?)?.kernel("set")?;
        equal(kernel.variant_count(), 2)?;
        let mut commands = on.launches([Launch::new(&kernel, range, [(&out).into(), 1u32.into()])])?;
        [1, 2u32].into_iter().try_for_each(|value| {
            commands.update(&[set(0, 1, value)])?;
            commands.run()?;
            holds(&out, [value; 4])
        })
    }
}
