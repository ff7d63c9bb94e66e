//! One self-contained page for a run or a comparison.
//!
//! A page has no script and loads nothing. The templates escape every name and every line of source.

mod axis;
mod distribution;
mod source;
mod timeline;

use kernmux_runner::report::{Report, Status};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::baseline::Check;
use crate::compare::Comparison;
use crate::statistics::Verdict;
use crate::text::{self, Table};

/// The width of every chart, in its own units.
const WIDTH: f64 = 1000.0;

/// The page of a run.
pub fn run_page(title: &str, report: &Report, baseline: Option<&Check>) -> String {
    let (tone, status) = match report.validation.status {
        Status::Passed => ("good", "Validation passed."),
        Status::Failed => ("bad", "Validation failed."),
        Status::None => ("", "Nothing was validated."),
    };
    let body = html! {
        @if let Some(last) = report.all_executions().last() {
            p.headline {
                "One iteration takes " (text::duration(last.timing.median_ns))
                " on " (report.device) "."
            }
        }
        p.(tone) { (status) }
        @for failure in &report.validation.failures { pre { (failure) } }
        (table(&text::executions(report.all_executions())))
        @if let Some(check) = baseline {
            h2 { "Against the baseline" }
            @for row in check.regressions() { p.bad { "Regressed: " (prose(&row.subject())) } }
            (table(&check.table()))
        }
        @for execution in report.all_executions() {
            @if execution.timing.samples > 1 {
                h2 { "Iteration times of " q { (execution.name) } }
                (distribution::chart(&[("", &execution.timing.kept_ns)]))
            }
            @if !execution.layers.is_empty() {
                h2 { "Layers of " q { (execution.name) } }
                (table(&text::layers(execution)))
                @if let Some(sources) = text::layer_sources(execution) { p.note { (sources) } }
            }
        }
        @if !report.events.list.is_empty() {
            h2 { "Timeline of a typical iteration" }
            (timeline::typical_iterations(&[("", &report.events)]))
            h2 { "Timeline of the job" }
            (timeline::whole(&report.events))
        }
        (source::listing("", &report.sources, &[report.markers.as_ref()]))
    };
    page(title, &body)
}

/// The page of a comparison.
pub fn comparison_page(title: &str, comparison: &Comparison) -> String {
    let Comparison { a, b, .. } = comparison;
    let tone = match comparison.overall.verdict {
        Verdict::Faster => "good",
        Verdict::Slower => "bad",
        Verdict::Same | Verdict::Inconclusive => "",
    };
    let body = html! {
        p.headline.(tone) { (comparison.headline()) }
        p { @for finding in comparison.findings() { (prose(&finding)) " " } }
        @for difference in &comparison.differences { pre { (difference) } }
        (table(&comparison.side_table()))
        h2 { "Iteration times" }
        (distribution::chart(&[("A", &a.times_ns), ("B", &b.times_ns)]))
        @if !comparison.layers.is_empty() { h2 { "Layers" } (table(&comparison.layer_table())) }
        @if !a.timeline.list.is_empty() {
            h2 { "Timeline of a typical iteration" }
            (timeline::typical_iterations(&[("A", &a.timeline), ("B", &b.timeline)]))
        }
        @if !comparison.spans.is_empty() { h2 { "Spans of equal work" } (table(&comparison.span_table())) }
        @if a.sources == b.sources {
            (source::listing("", &a.sources, &[a.markers.as_ref(), b.markers.as_ref()]))
        } @else {
            (source::listing("A: ", &a.sources, &[a.markers.as_ref()]))
            (source::listing("B: ", &b.sources, &[b.markers.as_ref()]))
        }
    };
    page(title, &body)
}

fn page(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "kernmux: " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}

/// A sentence whose names are in backticks.
fn prose(sentence: &str) -> Markup {
    html! { @for (index, part) in sentence.split('`').enumerate() { @if index % 2 == 0 { (part) } @else { code { (part) } } } }
}

fn table(table: &Table) -> Markup {
    let longest = table.bars.iter().flatten().max().map(|&ns| ns.max(1) as f64);
    html! {
        table {
            tr {
                @for column in &table.columns { th.figure[column.numeric] { (column.heading) } }
                @if longest.is_some() { th.bars {} }
            }
            @for (row, bars) in table.rows.iter().zip(&table.bars) {
                tr {
                    @for (cell, column) in row.iter().zip(&table.columns) {
                        @let verdict = if column.heading == "verdict" { cell.as_str() } else { "" };
                        td.figure[column.numeric].good[verdict == "faster"].bad[verdict == "slower"] { (cell) }
                    }
                    @if let Some(longest) = longest {
                        td.bars {
                            @for (side, &ns) in bars.iter().enumerate() {
                                div class={ "side" (side) } style={ "width:" (short(100.0 * ns as f64 / longest)) "%" } {}
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A coordinate, short enough for a page with thousands.
fn short(coordinate: f64) -> String {
    format!("{coordinate:.1}")
}
