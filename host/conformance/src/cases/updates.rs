//! Replacing the arguments of a finalized launch.

use kernmux_runtime::{Argument, Launch, Update, WorkRange};

use crate::Subject;
use crate::check::*;

pub(super) fn set(command: usize, parameter: usize, argument: impl Into<Argument>) -> Update {
    Update { command, parameter, argument: argument.into() }
}

cases! {
    /// `update_arguments` replaces a value, in a list that has not run yet.
    fn value_before_the_first_run(on: &Subject) -> Check {
        let data = on.words([1])?;
        let mut commands = on.launches([on.affine(&data, 2, 0)?])?;
        commands.update(&[set(0, 1, 7u32)])?;
        commands.run()?;
        holds(&data, [7])
    }

    /// Each update holds for the next run, however many there are.
    fn value_between_runs(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let mut commands = on.launches([on.affine(&data, 1, 0)?])?;
        (1..=20u32).try_for_each(|shift| commands.update(&[set(0, 2, shift)]).and_then(|()| commands.run()))?;
        holds(&data, [210])
    }

    /// An update holds for every later run.
    fn update_lasts(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let mut commands = on.launches([on.affine(&data, 1, 1)?])?;
        commands.update(&[set(0, 2, 100u32)])?;
        (0..3).try_for_each(|_| commands.run())?;
        holds(&data, [300])
    }

    /// After a buffer is replaced, the old one is left alone.
    fn buffer(on: &Subject) -> Check {
        let (old, new) = (on.words([1])?, on.words([10])?);
        let mut commands = on.launches([on.affine(&old, 2, 0)?])?;
        commands.run()?;
        commands.update(&[set(0, 0, &new)])?;
        commands.run()?;
        holds(&old, [2])?;
        holds(&new, [20])
    }

    /// An update that changes only a buffer's offset is still an update.
    fn offset_in_the_same_buffer(on: &Subject) -> Check {
        let (offset, words) = (on.alignment(), on.alignment() as usize / 4);
        let parent = on.zeros(words as u64 + 1)?;
        let mut commands = on.launches([on.affine(&parent.slice(0, 4)?, 0, 5)?])?;
        commands.update(&[set(0, 0, &parent.slice(offset, 4)?)])?;
        commands.run()?;
        holds(&parent, [vec![0; words], vec![5]].concat())
    }

    /// A buffer may become null, and null a buffer.
    fn buffer_and_null(on: &Subject) -> Check {
        let (out, input) = (on.words([1])?, on.words([42])?);
        let mut commands = on.launches([on.launch("first_or_zero", 1, [(&out).into(), (&input).into()])?])?;
        [(Argument::Null, 0), ((&input).into(), 42)].into_iter().try_for_each(|(argument, wanted)| {
            commands.update(&[set(0, 1, argument)])?;
            commands.run()?;
            holds(&out, [wanted])
        })
    }

    /// Local memory may grow, which moves the local arguments after it.
    fn local_memory_size(on: &Subject) -> Check {
        let data = on.words([1, 2])?;
        let arguments = [(&data).into(), Argument::Local(8), Argument::Local(8)];
        let mut commands =
            on.launches([Launch::new(&on.kernel("neighbours")?, WorkRange::new(&[2], &[2], &[])?, arguments)])?;
        commands.update(&[set(0, 1, Argument::Local(4096))])?;
        commands.run()?;
        holds(&data, [4002, 2001])
    }

    /// An update reaches the launch at its index, and no other launch of that kernel.
    fn only_the_named_launch_changes(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let mut commands =
            on.launches([on.affine(&data, 10, 1)?, on.affine(&data, 10, 2)?, on.affine(&data, 10, 3)?])?;
        commands.update(&[set(1, 2, 8u32)])?;
        commands.run()?;
        holds(&data, [183])
    }

    /// The index of `update_arguments` counts transfers too.
    fn launch_after_transfers_and_callbacks(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let (first, second) = (on.affine(&data, 10, 1)?, on.affine(&data, 10, 2)?);
        let mut commands = on.record(|commands| {
            commands.callback(|| Ok(()))?;
            commands.fill(&data, &bytes_of([4]))?;
            commands.launch(first)?;
            commands.launch(second)
        })?;
        commands.update(&[set(2, 2, 5u32), set(3, 2, 6u32)])?;
        commands.run()?;
        holds(&data, [456])
    }

    /// After `update_arguments`, a list no longer uses the old buffer, which may be destroyed.
    fn old_buffer_may_be_dropped(on: &Subject) -> Check {
        let out = on.zeros(1)?;
        let mut commands =
            on.launches([on.launch("first_or_zero", 1, [(&out).into(), (&on.words([1])?).into()])?])?;
        commands.update(&[set(0, 1, &on.words([2])?)])?;
        let _successors = (on.words([3])?, on.words([3])?);
        commands.run()?;
        holds(&out, [2])
    }

    /// A clone starts with its original's updates, and has its own from then on.
    fn clone_keeps_its_own_arguments(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let mut original = on.launches([on.affine(&data, 1, 1)?])?;
        original.update(&[set(0, 1, 10u32)])?;
        let mut clone = original.try_clone()?;
        clone.update(&[set(0, 2, 2u32)])?;
        original.run()?;
        clone.run()?;
        holds(&data, [12])
    }

    /// An update that changes an argument's kind or size, or names none, is refused whole.
    fn bad_update_changes_nothing(on: &Subject) -> Check {
        let data = on.words([1])?;
        let mut commands = on.launches([on.affine(&data, 2, 0)?])?;
        for bad in [set(0, 1, 5u64), set(0, 0, 5u64), set(0, 3, 5u32), set(1, 1, 5u32)] {
            invalid(commands.update(&[set(0, 2, 100u32), bad]))?;
        }
        commands.run()?;
        holds(&data, [2])
    }
}
