//! The text of the program at the stages that a request asks for.

use std::collections::BTreeMap;

/// Collects snapshots.
pub struct Snapshots<'a> {
    wanted: &'a [String],
    taken: BTreeMap<String, String>,
}

impl<'a> Snapshots<'a> {
    pub fn new(wanted: &'a [String]) -> Snapshots<'a> {
        Snapshots { wanted, taken: BTreeMap::new() }
    }

    fn wants(&self, stage: &str) -> bool {
        self.wanted.iter().any(|wanted| wanted == stage)
    }

    /// Keeps `text()` if `stage` is wanted. A stage that is reached again adds to its text.
    pub fn take(&mut self, stage: &str, text: impl FnOnce() -> String) {
        if self.wants(stage) {
            self.taken.entry(stage.to_owned()).or_default().push_str(&text());
        }
    }

    /// By stage.
    pub fn finish(self) -> BTreeMap<String, String> {
        self.taken
    }
}
