//! Timelines, drawn with at most one box for each point of width.

use std::collections::BTreeMap;
use std::ops::Range;

use kernmux_runner::report::{Event, EventKind, Events};
use maud::{Markup, html};

use super::axis::axis;
use super::{WIDTH, short};
use crate::text::duration;
use crate::trace::lanes;

const LEFT: f64 = 170.0;
const ROW: f64 = 20.0;
const CHARACTER: f64 = 7.0;
const COLOURS: u32 = 6;

struct Row<'a> {
    label: String,
    events: Vec<&'a Event>,
    names: &'a [String],
    origin_ns: u64,
}

/// Everything that was recorded.
pub fn whole(events: &Events) -> Markup {
    let span = extent(events);
    html! {
        (chart(&rows("", events, &span), span.end - span.start))
        @if events.dropped > 0 { p.note { (events.dropped) " later events did not fit in memory." } }
    }
}

/// The iteration of median length from each named timeline, on one axis.
pub fn typical_iterations(timelines: &[(&str, &Events)]) -> Markup {
    let (mut all, mut length_ns) = (Vec::new(), 0);
    for (name, events) in timelines {
        let mut iterations: Vec<&Event> =
            events.list.iter().filter(|event| event.kind == EventKind::Iteration).collect();
        iterations.sort_by_key(|event| event.duration_ns);
        let span =
            iterations.get(iterations.len() / 2).map_or_else(|| extent(events), |event| event.start_ns..end(event));
        length_ns = length_ns.max(span.end - span.start);
        all.extend(rows(name, events, &span));
    }
    chart(&all, length_ns)
}

fn end(event: &Event) -> u64 {
    event.start_ns + event.duration_ns
}

fn extent(events: &Events) -> Range<u64> {
    events.list.iter().map(|event| event.start_ns).min().unwrap_or(0)..events.list.iter().map(end).max().unwrap_or(0)
}

/// A row for each lane, with the events that start within `span`.
fn rows<'a>(name: &str, events: &'a Events, span: &Range<u64>) -> Vec<Row<'a>> {
    let mut rows = BTreeMap::new();
    for (index, lane) in lanes(events).into_iter().enumerate() {
        for event in lane.events.into_iter().filter(|event| span.contains(&event.start_ns)) {
            let row = rows.entry((rank(event.kind), lane.track.len(), lane.track, index)).or_insert_with(|| Row {
                label: format!("{name} {}", lane.track),
                events: Vec::new(),
                names: &events.names,
                origin_ns: span.start,
            });
            row.events.push(event);
        }
    }
    rows.into_values().collect()
}

/// The order of the rows, from the host's work down to the workers'.
fn rank(kind: EventKind) -> u8 {
    match kind {
        EventKind::Compile | EventKind::Transfer => 0,
        EventKind::Iteration => 1,
        EventKind::Layer => 2,
        _ => 3,
    }
}

fn chart(rows: &[Row], length_ns: u64) -> Markup {
    let height = rows.len() as f64 * ROW;
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (height + 24.0) } role="img" aria-label="Timeline" {
            @for (index, row) in rows.iter().enumerate() {
                @let y = index as f64 * ROW;
                text x="0" y=(y + 13.0) { (clipped(row.label.trim(), LEFT)) }
                @for (event, place) in boxes(row, length_ns) {
                    @let name = &row.names[event.name as usize];
                    @let colour = event.run.map_or("plain".into(), |run| format!("c{}", run % COLOURS));
                    rect class=(colour) x=(short(place.start)) y=(y) width=(short(place.end - place.start)) height=(ROW - 3.0) {
                        title { (event.kind) " " (name) ": " (duration(event.duration_ns)) }
                    }
                    @if place.end - place.start > 5.0 * CHARACTER {
                        text.inside x=(short(place.start + 3.0)) y=(y + 13.0) { (clipped(name, place.end - place.start)) }
                    }
                }
            }
            (axis(LEFT, height + 2.0, 0..length_ns))
        }
    }
}

/// Where each event lies, leaving out those that an earlier box already covers.
fn boxes<'a>(row: &Row<'a>, length_ns: u64) -> Vec<(&'a Event, Range<f64>)> {
    let x = |ns: u64| (LEFT + (ns - row.origin_ns) as f64 / length_ns.max(1) as f64 * (WIDTH - LEFT)).min(WIDTH);
    let mut covered = 0.0;
    let place = |&event: &&'a Event| {
        let (from, to) = (x(event.start_ns), x(end(event)));
        (to > covered).then(|| {
            covered = to.max(from + 1.0);
            (event, from..(covered - 0.5).max(from + 1.0))
        })
    };
    row.events.iter().filter_map(place).collect()
}

fn clipped(text: &str, width: f64) -> String {
    let room = (width / CHARACTER) as usize - 1;
    if text.chars().count() <= room { text.into() } else { text.chars().take(room - 1).chain(['…']).collect() }
}
