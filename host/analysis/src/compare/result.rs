//! What a comparison found.

use std::fmt;

use kernmux_runner::Job;
use kernmux_runner::internal::RunLabel;
use kernmux_runner::report::{DeviceName, Events, Failure, Markers, REPORT_VERSION};
use serde::Serialize;

use super::{Build, Divergence};
use crate::statistics::{Estimate, Verdict, estimate_or_nulls};
use crate::text::{RATIO_HEADINGS, Table, duration, estimate_cells, or_dash};

/// The result of [`compare`](super::compare). It serialises to the JSON report, and `Display` gives the text for people.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The version of this format.
    pub report_version: u32,
    /// The time of one whole iteration.
    #[serde(flatten)]
    pub overall: Estimate,
    /// Whether B's outputs are A's, within the profile's tolerances.
    pub outputs_match: bool,
    /// The buffers in which they are not.
    pub differences: Vec<Failure>,
    /// Whether both did the same work. `None` if one has no markers.
    pub markers_aligned: Option<bool>,
    /// Where the work first differs.
    pub divergence: Option<Divergence>,
    /// The runs that both have.
    pub layers: Vec<LayerComparison>,
    /// The position in A of the layer that explains most of the difference, if any layer clearly differs.
    pub main_layer: Option<usize>,
    /// Equal stretches of work, where the markers align and the devices report their work-groups.
    pub spans: Vec<SpanComparison>,
    /// Build A.
    pub a: Side,
    /// Build B.
    pub b: Side,
}

/// One run in both builds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LayerComparison {
    /// Its position in A.
    pub index: usize,
    /// Its name in A.
    pub name: String,
    /// The marker counts at which it begins and ends, if the builds align.
    pub marker_span: Option<[u64; 2]>,
    /// Its times, unless a device cannot measure them.
    #[serde(flatten, serialize_with = "estimate_or_nulls")]
    pub estimate: Option<Estimate>,
}

/// One stretch of work in both builds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SpanComparison {
    /// The marker counts at which it begins and ends.
    pub marker_span: [u64; 2],
    /// Its times, summed over the device's workers.
    #[serde(flatten)]
    pub estimate: Estimate,
}

/// What is known of one build.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Side {
    /// Its device.
    pub device: DeviceName,
    /// The compile options added to its recipe's.
    pub options: String,
    /// Its counts.
    pub markers: Option<Markers>,
    /// Its runs.
    #[serde(skip)]
    pub(crate) runs: Vec<RunLabel>,
    /// The time of an iteration in each of its turns.
    #[serde(skip)]
    pub(crate) times_ns: Vec<u64>,
    /// A few iterations, if [`Settings::timelines`](super::Settings::timelines) asked for them. Not in the JSON.
    #[serde(skip)]
    pub timeline: Events,
    /// The name and text of each source file.
    #[serde(skip)]
    pub(crate) sources: Vec<(String, String)>,
}

impl Side {
    pub(super) fn new(build: &Build, job: &Job) -> Self {
        Self {
            device: job.device_name(),
            options: build.options.compile_options.trim().into(),
            markers: None,
            runs: job.labels().into(),
            times_ns: Vec::new(),
            timeline: Events::default(),
            sources: job.sources(),
        }
    }
}

impl Comparison {
    pub(super) fn new(
        overall: Estimate,
        differences: Vec<Failure>,
        divergence: Option<Divergence>,
        layers: Vec<LayerComparison>,
        spans: Vec<SpanComparison>,
        [a, b]: [Side; 2],
    ) -> Self {
        Self {
            report_version: REPORT_VERSION,
            overall,
            outputs_match: differences.is_empty(),
            differences,
            markers_aligned: a.markers.as_ref().map(|_| divergence.is_none()),
            divergence,
            main_layer: main_layer(&overall, &layers),
            layers,
            spans,
            a,
            b,
        }
    }

    /// The verdict, as a sentence.
    pub(crate) fn headline(&self) -> String {
        let Estimate { verdict, ratio, interval: [low, high], .. } = self.overall;
        let claim = match verdict {
            Verdict::Faster => "B is faster",
            Verdict::Slower => "B is slower",
            Verdict::Same => "A and B are the same speed",
            Verdict::Inconclusive => "Inconclusive",
        };
        let [ratio, low, high] = [ratio, low, high].map(crate::text::ratio);
        format!("{claim}: B takes {ratio}x the time of A (99% interval {low} to {high}).")
    }

    /// The other findings, as sentences.
    pub(crate) fn findings(&self) -> Vec<String> {
        let main = self.layers.iter().find(|layer| Some(layer.index) == self.main_layer && self.layers.len() > 1);
        let main = main.map(|layer| format!("Most of the difference is in layer {}, `{}`.", layer.index, layer.name));
        let outputs = if self.outputs_match { "The outputs match." } else { "The outputs differ." };
        let work = match (&self.divergence, &self.a.markers) {
            (Some(divergence), _) => divergence.to_string(),
            (None, Some(markers)) => format!("Both do the same work: {} markers, site for site.", markers.total),
            (None, None) => "The work was not counted.".into(),
        };
        main.into_iter().chain([outputs.into(), work]).collect()
    }

    /// The two builds.
    pub(crate) fn side_table(&self) -> Table {
        let mut table = Table::new(["build", ">median", "device", "options"]);
        for (title, side, ns) in [("A", &self.a, self.overall.a_ns), ("B", &self.b, self.overall.b_ns)] {
            table.push([title.into(), duration(ns), side.device.to_string(), side.options.clone()]);
        }
        table
    }

    /// The layers.
    pub(crate) fn layer_table(&self) -> Table {
        let mut table = Table::new([">#", "layer", ">markers", ">A", ">B"].into_iter().chain(RATIO_HEADINGS));
        for layer in &self.layers {
            let names = [layer.index.to_string(), layer.name.clone(), or_dash(layer.marker_span.map(span_text))];
            table.push(names.into_iter().chain(estimate_cells(layer.estimate.as_ref())));
            table.weigh(layer.estimate.iter().flat_map(|estimate| [estimate.a_ns, estimate.b_ns]));
        }
        table
    }

    /// The spans.
    pub(crate) fn span_table(&self) -> Table {
        let headings = [">marker span", "layers", ">A's workers", ">B's workers"];
        let mut table = Table::new(headings.into_iter().chain(RATIO_HEADINGS));
        for span in &self.spans {
            let names = [span_text(span.marker_span), self.layers_in(span.marker_span)];
            table.push(names.into_iter().chain(estimate_cells(Some(&span.estimate))));
            table.weigh([span.estimate.a_ns, span.estimate.b_ns]);
        }
        table
    }

    /// The first and the last layer that have work between two counts.
    fn layers_in(&self, [from, to]: [u64; 2]) -> String {
        let inside =
            |layer: &&LayerComparison| layer.marker_span.is_some_and(|[start, end]| start.max(from) < end.min(to));
        let mut names = self.layers.iter().filter(inside).map(|layer| layer.name.as_str());
        or_dash(names.next().map(|first| names.next_back().map_or(first.into(), |last| format!("{first} to {last}"))))
    }
}

fn span_text([from, to]: [u64; 2]) -> String {
    format!("{from}:{to}")
}

/// Of the layers that clearly differ, and not against the overall verdict, the one that moves the most time.
fn main_layer(overall: &Estimate, layers: &[LayerComparison]) -> Option<usize> {
    let differs = |verdict| matches!(verdict, Verdict::Faster | Verdict::Slower);
    let candidates = layers.iter().filter_map(|layer| Some((layer.index, layer.estimate?)));
    candidates
        .filter(|(_, layer)| differs(layer.verdict) && (layer.verdict == overall.verdict || !differs(overall.verdict)))
        .max_by(|(_, left), (_, right)| left.added_ns().abs().total_cmp(&right.added_ns().abs()))
        .map(|(index, _)| index)
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}\n", self.headline(), self.findings().join("\n"))?;
        write!(f, "{}", self.side_table())?;
        if self.layers.len() > 1 {
            write!(f, "\n{}", self.layer_table())?;
        }
        if !self.spans.is_empty() {
            write!(f, "\n{}", self.span_table())?;
        }
        Ok(())
    }
}
