//! The effects of a command buffer appear in the order of recording.

use kernmux_runtime::{Error, ErrorKind};

use crate::Subject;
use crate::check::*;

/// Enough for many work-groups.
const WORDS: u32 = 16_384;

cases! {
    /// A launch sees the results of the launch before it.
    fn launches_run_in_order(on: &Subject) -> Check {
        let data = on.words([1; 8])?;
        on.run([on.affine(&data, 2, 1)?, on.affine(&data, 5, 0)?, on.affine(&data, 1, 4)?])?;
        holds(&data, [19; 8])
    }

    /// A launch starts only when every work-group of the one before it has finished.
    fn launch_waits_for_all_work_groups(on: &Subject) -> Check {
        let (first, second) = (on.words(0..WORDS)?, on.zeros(WORDS.into())?);
        let there = on.launch("mirror", WORDS.into(), [(&first).into(), (&second).into()])?;
        let back = on.launch("mirror", WORDS.into(), [(&second).into(), (&first).into()])?;
        on.run([on.affine(&first, 3, 0)?, there, on.affine(&second, 1, 1)?, back])?;
        holds(&first, (0..WORDS).map(|word| 3 * word + 1))
    }

    /// A short launch does not overtake a long one.
    fn short_launch_waits_for_a_long_one(on: &Subject) -> Check {
        let out = on.zeros(2)?;
        on.run([on.long_launch(&out)?, on.affine(&out, 0, 7)?])?;
        holds(&out, [7, 7])
    }

    /// A launch does not overwrite what an earlier one is still to read.
    fn write_waits_for_an_earlier_read(on: &Subject) -> Check {
        let (input, out) = (on.words(0..WORDS)?, on.zeros(WORDS.into())?);
        on.run([on.launch("mirror", WORDS.into(), [(&input).into(), (&out).into()])?, on.affine(&input, 0, 0)?])?;
        holds(&out, (0..WORDS).rev())
    }

    /// A list longer than a driver's batch keeps its order, and loses no launch.
    fn three_hundred_launches_run_in_order(on: &Subject) -> Check {
        let data = on.zeros(4)?;
        on.run((0..300).map(|step| on.affine(&data, 3, step)).collect::<Check<Vec<_>>>()?)?;
        holds(&data, [(0..300).fold(0u32, |word, step| word.wrapping_mul(3).wrapping_add(step)); 4])
    }

    /// Transfers run in order.
    fn transfers_run_in_order(on: &Subject) -> Check {
        let (first, second) = (on.zeros(WORDS.into())?, on.zeros(WORDS.into())?);
        on.once(|commands| {
            commands.fill(&first, &bytes_of([1]))?;
            commands.copy(&first, &second)?;
            commands.fill(&first, &bytes_of([2]))
        })?;
        holds(&first, vec![2; WORDS as usize])?;
        holds(&second, vec![1; WORDS as usize])
    }

    /// A launch sees an earlier write, and a later read sees the launch.
    fn write_launch_read_run_in_order(on: &Subject) -> Check {
        let (host, data) = (on.device.create_host_buffer(4 * u64::from(WORDS))?, on.zeros(WORDS.into())?);
        host.write(0, &bytes_of(0..WORDS))?;
        let launch = on.affine(&data, 2, 1)?;
        on.once(|commands| {
            commands.copy(&host, &data)?;
            commands.launch(launch)?;
            commands.copy(&data, &host)
        })?;
        holds(&host, (0..WORDS).map(|word| 2 * word + 1))
    }

    /// A fill does not overtake a long launch.
    fn fill_waits_for_a_long_launch(on: &Subject) -> Check {
        let out = on.zeros(2)?;
        let launch = on.long_launch(&out)?;
        on.once(|commands| commands.launch(launch).and_then(|_| commands.fill(&out, &bytes_of([7]))))?;
        holds(&out, [7, 7])
    }

    /// A callback sees the commands before it, and those after it see the callback.
    fn callback_runs_between_launches(on: &Subject) -> Check {
        let data = on.words([1])?;
        let (before, after, shared) = (on.affine(&data, 2, 0)?, on.affine(&data, 10, 0)?, data.clone());
        on.once(|commands| {
            commands.launch(before)?;
            commands.callback(move || shared.map_mut().map(|mut bytes| bytes[0] += 3))?;
            commands.launch(after)
        })?;
        holds(&data, [50])
    }

    /// A callback's error ends the run: earlier commands have happened, and later ones do not.
    fn failed_callback_stops_the_rest(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let mut commands = on.record(|commands| {
            commands.fill(&data, &bytes_of([1]))?;
            commands.callback(|| Err(Error::new(ErrorKind::Failed, "planted")))?;
            commands.fill(&data, &bytes_of([2]))
        })?;
        mentions(fails(commands.run(), ErrorKind::Failed)?, "planted")?;
        holds(&data, [1])
    }
}
