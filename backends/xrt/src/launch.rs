//! One launch, as an XRT run with its arguments set.

use std::sync::Arc;

use kernmux_sdk::{Argument, BufferRange, Error, Launch, Progress, Result, Status};

use crate::device::XrtDevice;
use crate::driver::{Bo, Failure, Outcome, Run};
use crate::executable::Kernel;

/// A launch as a run. It is ready to start once [`pass`](Self::pass) has given XRT all its arguments.
pub struct PreparedLaunch {
    pub run: Run,
    pub kernel: Arc<Kernel>,
    /// XRT writes a trace out in its wait, which polling must then not skip.
    pub traced: bool,
    pub progress: Progress,
    label: Option<String>,
    arguments: Vec<Argument<XrtDevice>>,
    /// The sub-buffers that stand for partial ranges.
    slices: Vec<Bo>,
}

impl PreparedLaunch {
    pub fn new(launch: Launch<XrtDevice>) -> Result<PreparedLaunch> {
        let Launch { kernel, arguments, options, progress, .. } = launch;
        let run = Run::new(&kernel.raw);
        let run = run.map_err(|failure| failure.explain(Status::FAILED, format!("make a run of `{}`", kernel.name)))?;
        let traced = options.trace_script.is_some();
        let mut prepared =
            PreparedLaunch { run, kernel, traced, progress, label: options.label, arguments, slices: vec![] };
        if let Some(script) = options.trace_script {
            prepared.run.set_dtrace(&script).map_err(|failure| {
                let action = format!("attach {} to {}", script.display(), prepared.name());
                let mut error = failure.explain(Status::INVALID_VALUE, action);
                error.message += ". `dtrace` needs control code for AIE2PS or later";
                error
            })?;
        }
        Ok(prepared)
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match &self.label {
            Some(label) => format!("run `{label}` of kernel `{}`", self.kernel.name),
            None => format!("a run of kernel `{}`", self.kernel.name),
        }
    }

    /// A number for each of its buffers, which no other has.
    pub fn buffers(&self) -> impl Iterator<Item = usize> + Clone {
        buffers_of(&self.arguments)
    }

    /// The same for its context.
    pub fn context(&self) -> usize {
        Arc::as_ptr(&self.kernel.executable).addr()
    }

    /// XRT cannot take an argument back.
    pub fn would_unset(&self, arguments: &[Argument<XrtDevice>]) -> bool {
        let is_set = |argument: Option<&Argument<XrtDevice>>| !matches!(argument, None | Some(Argument::Unset));
        (0..self.arguments.len()).any(|index| is_set(self.arguments.get(index)) && !is_set(arguments.get(index)))
    }

    /// Whether `arguments` name other buffers than its own do.
    pub fn would_change_buffers(&self, arguments: &[Argument<XrtDevice>]) -> bool {
        !self.buffers().eq(buffers_of(arguments))
    }

    /// Replaces all its arguments, and passes them.
    pub fn set_arguments(&mut self, arguments: Vec<Argument<XrtDevice>>) -> Result<()> {
        self.slices = self.send(&arguments, |_| true)?;
        self.arguments = arguments;
        Ok(())
    }

    /// Gives XRT the `chosen` of its arguments.
    pub fn pass(&mut self, chosen: impl FnMut(&Argument<XrtDevice>) -> bool) -> Result<()> {
        let arguments = std::mem::take(&mut self.arguments);
        let slices = self.send(&arguments, chosen);
        self.arguments = arguments;
        slices.map(|slices| self.slices.extend(slices))
    }

    /// Returns the sub-buffers that it made.
    fn send(
        &mut self,
        arguments: &[Argument<XrtDevice>],
        mut chosen: impl FnMut(&Argument<XrtDevice>) -> bool,
    ) -> Result<Vec<Bo>> {
        let given = || arguments.iter().enumerate().filter(|(_, argument)| !matches!(argument, Argument::Unset));
        if let Some((last, _)) = given().next_back() {
            self.kernel.check_argument_index(last)?;
        }
        let mut slices = Vec::new();
        for (index, argument) in given().filter(|(_, argument)| chosen(argument)) {
            let set = match argument {
                Argument::Buffer(range) => self.set_buffer(index as i32, range, &mut slices),
                Argument::Value(bytes) => self.run.set_value(index as i32, bytes),
                Argument::Null => self.run.set_value(index as i32, &[0; 8]),
                _ => {
                    return Err(Error::invalid_value(format!(
                        "argument {index} of {} is neither a buffer nor a value, which are all that an NPU takes",
                        self.name()
                    )));
                }
            };
            set.map_err(|failure| {
                failure.explain(Status::INVALID_VALUE, format!("set argument {index} of {}", self.name()))
            })?;
        }
        Ok(slices)
    }

    fn set_buffer(&mut self, index: i32, range: &BufferRange<XrtDevice>, slices: &mut Vec<Bo>) -> Outcome<()> {
        if range.size == range.buffer.size {
            return self.run.set_buffer(index, &range.buffer.bo);
        }
        let slice = range.buffer.bo.slice(range.offset as usize, range.size as usize)?;
        self.run.set_buffer(index, &slice)?;
        slices.push(slice);
        Ok(())
    }

    /// The error for a start that XRT refused.
    #[cold]
    pub fn refused(&self, failure: Failure) -> Error {
        failure.explain(Status::FAILED, format!("submit {}", self.name()))
    }

    /// The error for a wait that XRT ended with `failure`.
    #[cold]
    pub fn failed(&mut self, failure: Failure) -> Error {
        match (self.run.state(), failure) {
            (Ok(state), Failure::Thrown { message, .. }) if state.is_failure() => {
                Error::failed(format!("{} ended in {state}. XRT says: {message}", self.name()))
            }
            (_, failure) => failure.explain(Status::DEVICE_LOST, format!("wait for {}", self.name())),
        }
    }
}

fn buffers_of(arguments: &[Argument<XrtDevice>]) -> impl Iterator<Item = usize> + Clone {
    arguments.iter().filter_map(|argument| match argument {
        Argument::Buffer(range) => Some(Arc::as_ptr(&range.buffer).addr()),
        _ => None,
    })
}
