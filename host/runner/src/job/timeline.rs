//! Records a job's events, as far as its options ask for them.

use std::collections::HashMap;
use std::ops::Range;

use kernmux_abi as abi;

use super::clock;
use crate::plan::Plan;
use crate::report::{Event, EventKind, Events};
use crate::{Level, Options};

/// A row of the timeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Track {
    Host,
    Iterations(usize),
    Runs(usize),
    Worker(u32),
}

/// What the host does with buffers between iterations.
#[derive(Clone, Copy)]
pub(super) enum Chore {
    Refill,
    Check,
}

/// Every method does nothing unless events were asked for. Times are the host's.
pub(super) struct Timeline {
    recording: bool,
    fine: bool,
    span: Option<Range<u64>>,
    epoch: u64,
    /// Its names start with one for each run, then one for each buffer's move, then one for each [`Chore`].
    events: Events,
    runs: u32,
    buffers: u32,
    tracks: HashMap<Track, u32>,
    iteration_name: u32,
}

impl Timeline {
    pub fn new(plan: &Plan, options: &Options) -> Self {
        let mut timeline = Self {
            recording: options.record_events,
            fine: options.record_events && options.level == Level::Event,
            span: options.marker_span.clone(),
            epoch: clock::now(),
            events: Events::default(),
            runs: plan.runs.len() as u32,
            buffers: plan.buffers.len() as u32,
            tracks: HashMap::new(),
            iteration_name: 0,
        };
        if timeline.recording {
            let moves = plan.buffers.iter().map(|buffer| format!("move {}", buffer.name));
            timeline.events.names.extend(plan.runs.iter().map(|run| run.name.clone()).chain(moves));
            timeline.events.names.extend(["refill", "read and check"].map(String::from));
            timeline.name_iterations("iteration");
        }
        timeline
    }

    pub fn is_recording(&self) -> bool {
        self.recording
    }

    pub fn has_span(&self) -> bool {
        self.span.is_some()
    }

    /// The events so far. Later ones go on using the same names and rows.
    pub fn take(&mut self) -> Events {
        let Events { list, names, tracks, dropped } = &mut self.events;
        Events {
            list: std::mem::take(list),
            names: names.clone(),
            tracks: tracks.clone(),
            dropped: std::mem::take(dropped),
        }
    }

    /// What to call the iterations that follow.
    pub fn name_iterations(&mut self, name: &str) {
        if self.recording {
            self.iteration_name = self.name(name.to_owned());
        }
    }

    /// A compilation that has just ended.
    pub fn compiled(&mut self, what: &str, start: u64) {
        if self.fine {
            let name = self.name(what.to_owned());
            let event = self.event(EventKind::Compile, name, Track::Host, start..clock::now());
            self.add(event);
        }
    }

    /// A transfer outside the iterations.
    pub fn transferred(&mut self, verb: &str, buffer: &str, bytes: u64, span: Range<u64>) {
        if self.fine {
            let name = self.name(format!("{verb} {buffer}"));
            let event = self.event(EventKind::Transfer, name, Track::Host, span);
            self.add(Event { amount: Some(bytes), ..event });
        }
    }

    /// A chore that has just ended, unless it touched no bytes.
    pub fn host_worked(&mut self, chore: Chore, bytes: u64, start: u64) {
        if self.fine && bytes > 0 {
            let name = self.runs + self.buffers + chore as u32;
            let event = self.event(EventKind::Transfer, name, Track::Host, start..clock::now());
            self.add(Event { amount: Some(bytes), ..event });
        }
    }

    /// A buffer's move to the device of `run`.
    pub fn moved(&mut self, buffer: usize, run: usize, bytes: u64, span: Range<u64>, markers: Option<Range<u64>>) {
        if self.fine {
            let event = self.event(EventKind::Transfer, self.runs + buffer as u32, Track::Host, span);
            let markers = markers.map(|markers| markers.start..markers.start);
            self.add(Event { run: Some(run as u32), amount: Some(bytes), markers, ..event });
        }
    }

    pub fn iteration(&mut self, instance: usize, span: Range<u64>, markers: Option<Range<u64>>) {
        if self.recording {
            let event = self.event(EventKind::Iteration, self.iteration_name, Track::Iterations(instance), span);
            self.add(Event { markers, ..event });
        }
    }

    pub fn layer(&mut self, run: usize, instance: usize, span: Range<u64>, markers: Option<Range<u64>>) {
        if self.recording {
            let event = self.event(EventKind::Layer, run as u32, Track::Runs(instance), span);
            self.add(Event { run: Some(run as u32), markers, ..event });
        }
    }

    /// A worker's block of the work-groups of `run`.
    pub fn block(&mut self, run: usize, block: &abi::Event, span: Range<u64>, markers: Option<Range<u64>>) {
        let event = self.event(EventKind::Backend, run as u32, Track::Worker(block.worker), span);
        let groups = Some(block.first_group..block.first_group + block.groups);
        self.add(Event { run: Some(run as u32), amount: Some(block.groups), groups, markers, ..event });
    }

    /// Events that a backend had no room for.
    pub fn lost(&mut self, count: u64) {
        self.events.dropped += count;
    }

    fn name(&mut self, name: String) -> u32 {
        self.events.names.push(name);
        self.events.names.len() as u32 - 1
    }

    fn event(&mut self, kind: EventKind, name: u32, track: Track, span: Range<u64>) -> Event {
        let track = *self.tracks.entry(track).or_insert_with(|| {
            self.events.tracks.push(match track {
                Track::Host => "host".to_owned(),
                Track::Iterations(0) => "iterations".to_owned(),
                Track::Runs(0) => "runs".to_owned(),
                Track::Iterations(instance) => format!("iterations of instance {instance}"),
                Track::Runs(instance) => format!("runs of instance {instance}"),
                Track::Worker(worker) => format!("worker {worker}"),
            });
            self.events.tracks.len() as u32 - 1
        });
        let (start_ns, duration_ns) = (span.start.saturating_sub(self.epoch), span.end.saturating_sub(span.start));
        Event { kind, name, track, start_ns, duration_ns, run: None, amount: None, groups: None, markers: None }
    }

    fn add(&mut self, event: Event) {
        // Work that passes no marker belongs to the span that holds its position.
        let touches =
            |span: &Range<u64>, own: &Range<u64>| own.start < span.end && span.start < own.end.max(own.start + 1);
        if self.span.as_ref().is_none_or(|span| event.markers.as_ref().is_some_and(|own| touches(span, own))) {
            self.events.add(event);
        }
    }
}
