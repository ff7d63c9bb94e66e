//! Timelines in Chrome's trace format, which Perfetto opens.

use std::io::{self, Write};

use kernmux_runner::report::{Event, EventKind, Events};
use serde::Serialize;
use serde_json::json;

/// A row of a timeline: events of one track that nest or follow each other, but never partly overlap.
pub(crate) struct Lane<'a> {
    pub track: &'a str,
    pub events: Vec<&'a Event>,
}

/// Lays the events out in lanes. A track gets further lanes where its events cross, since viewers drop such events.
pub(crate) fn lanes(events: &Events) -> Vec<Lane<'_>> {
    let mut sorted: Vec<&Event> = events.list.iter().collect();
    sorted.sort_by_key(|event| (event.track, event.start_ns, std::cmp::Reverse(event.duration_ns)));
    let mut all = Vec::new();
    for track in sorted.chunk_by(|left, right| left.track == right.track) {
        let first_lane = all.len();
        // For each of the track's lanes, the ends of the events that are open.
        let mut open: Vec<Vec<u64>> = Vec::new();
        for &event in track {
            let end = event.start_ns + event.duration_ns;
            let fitting = open.iter_mut().position(|ends| {
                while ends.pop_if(|&mut open_end| open_end <= event.start_ns).is_some() {}
                ends.last().is_none_or(|&enclosing| end <= enclosing)
            });
            let lane = fitting.unwrap_or_else(|| {
                all.push(Lane { track: &events.tracks[event.track as usize], events: Vec::new() });
                open.push(Vec::new());
                open.len() - 1
            });
            open[lane].push(end);
            all[first_lane + lane].events.push(event);
        }
    }
    all
}

/// Writes the trace file of one or more timelines, each shown as a process with its title.
pub fn write_chrome_json(timelines: &[(&str, &Events)], out: &mut dyn Write) -> io::Result<()> {
    let dropped: u64 = timelines.iter().map(|(_, events)| events.dropped).sum();
    write!(out, r#"{{"displayTimeUnit":"ns","otherData":{{"dropped_events":{dropped}}},"traceEvents":["#)?;
    let mut list = List { out, separator: "\n" };
    let mut tids = 1000..;
    for (pid, (title, events)) in (1..).zip(timelines) {
        list.append(&json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": title}}))?;
        for (lane, tid) in lanes(events).into_iter().zip(&mut tids) {
            let name = json!({"name": lane.track});
            list.append(&json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": name}))?;
            for event in lane.events {
                list.append(&Slice::new(event, &events.names[event.name as usize], pid, tid))?;
            }
        }
    }
    list.out.write_all(b"\n]}\n")
}

/// The entries of a JSON list, one a line.
struct List<'a> {
    out: &'a mut dyn Write,
    separator: &'static str,
}

impl List<'_> {
    fn append(&mut self, entry: &impl Serialize) -> io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut self.out, entry)?)
    }
}

#[derive(Serialize)]
struct Slice<'a> {
    ph: &'static str,
    name: &'a str,
    cat: String,
    pid: u32,
    tid: u32,
    ts: f64,
    dur: f64,
    args: serde_json::Map<String, serde_json::Value>,
}

impl<'a> Slice<'a> {
    fn new(event: &Event, name: &'a str, pid: u32, tid: u32) -> Self {
        let unit = if event.kind == EventKind::Transfer { "bytes" } else { "work_groups" };
        let markers = event.markers.iter().flat_map(|span| [("markers_from", span.start), ("markers_to", span.end)]);
        let args = event.amount.map(|amount| (unit, amount)).into_iter().chain(markers);
        let args = args.map(|(key, value)| (key.into(), value.into())).collect();
        let [ts, dur] = [event.start_ns, event.duration_ns].map(|ns| ns as f64 / 1e3);
        Self { ph: "X", name, cat: event.kind.to_string(), pid, tid, ts, dur, args }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossing_events_get_lanes_of_their_own_and_nested_ones_do_not() {
        let mut events = Events::default();
        (events.names, events.tracks, events.dropped) = (vec!["a\"b".into()], vec!["queue".into()], 3);
        for times in [(0, 1000), (0, 400), (400, 600), (900, 500), (1000, 1)] {
            let event = events.list.push_mut(Event::default());
            (event.start_ns, event.duration_ns) = times;
        }
        assert_eq!(lanes(&events).iter().map(|lane| lane.events.len()).collect::<Vec<_>>(), [4, 1]);

        let mut file = Vec::new();
        write_chrome_json(&[("job", &events)], &mut file).unwrap();
        let trace: serde_json::Value = serde_json::from_slice(&file).unwrap();
        assert_eq!(trace["otherData"]["dropped_events"], 3);
        assert_eq!((&trace["traceEvents"][4]["ts"], &trace["traceEvents"][4]["name"]), (&json!(0.4), &json!("a\"b")));
    }
}
