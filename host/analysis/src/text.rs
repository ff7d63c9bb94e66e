//! Figures and tables as people read them. The terminal and the HTML page show the same tables.

use std::collections::BTreeSet;
use std::fmt;

use kernmux_runner::report::{ExecutionReport, Layer, Markers, Report, Status};

use crate::statistics::Estimate;

/// A time in three digits and the unit that suits it.
pub(crate) fn duration(ns: u64) -> String {
    let (value, unit) = match ns as f64 {
        ..999.5 => return format!("{ns} ns"),
        ns @ ..999.5e3 => (ns / 1e3, "us"),
        ns @ ..999.5e6 => (ns / 1e6, "ms"),
        ns => (ns / 1e9, "s"),
    };
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}

/// A ratio, with fewer decimals the larger it is.
pub(crate) fn ratio(ratio: f64) -> String {
    match ratio {
        ..9.9995 => format!("{ratio:.3}"),
        ..1e4 => format!("{ratio:.1}"),
        _ => format!("{ratio:.0e}"),
    }
}

/// A figure, or a dash for one that was not measured.
pub(crate) fn or_dash(figure: Option<impl ToString>) -> String {
    figure.map_or("-".into(), |figure| figure.to_string())
}

/// The headings of [`estimate_cells`], after those of the two times.
pub(crate) const RATIO_HEADINGS: [&str; 3] = [">ratio", ">interval", "verdict"];

/// A's time, B's time, the ratio, its interval and the verdict.
pub(crate) fn estimate_cells(estimate: Option<&Estimate>) -> [String; 5] {
    let Some(Estimate { verdict, ratio: middle, interval, a_ns, b_ns }) = estimate else {
        return ["-"; 5].map(String::from);
    };
    [duration(*a_ns), duration(*b_ns), ratio(*middle), interval.map(ratio).join(" to "), verdict.to_string()]
}

/// Rows of text under headings. `Display` aligns the columns.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Vec<String>>,
    /// For each row, the times that a page draws as bars.
    pub(crate) bars: Vec<Vec<u64>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    pub heading: &'static str,
    pub numeric: bool,
}

impl Table {
    /// An empty table. A heading that starts with `>` marks a column of figures.
    pub fn new(headings: impl IntoIterator<Item = &'static str>) -> Self {
        let column =
            |text: &'static str| Column { heading: text.trim_start_matches('>'), numeric: text.starts_with('>') };
        Self { columns: headings.into_iter().map(column).collect(), rows: Vec::new(), bars: Vec::new() }
    }

    /// Adds a row.
    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
        self.bars.push(Vec::new());
    }

    /// Gives the last row its bars.
    pub(crate) fn weigh(&mut self, times: impl IntoIterator<Item = u64>) {
        if let Some(bars) = self.bars.last_mut() {
            bars.extend(times);
        }
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings: Vec<String> = self.columns.iter().map(|column| column.heading.into()).collect();
        let lines = || std::iter::once(&headings).chain(&self.rows);
        let width = |index| lines().filter_map(|row| row.get(index)).map(|cell: &String| cell.chars().count()).max();
        let widths: Vec<usize> = (0..self.columns.len()).filter_map(width).collect();
        for row in lines() {
            let cells = row.iter().zip(&self.columns).zip(&widths).map(|((cell, column), &width)| {
                if column.numeric { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
            });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// What follows `xrt-runner`'s verbose lines. Like them, it leaves out each execution with `"verbose": false`.
pub fn summary(report: &Report) -> String {
    let verbose = || report.all_executions().filter(|execution| execution.verbose);
    if verbose().next().is_none() {
        return String::new();
    }
    let mut text = format!("\n{}", executions(verbose()));
    for execution in verbose().filter(|execution| !execution.layers.is_empty()) {
        text += &format!("\nLayers of {}:\n{}", execution.name, layers(execution));
        text.extend(layer_sources(execution).map(|sources| sources + "\n"));
    }
    if let Some(counts) = &report.markers {
        text += &format!("\n{} markers in the first iteration:\n{}", counts.total, markers(counts));
    }
    let status = match report.validation.status {
        Status::Passed => "Validation passed",
        Status::Failed => "Validation FAILED",
        Status::None => "Ran, with nothing to validate,",
    };
    format!("{text}\n{status} on {}.\n", report.device)
}

/// The distribution of each execution's iterations.
pub(crate) fn executions<'a>(executions: impl IntoIterator<Item = &'a ExecutionReport>) -> Table {
    let mut table = Table::new(["execution", ">samples", ">min", ">median", ">mean", ">p99"]);
    for ExecutionReport { name, timing, .. } in executions {
        let times = [timing.min_ns, timing.median_ns, timing.mean_ns, timing.p99_ns].map(duration);
        table.push([name.clone(), timing.samples.to_string()].into_iter().chain(times));
    }
    table
}

/// The figures of each run.
pub(crate) fn layers(execution: &ExecutionReport) -> Table {
    let total: u64 = execution.layers.iter().filter_map(|layer| layer.median_ns).sum();
    let mut table = Table::new([">#", "layer", ">median", ">share", ">cycles", ">bytes in", ">bytes out"]);
    for layer in &execution.layers {
        let share = layer.median_ns.map(|ns| format!("{:.1}%", 100.0 * ns as f64 / total.max(1) as f64));
        let cells =
            [layer.index.to_string(), layer.name.clone(), or_dash(layer.median_ns.map(duration)), or_dash(share)];
        table.push(cells.into_iter().chain([layer.cycles, layer.data_inbound, layer.data_outbound].map(or_dash)));
        table.weigh(layer.median_ns);
    }
    table
}

/// Which clocks and counters gave the figures of [`layers`].
pub(crate) fn layer_sources(execution: &ExecutionReport) -> Option<String> {
    let sentence = |figure: &str, source: fn(&Layer) -> Option<&str>| {
        let sources: BTreeSet<_> = execution.layers.iter().filter_map(source).collect();
        (!sources.is_empty()).then(|| format!("{figure}: {}.", Vec::from_iter(sources).join("; ")))
    };
    let sentences =
        [sentence("Times", |layer| layer.clock.as_deref()), sentence("Cycles", |layer| layer.cycle_counter.as_deref())];
    sentences.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
}

/// The count of each marker.
fn markers(markers: &Markers) -> Table {
    let mut table = Table::new(["function", "marker", ">line", ">count"]);
    for site in &markers.sites {
        table.push([site.function.clone(), site.kind.clone(), site.line.to_string(), site.count.to_string()]);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_keep_three_digits() {
        let shown = [0, 999, 1000, 9_996, 123_456, 999_600, 61_000_000_000].map(duration);
        assert_eq!(shown, ["0 ns", "999 ns", "1.00 us", "10.0 us", "123 us", "1.00 ms", "61.0 s"]);
    }

    #[test]
    fn figures_align_right_and_names_left() {
        let mut table = Table::new(["name", ">n"]);
        table.push(["größe".into(), "100".into()]);
        assert_eq!(table.to_string(), "name     n\ngröße  100\n");
    }
}
