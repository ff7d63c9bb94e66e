//! Marker counts.

use serde::Serialize;

/// How often each marker was passed in the first iteration, summed over work-items.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Markers {
    /// The sum over all sites.
    pub total: u64,
    /// Each site, summed over the runs, in the order first met.
    pub sites: Vec<MarkerSite>,
    /// The sites of each run, in recipe order. Not in the JSON.
    #[serde(skip)]
    pub runs: Vec<Vec<MarkerSite>>,
}

/// One marker and its count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MarkerSite {
    /// The function that holds it.
    pub function: String,
    /// `prolog`, `epilog` or `loop`.
    pub kind: String,
    /// Its source line.
    pub line: u32,
    /// How often it was passed.
    pub count: u64,
}

impl Markers {
    /// Sums the sites of each run.
    pub(crate) fn from_runs(runs: Vec<Vec<MarkerSite>>) -> Self {
        let mut sites = Vec::<MarkerSite>::new();
        let mut positions = std::collections::HashMap::new();
        for site in runs.iter().flatten() {
            let position = *positions.entry((&site.function, &site.kind, site.line)).or_insert_with(|| {
                sites.push(MarkerSite { count: 0, ..site.clone() });
                sites.len() - 1
            });
            sites[position].count += site.count;
        }
        Self { total: sites.iter().map(|site| site.count).sum(), sites, runs }
    }
}
