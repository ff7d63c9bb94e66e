//! Any thread may call a backend, several at once.

use kernmux_runtime::{BuildOptions, Dispatch, Launch, Source, WorkRange};

use super::updates::set;
use crate::Subject;
use crate::check::*;

const THREADS: u32 = 4;
const ROUNDS: u32 = 25;

/// Runs `work` on several threads at once, giving each its number.
fn together(work: impl Fn(u32) -> Check + Sync) -> Check {
    let (start, work) = (&std::sync::Barrier::new(THREADS as usize), &work);
    std::thread::scope(|scope| {
        let spawn = |number| {
            scope.spawn(move || {
                start.wait();
                work(number)
            })
        };
        let threads: Vec<_> = (0..THREADS).map(spawn).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|_| require(false, "a thread panicked")))
    })
}

fn elsewhere<T: Send>(work: impl FnOnce() -> Check<T> + Send) -> Check<T> {
    std::thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|_| Err(Stop::Failed("a thread panicked".to_owned())))
}

cases! {
    /// Buffers can be made, written, read and destroyed on several threads at once; a staging area is not shared unlocked.
    fn buffers_on_many_threads(on: &Subject) -> Check {
        together(|number| {
            (0..ROUNDS)
                .try_for_each(|round| holds(&on.words([number * 100 + round; 500])?, [number * 100 + round; 500]))
        })
    }

    /// Several threads can write their own parts of one buffer.
    fn parts_of_a_buffer_on_many_threads(on: &Subject) -> Check {
        let buffer = on.zeros(THREADS.into())?;
        together(|number| {
            Ok((1..=ROUNDS).try_for_each(|round| buffer.write(4 * u64::from(number), &bytes_of([number * round])))?)
        })?;
        holds(&buffer, (0..THREADS).map(|number| number * ROUNDS))
    }

    /// Transfer commands run on several threads at once.
    fn transfers_on_many_threads(on: &Subject) -> Check {
        together(|number| {
            let (source, destination) = (on.zeros(300)?, on.zeros(300)?);
            let mut commands = on.record(|commands| {
                commands.fill(&source, &bytes_of([number])).and_then(|_| commands.copy(&source, &destination))
            })?;
            (0..ROUNDS).try_for_each(|_| commands.run())?;
            holds(&destination, [number; 300])
        })
    }

    /// `create_commands` is called for one kernel on several threads at once, so a kernel holds no arguments.
    fn one_kernel_is_recorded_on_many_threads(on: &Subject) -> Check {
        together(|number| {
            let data = on.zeros(64)?;
            (0..ROUNDS).try_for_each(|_| on.run([on.affine(&data, 1, number)?]))?;
            holds(&data, [number * ROUNDS; 64])
        })
    }

    /// Lists of many work-groups run on several threads at once.
    fn large_launches_on_many_threads(on: &Subject) -> Check {
        together(|number| {
            let data = on.zeros(20_000)?;
            let mut commands = on.launches([on.affine(&data, 1, number)?])?;
            (0..5).try_for_each(|_| commands.run())?;
            holds(&data, vec![5 * number; 20_000])
        })
    }

    /// Lists are updated, submitted and waited for on several threads at once.
    fn updates_and_submissions_on_many_threads(on: &Subject) -> Check {
        together(|number| {
            let data = on.zeros(1)?;
            let mut commands = on.launches([on.affine(&data, 1, 0)?])?;
            for round in 0..ROUNDS {
                commands.update(&[set(0, 2, number * round)])?;
                commands.submit()?;
                commands.wait(None)?;
            }
            holds(&data, [number * (0..ROUNDS).sum::<u32>()])
        })
    }

    /// One queue takes dispatches from several threads.
    fn dispatches_from_many_threads(on: &Subject) -> Check {
        together(|number| {
            let data = on.zeros(1)?;
            let mut commands = on.record(|commands| commands.fill(&data, &bytes_of([number + 1])))?;
            for _ in 0..ROUNDS {
                on.device.queue().dispatch(&mut commands, Dispatch::default())?.wait(None)?;
            }
            holds(&data, [number + 1])
        })
    }

    /// A list is made, submitted, waited for and destroyed on different threads, so no driver state is per thread.
    fn list_moves_between_threads(on: &Subject) -> Check {
        let data = elsewhere(|| on.words([1]))?;
        let mut commands = elsewhere(|| on.launches([on.affine(&data, 2, 3)?]))?;
        elsewhere(|| Ok(commands.submit()?))?;
        elsewhere(move || Ok(commands.wait(None)?))?;
        elsewhere(move || holds(&data, [5]))
    }

    /// Executables are loaded and destroyed on several threads at once.
    fn executables_on_many_threads(on: &Subject) -> Check {
        let binary = on.binary_with("affine")?;
        together(|number| {
            let data = on.words([1])?;
            on.run([Launch {
                kernel: on.load_binary(binary.clone())?.kernel("affine")?,
                ..on.affine(&data, number, 0)?
            }])?;
            holds(&data, [number])
        })
    }

    /// `compile` is called on several threads at once, so it shares no file or buffer between calls.
    fn compilations_on_many_threads(on: &Subject) -> Check {
        on.compiler()?;
        together(|number| {
            let source =
                Source::new("own.cl", format!("kernel void own(global uint *out) {{ out[0] = {number} + 1; }}"));
            let (kernel, out) = (on.load(&[source], &BuildOptions::default())?.kernel("own")?, on.zeros(1)?);
            on.run([Launch::new(&kernel, WorkRange::ONE, [(&out).into()])])?;
            holds(&out, [number + 1])
        })
    }
}
