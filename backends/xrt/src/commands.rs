//! Command lists: launches, sent stage by stage. The host does all transfers, through mappings.

use std::time::{Duration, Instant};

use kernmux_sdk::json::ListOptions;
use kernmux_sdk::{Argument, Command, Commands, Error, Result, Span};

use crate::batch::{Batch, Patience, wait_for_run};
use crate::device::XrtDevice;
use crate::launch::PreparedLaunch;
use crate::profiler::Stopwatch;
use crate::schedule;

/// The same as xrt-runner's.
const DEFAULT_RUNLIST_THRESHOLD: u64 = 6;

/// A prepared list.
pub struct CommandList {
    stages: Vec<Vec<Batch>>,
    launches: Vec<PreparedLaunch>,
    /// The stage in flight.
    current: usize,
    /// What has gone wrong in it, kept until all its runs have ended.
    error: Option<Error>,
    poll: bool,
    /// A timed list has one launch in each stage.
    stopwatch: Option<Stopwatch>,
    /// Other buffers need a new list: across contexts they may need other stages, and a runlist goes on naming to the
    /// kernel driver those that its runs had when they were added.
    buffers_are_fixed: bool,
    /// It is one untimed launch outside a runlist, which needs none of the stages' book-keeping.
    lone: bool,
}

impl CommandList {
    pub fn new(commands: Vec<Command<XrtDevice>>, options: &ListOptions) -> Result<CommandList> {
        let prepare = |command| match command {
            Command::Launch(launch) => PreparedLaunch::new(launch),
            _ => Err(Error::unsupported("an NPU's command lists hold only launches")),
        };
        let mut launches = commands.into_iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let plan = if options.timed {
            (0..launches.len()).map(schedule::alone).collect()
        } else {
            schedule::stages(launches.iter().map(|launch| (launch.context(), launch.buffers())))
        };
        let threshold = options.batch_threshold.unwrap_or(DEFAULT_RUNLIST_THRESHOLD);
        let stages: Vec<Vec<Batch>> = plan
            .into_iter()
            .map(|stage| stage.into_iter().map(|range| Batch::new(&mut launches, range, threshold)).collect())
            .collect::<Result<_>>()?;
        let stopwatch = options.timed.then(|| Stopwatch::new(launches.len()));
        let one_context = launches.windows(2).all(|pair| pair[0].context() == pair[1].context());
        let buffers_are_fixed = !one_context || stages.iter().flatten().any(Batch::is_runlist);
        let lone = launches.len() == 1 && !options.timed && threshold != 1;
        Ok(CommandList {
            stages,
            launches,
            current: 0,
            error: None,
            poll: options.poll,
            stopwatch,
            buffers_are_fixed,
            lone,
        })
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
impl Commands<XrtDevice> for CommandList {
    /// Among several runs a refusal is reported by `wait`, since earlier runs may be in flight by then.
    #[inline(always)]
    fn submit(&mut self, _: &XrtDevice) -> Result<()> {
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
    fn wait(&mut self, _: &XrtDevice, timeout: Option<Duration>) -> Result<bool> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let patience = Patience { deadline, poll: self.poll };
        match &mut self.launches[..] {
            [launch] if self.lone => wait_for_run(launch, patience).map_err(|failure| launch.failed(failure)),
            _ => self.wait_for_stages(patience),
        }
    }

    fn update_arguments(&mut self, _: &XrtDevice, index: usize, arguments: Vec<Argument<XrtDevice>>) -> Result<()> {
        let launch = &mut self.launches[index];
        if launch.would_unset(&arguments) || (self.buffers_are_fixed && launch.would_change_buffers(&arguments)) {
            return Err(Error::unsupported("these arguments need a new list"));
        }
        launch.set_arguments(arguments)
    }

    fn read_spans(&mut self, _: &XrtDevice, spans: &mut [Span]) -> Result<()> {
        let stopwatch = self.stopwatch.as_ref().ok_or_else(|| Error::invalid_value("the list is not timed"))?;
        spans.copy_from_slice(stopwatch.spans());
        Ok(())
    }
}
