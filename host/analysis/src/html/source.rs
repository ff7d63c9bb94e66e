//! Source code, with each marker's count beside its line.

use std::collections::{BTreeMap, HashMap};

use kernmux_runner::report::Markers;
use maud::{Markup, html};

/// For each line, the counts of each kind of marker in each build.
type Notes<'a> = HashMap<usize, BTreeMap<&'a str, Vec<u64>>>;

/// Every file, under a heading that starts with `prefix`, with the counts of one build or of A and B.
pub fn listing(prefix: &str, sources: &[(String, String)], builds: &[Option<&Markers>]) -> Markup {
    html! {
        @for (name, text) in sources {
            @let notes = notes(text, sources.len() == 1, builds);
            h2 { (prefix) (name) }
            table.source {
                @for (number, line) in (1..).zip(text.lines()) {
                    @let kinds = notes.get(&number);
                    @let differs = kinds.is_some_and(|kinds| kinds.values().any(|counts| !all_equal(counts)));
                    tr.marked[kinds.is_some()].differs[differs] {
                        td.figure.note { (number) }
                        td.counts { @for (kind, counts) in kinds.into_iter().flatten() { div { (kind) " " (shown(counts)) } } }
                        td.code { (line) }
                    }
                }
            }
        }
    }
}

/// A site does not name its file. Among several, it belongs to one that mentions its function by that line.
fn notes<'a>(text: &str, only_file: bool, builds: &[Option<&'a Markers>]) -> Notes<'a> {
    let mut first_mentions = HashMap::new();
    for (number, line) in (1..).zip(text.lines()) {
        for word in line.split(|c: char| !c.is_alphanumeric() && c != '_') {
            first_mentions.entry(word).or_insert(number);
        }
    }
    let mut notes = Notes::new();
    for (build, markers) in builds.iter().enumerate() {
        for site in markers.iter().flat_map(|markers| &markers.sites) {
            if only_file || first_mentions.get(&*site.function).is_some_and(|&number| number <= site.line) {
                let kinds = notes.entry(site.line as usize).or_default();
                kinds.entry(&site.kind).or_insert_with(|| vec![0; builds.len()])[build] += site.count;
            }
        }
    }
    notes
}

fn all_equal(counts: &[u64]) -> bool {
    counts.iter().all(|&count| count == counts[0])
}

fn shown(counts: &[u64]) -> String {
    match counts {
        [a, b] if a != b => format!("A {a}, B {b}"),
        _ => counts[0].to_string(),
    }
}
