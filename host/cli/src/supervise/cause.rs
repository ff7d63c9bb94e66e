//! Words for why a worker ended with no result.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::Duration;

use kernmux_runner::internal::RunLabel;
use nix::sys::signal::Signal;

use super::board::{Board, JOBS};
use super::notes::Note;

/// A fault this close to a buffer is put down to that buffer.
const NEAR: usize = 8 << 20;

#[derive(Clone, Copy)]
pub enum Ending {
    Exited(i32),
    Signalled(Signal),
    TimedOut(Duration),
}

#[derive(Default)]
struct Job {
    title: Option<String>,
    runs: Vec<RunLabel>,
    buffers: Vec<(String, Range<usize>)>,
    running: Option<usize>,
}

/// What a worker was doing when it ended.
#[derive(Default)]
pub struct Scene {
    jobs: [Job; JOBS],
    task: Option<String>,
    fault_address: Option<usize>,
}

impl Scene {
    pub fn new(board: &Board, notes: impl IntoIterator<Item = Note>) -> Self {
        let (mut jobs, mut task) = (<[Job; JOBS]>::default(), None);
        for note in notes {
            match note {
                Note::Job { job, title, runs } => jobs[job] = Job { title, runs, ..Job::default() },
                Note::Buffer { job, name, addresses } => jobs[job].buffers.push((name, addresses)),
                Note::Task(begun) => task = begun,
                Note::Headers(_) | Note::Finished(_) => {}
            }
        }
        for (job, activity) in jobs.iter_mut().zip(&board.activities) {
            job.running = activity.run();
        }
        let known = board.has_fault_address.load(Ordering::Acquire);
        Self { jobs, task, fault_address: known.then(|| board.fault_address.load(Ordering::Relaxed)) }
    }

    /// The run in progress.
    pub fn place(&self) -> Option<String> {
        self.jobs.iter().find_map(|job| {
            let index = job.running?;
            let RunLabel { name, kernel } = job.runs.get(index)?;
            let name = if name == kernel { String::new() } else { format!(" `{name}`") };
            let owner = job.title.as_ref().map(|title| format!(" of {title}")).unwrap_or_default();
            Some(format!("run {index}{name}{owner} (kernel `{kernel}`)"))
        })
    }

    pub fn explain(&self, ending: Ending) -> String {
        let place = self.place();
        let cause = match ending {
            Ending::TimedOut(limit) => format!("timed out after {} s", limit.as_secs_f64()),
            Ending::Exited(code) => format!("a plugin or a driver ended the process with status {code}"),
            Ending::Signalled(signal) => format!("{} ({signal})", self.meaning(signal)),
        };
        match (place, &self.task) {
            (Some(place), _) => format!("{place}: {cause}"),
            (None, Some(task)) => format!("{cause}, while {task}"),
            (None, None) if self.jobs.iter().all(|job| job.runs.is_empty()) => cause,
            (None, None) => format!("{cause}, while no kernel was running"),
        }
    }

    fn meaning(&self, signal: Signal) -> String {
        match (signal, self.fault_address) {
            (Signal::SIGSEGV | Signal::SIGBUS, Some(address)) => {
                let in_kernel =
                    self.place().map(|_| ", near no buffer: check the indices of local and private arrays too");
                let landmark = self.landmark(address).or(in_kernel.map(String::from)).unwrap_or_default();
                format!("invalid memory access at {address:#x}{landmark}")
            }
            (Signal::SIGSEGV | Signal::SIGBUS, None) => "invalid or misaligned memory access, or stack overflow".into(),
            (Signal::SIGFPE, _) => "integer division by zero, or overflow in a division".into(),
            (Signal::SIGILL | Signal::SIGTRAP, _) => "illegal instruction or trap".into(),
            (Signal::SIGABRT, _) => "aborted".into(),
            (Signal::SIGKILL, _) => "killed, perhaps for lack of memory".into(),
            _ => "ended by a signal".into(),
        }
    }

    fn landmark(&self, address: usize) -> Option<String> {
        if address < 4096 {
            return Some(", through a null pointer".into());
        }
        let distance =
            |range: &Range<usize>| range.start.saturating_sub(address).max(address.saturating_sub(range.end));
        let buffers = self.jobs.iter().flat_map(|job| &job.buffers);
        // Overruns are far more common than underruns, so a guard page between two buffers counts to the lower one.
        let rank = |range: &Range<usize>| distance(range) + if address < range.start { 4096 } else { 0 };
        let (name, range) = buffers.filter(|(_, range)| distance(range) < NEAR).min_by_key(|(_, range)| rank(range))?;
        let side = match address {
            _ if address < range.start => format!("{} bytes before the start", distance(range)),
            _ if address >= range.end => format!("{} bytes past the end", distance(range)),
            _ => format!("byte {}", address - range.start),
        };
        Some(format!(", {side} of buffer `{name}`, which holds {} bytes", range.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault_at(address: usize) -> String {
        let job = Job {
            title: None,
            runs: vec![RunLabel { name: "first".into(), kernel: "blur".into() }],
            buffers: vec![("x".into(), 0x10000..0x10ff0), ("y".into(), 0x13000..0x14000)],
            running: Some(0),
        };
        Scene { jobs: [job, Job::default()], task: None, fault_address: Some(address) }
            .explain(Ending::Signalled(Signal::SIGSEGV))
    }

    #[test]
    fn a_fault_names_the_run_and_the_nearest_buffer() {
        assert_eq!(
            fault_at(0x11000),
            "run 0 `first` (kernel `blur`): invalid memory access at 0x11000, 16 bytes past the end of buffer `x`, \
             which holds 4080 bytes (SIGSEGV)"
        );
        assert!(fault_at(0x12ffc).contains("4 bytes before the start of buffer `y`"));
        assert!(fault_at(64).contains("null pointer"));
        assert!(fault_at(0x7000_0000).contains("near no buffer"));
    }
}
