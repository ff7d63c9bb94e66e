//! Recording, finalizing, replaying, resetting and cloning.

use crate::Subject;
use crate::check::*;

cases! {
    /// A command buffer with no commands runs.
    fn empty_command_buffer_runs(on: &Subject) -> Check {
        let mut commands = on.record(|_| Ok(0))?;
        commands.run()?;
        commands.submit()?;
        equal(commands.wait(None)?, true)
    }

    /// `create_commands` runs no launch, not even as a warm-up.
    fn finalizing_runs_no_launch(on: &Subject) -> Check {
        let data = on.words([1])?;
        let _commands = on.launches([on.affine(&data, 2, 0)?])?;
        holds(&data, [1])
    }

    /// `create_commands` runs no transfer.
    fn finalizing_runs_no_transfer(on: &Subject) -> Check {
        let data = on.words([1])?;
        let _commands = on.record(|commands| commands.fill(&data, &[9]))?;
        holds(&data, [1])
    }

    /// Finalizing twice is harmless.
    fn second_finalize_changes_nothing(on: &Subject) -> Check {
        let data = on.words([1])?;
        let mut commands = on.launches([on.affine(&data, 2, 0)?])?;
        commands.finalize()?;
        commands.run()?;
        holds(&data, [2])
    }

    /// Each run of a list does all its work again, exactly once.
    fn replay_repeats_every_launch(on: &Subject) -> Check {
        let data = on.zeros(4)?;
        let mut commands = on.launches([on.affine(&data, 1, 1)?, on.affine(&data, 1, 1000)?])?;
        (0..100).try_for_each(|_| commands.run())?;
        holds(&data, [100_100; 4])
    }

    /// A replay waits again: events and fences that the last run signalled are reset.
    fn replay_waits_again(on: &Subject) -> Check {
        let out = on.zeros(2)?;
        let mut commands = on.launches([on.long_launch(&out)?, on.affine(&out, 0, 7)?])?;
        (0..3).try_for_each(|_| {
            out.write(0, &[0; 8])?;
            commands.run()?;
            holds(&out, [7, 7])
        })
    }

    /// A replay reads what buffers hold now, not what they held when the list was made.
    fn replay_sees_new_data(on: &Subject) -> Check {
        let (input, out) = (on.zeros(2)?, on.zeros(2)?);
        let mut commands = on.launches([on.launch("mirror", 2, [(&input).into(), (&out).into()])?])?;
        (1..4).try_for_each(|word| {
            input.write(0, &bytes_of([word, 0]))?;
            commands.run()?;
            holds(&out, [0, word])
        })
    }

    /// Only a finalized command buffer runs, or is cloned.
    fn unfinalized_is_refused(on: &Subject) -> Check {
        let mut commands = on.device.create_command_buffer();
        invalid(commands.run())?;
        invalid(commands.submit())?;
        invalid(commands.try_clone())
    }

    /// A finalized command buffer takes no more commands.
    fn recording_after_finalize_is_refused(on: &Subject) -> Check {
        invalid(on.record(|_| Ok(0))?.fill(&on.zeros(1)?, &[1]))
    }

    /// A refused command leaves the command buffer as it was.
    fn refused_command_leaves_no_trace(on: &Subject) -> Check {
        let (data, mut commands) = (on.zeros(1)?, on.device.create_command_buffer());
        invalid(commands.fill(&data, &[1, 2, 3]))?;
        equal(commands.fill(&data, &bytes_of([5]))?, 0)?;
        commands.finalize()?;
        commands.run()?;
        holds(&data, [5])
    }

    /// After a reset, only the new commands run.
    fn reset_forgets_the_old_commands(on: &Subject) -> Check {
        let data = on.words([1])?;
        let mut commands = on.launches([on.affine(&data, 2, 0)?])?;
        commands.run()?;
        commands.reset()?;
        commands.launch(on.affine(&data, 1, 5)?)?;
        commands.finalize()?;
        commands.run()?;
        holds(&data, [7])
    }

    /// A clone does the same work, on the same buffers.
    fn clone_does_the_same_work(on: &Subject) -> Check {
        let data = on.words([1])?;
        let mut original = on.launches([on.affine(&data, 3, 0)?])?;
        original.try_clone()?.run()?;
        original.run()?;
        holds(&data, [9])
    }

    /// `destroy_commands` on one list leaves another of the same commands working.
    fn clone_outlives_its_original(on: &Subject) -> Check {
        let (source, destination) = (on.zeros(1)?, on.zeros(1)?);
        let mut clone = on
            .record(|commands| {
                commands.fill(&source, &bytes_of([6])).and_then(|_| commands.copy(&source, &destination))
            })?
            .try_clone()?;
        clone.run()?;
        holds(&destination, [6])
    }

    /// A command buffer keeps its buffers, kernels and executables alive.
    fn commands_keep_their_objects_alive(on: &Subject) -> Check {
        let out = on.zeros(3)?;
        let mut launch = on.launch("mirror", 3, [(&on.words([1, 2, 3])?).into(), (&out).into()])?;
        launch.kernel = on.load_binary(on.binary_with("mirror")?)?.kernel("mirror")?;
        let mut commands = on.launches([launch])?;
        let _successor = on.words([9; 3])?;
        commands.run()?;
        holds(&out, [3, 2, 1])
    }

    /// `destroy_commands` releases what a list holds, so that any number can be made in turn.
    fn lists_can_be_made_again_and_again(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        (0..300).try_for_each(|_| on.run([on.affine(&data, 1, 1)?]))?;
        holds(&data, [300])
    }
}
