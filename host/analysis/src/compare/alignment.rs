//! Whether two builds did the same work, by their marker counts.

use std::collections::HashMap;
use std::fmt;

use kernmux_runner::report::{MarkerSite, Markers};
use serde::Serialize;
use serde_json::{Value, json};

/// The first marker that A and B pass a different number of times.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The run's position, or `None` if the two have different numbers of runs and so only their sums compare.
    pub run: Option<usize>,
    /// The function that holds the marker.
    pub function: String,
    /// `prolog`, `epilog` or `loop`.
    pub kind: String,
    /// Its source line.
    pub line: u32,
    /// Its count in A.
    pub a_count: u64,
    /// Its count in B.
    pub b_count: u64,
    /// The entry of an override file that takes the marker out of the count.
    #[serde(rename = "override")]
    override_entry: Value,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { run, function, kind, line, a_count, b_count, override_entry } = self;
        let run = run.map(|run| format!(", in run {run}")).unwrap_or_default();
        writeln!(
            f,
            "The work first differs at the {kind} of `{function}` on line {line}{run}: A counts {a_count} and B {b_count}."
        )?;
        write!(f, "If that is expected, add {override_entry} to the list in a -foverride-marker-count-file.")
    }
}

/// `None` if the two are aligned.
pub fn first_divergence(a: &Markers, b: &Markers) -> Option<Divergence> {
    if a.runs.len() != b.runs.len() {
        return differing_site(None, &a.sites, &b.sites);
    }
    a.runs.iter().zip(&b.runs).enumerate().find_map(|(run, (a, b))| differing_site(Some(run), a, b))
}

fn differing_site(run: Option<usize>, a: &[MarkerSite], b: &[MarkerSite]) -> Option<Divergence> {
    let (a, b) = (keyed(a), keyed(b));
    let counts = [&a, &b].map(|sites| sites.iter().map(|(key, site)| (*key, site.count)).collect::<HashMap<_, _>>());
    a.iter().chain(&b).find_map(|(key, site)| {
        let [a_count, b_count] = [0, 1].map(|side| counts[side].get(key).copied().unwrap_or(0));
        let MarkerSite { function, kind, line, .. } = (a_count != b_count).then(|| (*site).clone())?;
        let override_entry = json!({"name": function, if kind == "loop" { "loop" } else { "function" }: "never"});
        Some(Divergence { run, function, kind, line, a_count, b_count, override_entry })
    })
}

/// A site's function, its kind and its rank among those. A line would not do, since B's source may be an edit of A's.
type Key<'a> = (&'a str, &'a str, usize);

fn keyed(sites: &[MarkerSite]) -> Vec<(Key<'_>, &MarkerSite)> {
    let mut ranks = HashMap::new();
    let mut rank = |function, kind| *ranks.entry((function, kind)).and_modify(|rank| *rank += 1).or_insert(0);
    sites.iter().map(|site| ((&*site.function, &*site.kind, rank(&site.function, &site.kind)), site)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each run is a list of loops, as lines and counts.
    fn markers(runs: &[&[(u32, u64)]]) -> Markers {
        let site = |&(line, count)| {
            let mut site = MarkerSite::default();
            (site.function, site.kind, site.line, site.count) = ("f".into(), "loop".into(), line, count);
            site
        };
        let mut markers = Markers::default();
        markers.runs.extend(runs.iter().map(|run| run.iter().map(site).collect()));
        markers
    }

    #[test]
    fn moved_lines_still_align() {
        assert_eq!(first_divergence(&markers(&[&[(3, 10), (5, 7)]]), &markers(&[&[(4, 10), (9, 7)]])), None);
    }

    #[test]
    fn work_moved_between_runs_is_named_with_its_override() {
        let (a, b) = (markers(&[&[(3, 1)], &[(3, 10)], &[(3, 20)]]), markers(&[&[(3, 1)], &[(3, 20)], &[(3, 10)]]));
        let found = first_divergence(&a, &b).unwrap();
        assert_eq!((found.run, found.line, found.a_count, found.b_count), (Some(1), 3, 10, 20));
        assert_eq!(found.override_entry, json!({"name": "f", "loop": "never"}));
    }

    #[test]
    fn a_site_that_only_b_has_differs() {
        let found = first_divergence(&markers(&[&[(3, 10)]]), &markers(&[&[(3, 10), (8, 2)]])).unwrap();
        assert_eq!((found.line, found.a_count, found.b_count), (8, 0, 2));
    }
}
