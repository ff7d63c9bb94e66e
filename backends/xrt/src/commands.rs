//! Command lists: launches, sent stage by stage. The host does all transfers, through mappings.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kernmux_sdk::json::ListOptions;
use kernmux_sdk::{Argument, Command, Commands, Error, Result, Span};

use crate::batch::{Batch, Patience, wait_for_run};
use crate::device::Npu;
use crate::launch::Prepared;
use crate::profiler::Stopwatch;
use crate::schedule;

/// xrt-runner's.
const DEFAULT_RUNLIST_THRESHOLD: u64 = 6;

/// A prepared list.
pub struct List {
    stages: Vec<Vec<Batch>>,
    launches: Vec<Prepared>,
    /// The stage in flight.
    current: usize,
    /// What has gone wrong in it, kept until all its runs have ended.
    error: Option<Error>,
    poll: bool,
    /// A timed list has one launch in each stage.
    stopwatch: Option<Stopwatch>,
    one_context: bool,
    /// It is one untimed launch outside a runlist, which needs none of the stages' book-keeping.
    lone: bool,
}

impl List {
    pub(crate) fn new(commands: Vec<Command<Npu>>, options: &ListOptions) -> Result<List> {
        let prepare = |command| match command {
            Command::Launch(launch) => Prepared::new(launch),
            _ => Err(Error::unsupported("an NPU's command lists hold only launches")),
        };
        let mut launches = commands.into_iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let context = |launch: &Prepared| Arc::as_ptr(&launch.kernel.executable).addr();
        let one_context = launches.windows(2).all(|pair| context(&pair[0]) == context(&pair[1]));
        let plan = if options.timed {
            (0..launches.len()).map(schedule::alone).collect()
        } else {
            let buffers = |launch: &Prepared| launch.buffers().map(|b| Arc::as_ptr(b).addr()).collect::<Vec<_>>();
            schedule::stages(launches.iter().map(|launch| (context(launch), buffers(launch).into_iter())))
        };
        let threshold = options.batch_threshold.unwrap_or(DEFAULT_RUNLIST_THRESHOLD);
        let stages = plan
            .into_iter()
            .map(|stage| stage.into_iter().map(|range| Batch::new(&mut launches, range, threshold)).collect())
            .collect::<Result<_>>()?;
        let stopwatch = options.timed.then(|| Stopwatch::new(launches.len()));
        let lone = launches.len() == 1 && !options.timed && threshold != 1;
        Ok(List { stages, launches, current: 0, error: None, poll: options.poll, stopwatch, one_context, lone })
    }

    #[inline(never)]
    fn start_stage(&mut self) {
        // Among several runs in flight, nothing tells which is on the device.
        if self.stages.len() == self.launches.len() {
            self.launches[self.current].progress.report();
        }
        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.start(self.current);
        }
        for batch in &mut self.stages[self.current] {
            if let Err(error) = batch.start(&mut self.launches) {
                self.error = Some(error);
                break;
            }
        }
    }

    #[inline(never)]
    fn wait_for_stages(&mut self, patience: Patience) -> Result<bool> {
        loop {
            for batch in self.stages[self.current].iter_mut().rev() {
                if !batch.wait(&mut self.launches, patience, &mut self.error) {
                    return Ok(false);
                }
            }
            if let Some(error) = self.error.take() {
                return Err(error);
            }
            if let Some(stopwatch) = &mut self.stopwatch {
                stopwatch.stop(self.current);
            }
            if self.current + 1 == self.stages.len() {
                return Ok(true);
            }
            self.current += 1;
            self.start_stage();
        }
    }
}

// XRT takes under a microsecond for a run, so a lone one goes through one function that calls nothing else.
impl Commands<Npu> for List {
    /// Among several runs a refusal is reported by `wait`, since earlier runs may be in flight by then.
    #[inline(always)]
    fn submit(&mut self, _: &Npu) -> Result<()> {
        if let [launch] = &mut self.launches[..]
            && self.lone
        {
            launch.progress.report();
            return launch.run.start().map_err(|failure| launch.refused(failure));
        }
        self.current = 0;
        self.start_stage();
        Ok(())
    }

    #[inline(always)]
    fn wait(&mut self, _: &Npu, timeout: Option<Duration>) -> Result<bool> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let patience = Patience { deadline, poll: self.poll };
        match &mut self.launches[..] {
            [launch] if self.lone => wait_for_run(launch, patience).map_err(|failure| launch.failed(failure)),
            _ => self.wait_for_stages(patience),
        }
    }

    fn update_arguments(&mut self, _: &Npu, index: usize, arguments: Vec<Argument<Npu>>) -> Result<()> {
        // Across contexts, other buffers may need other stages.
        if !self.one_context || self.launches[index].would_unset(&arguments) {
            return Err(Error::unsupported("these arguments need a new list"));
        }
        self.launches[index].set_arguments(arguments)
    }

    fn read_spans(&mut self, _: &Npu, spans: &mut [Span]) -> Result<()> {
        let stopwatch = self.stopwatch.as_ref().ok_or_else(|| Error::invalid_value("the list is not timed"))?;
        spans.copy_from_slice(stopwatch.spans());
        Ok(())
    }
}
