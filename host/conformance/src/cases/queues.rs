//! Dispatches, fences and semaphores.

use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use kernmux_runtime::{Buffer, CommandBuffer, Dispatch, Error, ErrorKind, Fence, Semaphore};

use crate::Subject;
use crate::check::*;

/// Long enough for a dispatch that is wrongly let through to be seen.
const A_MOMENT: Option<Duration> = Some(Duration::from_millis(20));

fn start(commands: &mut CommandBuffer, dispatch: Dispatch) -> Check<Fence> {
    Ok(commands.device().queue().dispatch(commands, dispatch)?)
}

fn setter(on: &Subject, data: &Buffer, word: u32) -> Check<CommandBuffer> {
    on.record(|commands| commands.fill(data, &bytes_of([word])))
}

fn failing(on: &Subject) -> Check<CommandBuffer> {
    on.record(|commands| commands.callback(|| Err(Error::new(ErrorKind::Failed, "planted"))))
}

fn after(semaphore: &Semaphore) -> Dispatch {
    Dispatch::default().after(semaphore)
}

cases! {
    /// A fence is signalled when the commands' effects can be seen, and stays so.
    fn fence_tells_the_end(on: &Subject) -> Check {
        let data = on.zeros(1)?;
        let fence = start(&mut setter(on, &data, 4)?, Dispatch::default())?;
        equal([fence.wait(None)?, fence.is_signalled(), fence.wait(Some(Duration::ZERO))?], [true; 3])?;
        holds(&data, [4])
    }

    /// A dispatch returns while its commands run, and a wait for its fence times out until they end.
    fn fence_times_out_while_commands_run(on: &Subject) -> Check {
        let meeting = Arc::new(Barrier::new(2));
        let inside = meeting.clone();
        let mut commands = on.record(|commands| {
            commands.callback(move || {
                inside.wait();
                Ok(())
            })
        })?;
        let fence = start(&mut commands, Dispatch::default())?;
        let early = fence.wait(A_MOMENT)?;
        meeting.wait();
        equal([early, fence.wait(None)?], [false, true])
    }

    /// Any number of threads can wait for one fence.
    fn fence_wakes_every_waiter(on: &Subject) -> Check {
        let gate = Semaphore::new();
        let fence = start(&mut on.record(|_| Ok(0))?, after(&gate))?;
        std::thread::scope(|scope| {
            let waiters = [(); 3].map(|()| scope.spawn(|| fence.wait(None)));
            gate.signal();
            waiters.into_iter().try_for_each(|waiter| equal(waiter.join().ok(), Some(Ok(true))))
        })
    }

    /// A fence gives the error of its run to every wait.
    fn fence_keeps_a_failure(on: &Subject) -> Check {
        let fence = start(&mut failing(on)?, Dispatch::default())?;
        (0..2).try_for_each(|_| mentions(fails(fence.wait(None), ErrorKind::Failed)?, "planted"))
    }

    /// A dispatch does not start before its semaphore is signalled, and sees what the host wrote until then.
    fn semaphore_holds_a_dispatch_back(on: &Subject) -> Check {
        let (source, destination, gate) = (on.zeros(1)?, on.zeros(1)?, Semaphore::new());
        let fence = start(&mut on.record(|commands| commands.copy(&source, &destination))?, after(&gate))?;
        equal(fence.wait(A_MOMENT)?, false)?;
        source.write(0, &bytes_of([8]))?;
        gate.signal();
        fence.wait(None)?;
        holds(&destination, [8])
    }

    /// Semaphores order launches on the device, whatever the order of their dispatches.
    fn chain_dispatched_backwards_runs_forwards(on: &Subject) -> Check {
        let (data, links) = (on.zeros(1)?, [(); 5].map(|()| Semaphore::new()));
        for step in (0..4).rev() {
            let mut commands = on.launches([on.affine(&data, 10, step as u32 + 1)?])?;
            start(&mut commands, after(&links[step]).signalling(&links[step + 1]))?;
        }
        links[0].signal();
        on.device.queue().wait_all();
        holds(&data, [1234])
    }

    /// A dispatch waits for all its semaphores.
    fn dispatch_waits_for_every_semaphore(on: &Subject) -> Check {
        let (first, second) = (Semaphore::new(), Semaphore::new());
        let fence = start(&mut on.record(|_| Ok(0))?, after(&first).after(&second))?;
        second.signal();
        let early = fence.wait(A_MOMENT)?;
        first.signal();
        equal([early, fence.wait(None)?], [false, true])
    }

    /// One semaphore releases every dispatch that waits for it, early or late.
    fn semaphore_releases_every_dispatch(on: &Subject) -> Check {
        let (data, gate) = (on.zeros(3)?, Semaphore::new());
        for at in 0..3 {
            start(&mut setter(on, &data.slice(4 * at, 4)?, 7)?, after(&gate))?;
            if at == 1 {
                gate.signal();
            }
        }
        on.device.queue().wait_all();
        holds(&data, [7; 3])
    }

    /// A dispatch that waits does not hold back later ones.
    fn waiting_dispatch_blocks_no_other(on: &Subject) -> Check {
        let (data, gate) = (on.zeros(1)?, Semaphore::new());
        let waiting = start(&mut setter(on, &data, 2)?, after(&gate))?;
        start(&mut setter(on, &data, 1)?, Dispatch::default().signalling(&gate))?;
        waiting.wait(None)?;
        holds(&data, [2])
    }

    /// A dispatch resets the semaphores that it is to signal, so that a graph can be dispatched again.
    fn semaphores_serve_a_replay(on: &Subject) -> Check {
        let (data, link) = (on.zeros(1)?, Semaphore::new());
        let (mut first, mut second) =
            (on.launches([on.affine(&data, 10, 1)?])?, on.launches([on.affine(&data, 10, 2)?])?);
        for _ in 0..3 {
            start(&mut first, Dispatch::default().signalling(&link))?;
            start(&mut second, after(&link))?;
            on.device.queue().wait_all();
        }
        holds(&data, [121_212])
    }

    /// A failure passes along semaphores, and what depends on it does not run.
    fn failure_reaches_dependent_dispatches(on: &Subject) -> Check {
        let (data, link) = (on.zeros(1)?, Semaphore::new());
        let dependent = start(&mut setter(on, &data, 1)?, after(&link))?;
        start(&mut failing(on)?, Dispatch::default().signalling(&link))?;
        mentions(fails(dependent.wait(None), ErrorKind::Failed)?, "planted")?;
        holds(&data, [0])
    }

    /// The completion callback runs after the commands, and before the semaphores and the fence are signalled.
    fn completion_comes_before_the_signals(on: &Subject) -> Check {
        let (data, done, (sender, receiver)) = (on.zeros(1)?, Semaphore::new(), mpsc::channel());
        let mut commands = setter(on, &data, 3)?;
        let dispatch = Dispatch::default().signalling(&done).on_completion(move |outcome| {
            sender.send((outcome.clone(), data.to_vec(), done.is_signalled())).ok();
        });
        start(&mut commands, dispatch)?.wait(None)?;
        equal(receiver.try_recv().ok(), Some((Ok(()), Ok(bytes_of([3])), false)))
    }

    /// A command buffer is in flight from its dispatch until its fence is signalled.
    fn waiting_command_buffer_is_busy(on: &Subject) -> Check {
        let (mut commands, gate) = (on.record(|_| Ok(0))?, Semaphore::new());
        let fence = start(&mut commands, after(&gate))?;
        let again = on.device.queue().dispatch(&mut commands, Dispatch::default());
        gate.signal();
        busy(again)?;
        fence.wait(None)?;
        Ok(commands.run()?)
    }

    /// A dispatch that could never start is refused.
    fn waiting_for_its_own_signal_is_refused(on: &Subject) -> Check {
        let own = Semaphore::new();
        invalid(on.device.queue().dispatch(&mut on.record(|_| Ok(0))?, after(&own).signalling(&own)))
    }
}
