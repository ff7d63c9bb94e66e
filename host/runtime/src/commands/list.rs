//! One of a backend's command lists: a stretch of a command buffer with nothing for the host to do.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use kernmux_abi::{self as abi, Bytes, CommandList, FOREVER, Span, Status};

use super::command::Command;
use super::lower::Lowered;
use super::{CommandOptions, Launch};
use crate::call::{REQUIRED, Raw, encode};
use crate::kernel::Specialised;
use crate::{Device, ErrorKind, Result};

pub(super) struct List {
    pub(super) handle: Raw,
    /// Which commands of the command buffer it holds.
    pub(super) commands: Range<usize>,
    /// For each of those, which of the backend's commands it became.
    pub(super) parts: Vec<Range<usize>>,
    /// The cell, and the tag of the first launch: all that is known on a backend that reports no progress.
    progress: Option<(&'static AtomicU32, u32)>,
    spans: Vec<Span>,
    pub(super) costs: Vec<abi::Cost>,
    // The backend may point at all of these until the list is destroyed.
    lowered: Vec<Lowered>,
    raw: Vec<abi::Command>,
    _header: Arc<CommandList>,
    _options: Vec<u8>,
    device: Device,
}

// SAFETY: its pointers lead only to what it owns, and the ABI lets any one thread at a time use a list.
unsafe impl Send for List {}

impl List {
    /// Makes a list of `all[commands]`, whose variants are prepared.
    pub(super) fn new(
        device: &Device,
        all: &[Command],
        commands: Range<usize>,
        options: &CommandOptions,
    ) -> Result<Self> {
        let own = &all[commands.clone()];
        let lowered = own.iter().map(Lowered::new).collect::<Result<Vec<_>>>()?;
        let (mut raw, mut parts) = (Vec::new(), Vec::new());
        for command in &lowered {
            let start = raw.len();
            command.append_to(&mut raw, options.progress)?;
            parts.push(start..raw.len());
        }
        let json = encode(&options.list)?;
        #[expect(clippy::arc_with_non_send_sync, reason = "a `Box` may not move while the backend points into it")]
        let header = Arc::new(CommandList { commands: raw.as_ptr(), count: raw.len(), options: Bytes::new(&json) });
        let (create, mut handle) = (device.table().create_commands.expect(REQUIRED), Raw::NULL);
        // SAFETY: the commands are checked, and the list keeps all that they point at.
        device.call(|device, error| unsafe { create(device, Arc::as_ptr(&header), &mut handle.0, error) })?;
        let progress = options.progress.zip(own.iter().find_map(Command::as_launch).map(|launch| launch.tag));
        let spans = vec![Span::default(); if options.list.timed { raw.len() } else { 0 }];
        Ok(Self {
            handle,
            commands,
            parts,
            progress,
            costs: vec![abi::Cost::default(); spans.len()],
            spans,
            lowered,
            raw,
            _header: header,
            _options: json,
            device: device.clone(),
        })
    }

    #[inline]
    pub(super) fn run(&mut self) -> Result<()> {
        let Some(run) = self.device.table().run else {
            self.submit()?;
            return self.wait(None).map(drop);
        };
        self.announce();
        // SAFETY: the list is live, and not in flight.
        self.device.call(|device, error| unsafe { run(device, self.handle.0, error) })
    }

    /// Only where the backend has `submit`. The list must be waited for before anything else is done with it.
    #[inline]
    pub(super) fn submit(&mut self) -> Result<()> {
        let submit = self.device.table().submit.expect(REQUIRED);
        self.announce();
        // SAFETY: the list is live, and not in flight.
        self.device.call(|device, error| unsafe { submit(device, self.handle.0, error) })
    }

    /// False if the list is still in flight.
    #[inline]
    pub(super) fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        let wait = self.device.table().wait.expect(REQUIRED);
        let nanoseconds = timeout.and_then(|timeout| timeout.as_nanos().try_into().ok()).unwrap_or(FOREVER);
        loop {
            let mut finished = true;
            self.device.call_even_if_lost(|device, error| {
                // SAFETY: the list is live, and in flight.
                let status = unsafe { wait(device, self.handle.0, nanoseconds, error) };
                finished = status != Status::NOT_READY;
                if finished { status } else { Status::OK }
            })?;
            if finished || nanoseconds != FOREVER {
                return Ok(finished);
            }
        }
    }

    /// The variant that the launch at `index` of the command buffer runs.
    pub(super) fn variant(&self, index: usize) -> &Arc<Specialised> {
        self.lowered[index - self.commands.start].variant.as_ref().expect("only launches are asked about")
    }

    /// Gives the launch at `index` new arguments, which its variant admits. False if the backend cannot.
    pub(super) fn update(&mut self, index: usize, launch: &Launch) -> Result<bool> {
        let Some(update) = self.device.table().update_arguments else { return Ok(false) };
        let own = index - self.commands.start;
        let (next, position) = (Lowered::bare(Command::Launch(launch.clone())), self.parts[own].start);
        let (arguments, count) = (next.arguments().as_ptr(), next.arguments().len());
        // SAFETY: the list is live and not in flight, and keeps the new arguments if the backend takes them.
        let update = |device, error| unsafe { update(device, self.handle.0, position, arguments, count, error) };
        match self.device.call(update) {
            Err(cause) if cause.kind() == ErrorKind::Unsupported => return Ok(false),
            outcome => outcome?,
        }
        self.lowered[own].take_arguments(next);
        // SAFETY: the position is inside the array. No reference to it is made, as the backend may point into it.
        unsafe { (*self.raw.as_mut_ptr().add(position)).launch.arguments = arguments };
        Ok(true)
    }

    /// When each command of the last run ran, if the backend could tell.
    pub(super) fn spans(&mut self) -> Result<impl Iterator<Item = Option<Span>>> {
        let timed = self.read_spans()?;
        let all = &self.spans;
        Ok(self.parts.iter().map(move |part| {
            let spans = &all[part.clone()];
            let measured = timed && spans.iter().all(|span| span.start_ns <= span.end_ns);
            measured.then(|| Span { start_ns: spans[0].start_ns, end_ns: spans[spans.len() - 1].end_ns })
        }))
    }

    /// False if the backend has no clock.
    fn read_spans(&mut self) -> Result<bool> {
        let Some(read) = self.device.table().read_spans else { return Ok(false) };
        let (out, count) = (self.spans.as_mut_ptr(), self.spans.len());
        // SAFETY: the list is timed and has run, and there is a span for each of its commands.
        match self.device.call(|device, error| unsafe { read(device, self.handle.0, out, count, error) }) {
            Err(cause) if cause.kind() == ErrorKind::Unsupported => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    #[inline]
    fn announce(&self) {
        if let Some((cell, tag)) = self.progress {
            cell.store(tag, Ordering::Relaxed);
        }
    }
}

impl Drop for List {
    fn drop(&mut self) {
        // SAFETY: the list is live, and its command buffer has waited for it.
        unsafe { self.device.table().destroy_commands.expect(REQUIRED)(self.device.raw(), self.handle.0) }
    }
}
