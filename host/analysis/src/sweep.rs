//! Ranks variants of a job: every combination of some local sizes and macro values.
//!
//! Each variant is compared with one reference build. So only two are in memory at once, drift over a long sweep
//! cancels out, and the caller can give each comparison a process of its own.

#![expect(clippy::exhaustive_structs, reason = "internal")]

use std::fmt;

use kernmux_runner::report::REPORT_VERSION;
use kernmux_runner::{Error, Options, Result};
use serde::{Deserialize, Serialize};

use crate::compare::Comparison;
use crate::statistics::{Estimate, estimate_or_nulls};
use crate::text::{Table, estimate_cells};

/// The most variants in one sweep.
const MOST_VARIANTS: usize = 4096;

/// One way to build and launch the job. The default is the recipe as written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Variant {
    /// The local size, in place of the recipe's.
    pub local: Option<Vec<u64>>,
    /// Macros, as `NAME=VALUE`.
    pub defines: Vec<String>,
}

impl Variant {
    /// Every combination of a local size, if there are any, and one value for each macro.
    pub fn combinations(locals: &[Vec<u64>], macros: &[(&str, Vec<&str>)]) -> Result<Vec<Self>> {
        let count = macros.iter().fold(locals.len().max(1), |count, (_, values)| count.saturating_mul(values.len()));
        if count > MOST_VARIANTS {
            return Err(Error::input(format!("the sweep has {count} variants; the limit is {MOST_VARIANTS}")));
        }
        let mut all: Vec<Self> =
            locals.iter().map(|local| Self { local: Some(local.clone()), defines: vec![] }).collect();
        if all.is_empty() {
            all.push(Self::default());
        }
        for (name, values) in macros {
            let with = |base: &Self, value| Self {
                local: base.local.clone(),
                defines: [&base.defines[..], &[format!("{name}={value}")]].concat(),
            };
            all = all.iter().flat_map(|base| values.iter().map(move |value| with(base, value))).collect();
        }
        Ok(all)
    }

    /// `base`, changed to build this variant.
    pub fn options(&self, base: &Options) -> Options {
        let mut options = base.clone();
        options.overrides.local_size = self.local.clone();
        for define in &self.defines {
            options.compile_options += &format!(" '-D{}'", define.replace('\'', r"'\''"));
        }
        options
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = |local: &Vec<u64>| local.iter().map(u64::to_string).collect::<Vec<_>>().join("x");
        let local = self.local.iter().map(|local| format!("local {}", sizes(local)));
        let words: Vec<String> = local.chain(self.defines.iter().map(|define| format!("-D{define}"))).collect();
        f.write_str(&if words.is_empty() { "the recipe as written".into() } else { words.join(" ") })
    }
}

/// How a variant (B) compares with the reference (A).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Score {
    /// The two times.
    pub estimate: Estimate,
    /// Whether the variant computes what the reference does.
    pub outputs_match: bool,
}

impl From<Comparison> for Score {
    fn from(comparison: Comparison) -> Self {
        Self { estimate: comparison.overall, outputs_match: comparison.outputs_match }
    }
}

/// One variant's result.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    /// Which variant.
    #[serde(flatten)]
    pub variant: Variant,
    /// From 1. Variants whose intervals overlap that of the first of their rank share it. `None` for one that failed
    /// or whose outputs differ.
    pub rank: Option<usize>,
    /// Its time beside the reference's, if it ran.
    #[serde(flatten, serialize_with = "estimate_or_nulls")]
    pub estimate: Option<Estimate>,
    /// Whether it computes what the reference does, if it ran.
    pub outputs_match: Option<bool>,
    /// Why it did not.
    pub error: Option<Error>,
}

/// The result of a sweep. It serialises to the JSON report, and `Display` gives the table.
#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    /// The version of this format.
    pub report_version: u32,
    /// The build that every ratio refers to.
    pub reference: Variant,
    /// The variants, fastest first, and then those with no rank.
    pub variants: Vec<Entry>,
}

impl Ranking {
    /// Scores each of `variants`. `try_once` tells whether one runs at all, and `score` compares its second argument
    /// with its first.
    ///
    /// The reference is the recipe as written. That may not build, if the sweep supplies a macro that it needs; the
    /// first variant that runs then stands in for it.
    pub fn measure(
        variants: impl IntoIterator<Item = Variant>,
        try_once: impl Fn(&Variant) -> Result<()>,
        score: impl Fn(&Variant, &Variant) -> Result<Score>,
    ) -> Self {
        let mut reference = try_once(&Variant::default()).is_ok().then(Variant::default);
        let mut results = Vec::new();
        for variant in variants {
            let result = match &reference {
                Some(reference) => score(reference, &variant),
                None => try_once(&variant).and_then(|()| score(reference.insert(variant.clone()), &variant)),
            };
            if let Err(error) = &result {
                log::warn!("{variant} failed: {error}");
            }
            results.push((variant, result));
        }
        Self::new(reference.unwrap_or_default(), results)
    }

    fn new(reference: Variant, results: impl IntoIterator<Item = (Variant, Result<Score>)>) -> Self {
        let entry = |(variant, result): (_, Result<Score>)| {
            let (estimate, outputs_match) =
                result.as_ref().ok().map(|score| (score.estimate, score.outputs_match)).unzip();
            Entry { variant, rank: None, estimate, outputs_match, error: result.err() }
        };
        let mut variants: Vec<Entry> = results.into_iter().map(entry).collect();
        let sound = |entry: &Entry| entry.estimate.filter(|_| entry.outputs_match == Some(true));
        let ratio = |entry: &Entry| sound(entry).map_or(f64::INFINITY, |estimate| estimate.ratio);
        variants.sort_by(|left, right| ratio(left).total_cmp(&ratio(right)));
        let (mut rank, mut leader_high) = (0, 0.0);
        for (position, entry) in variants.iter_mut().enumerate() {
            let Some(Estimate { interval: [low, high], .. }) = sound(entry) else { break };
            if low > leader_high {
                (rank, leader_high) = (position + 1, high);
            }
            entry.rank = Some(rank);
        }
        Self { report_version: REPORT_VERSION, reference, variants }
    }
}

impl fmt::Display for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new([">rank", "variant", ">median", ">ratio", ">interval", "verdict"]);
        for Entry { variant, rank, estimate, outputs_match, .. } in &self.variants {
            let [_, time, ratio, interval, verdict] = estimate_cells(estimate.as_ref());
            let verdict = match outputs_match {
                None => "failed".into(),
                Some(false) => "outputs differ".into(),
                Some(true) => verdict,
            };
            table.push([crate::text::or_dash(*rank), variant.to_string(), time, ratio, interval, verdict]);
        }
        write!(f, "Times relative to {}:\n{table}", self.reference)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_combination_is_made_once() {
        let all =
            Variant::combinations(&[vec![8, 8], vec![16, 4]], &[("T", vec!["1", "2"]), ("U", vec!["a b"])]).unwrap();
        let names: Vec<String> = all.iter().map(Variant::to_string).collect();
        assert_eq!((names.len(), &*names[1]), (4, "local 8x8 -DT=2 -DU=a b"));
        assert_eq!(all[0].options(&Options::default()).compile_options, " '-DT=1' '-DU=a b'");
        assert!(Variant::combinations(&[], &vec![("T", vec!["1", "2"]); 80]).is_err());
    }

    #[test]
    fn the_first_variant_that_runs_stands_in_for_a_recipe_that_does_not() {
        let variants = Variant::combinations(&[], &[("T", vec!["bad", "1", "2"])]).unwrap();
        let try_once = |variant: &Variant| if *variant == variants[1] { Ok(()) } else { Err(Error::input("no")) };
        let score =
            |_: &Variant, _: &Variant| Ok(Score { estimate: Estimate::new(0.0, 0.02, [1, 1]), outputs_match: true });
        let ranking = Ranking::measure(variants.clone(), try_once, score);
        assert_eq!(ranking.reference, variants[1]);
        assert_eq!(ranking.variants.iter().map(|entry| entry.rank).collect::<Vec<_>>(), [Some(1), Some(1), None]);
    }

    #[test]
    fn ties_share_a_rank_and_wrong_variants_get_none() {
        let score =
            |ratio: f64, outputs_match| Ok(Score { estimate: Estimate::new(ratio.ln(), 0.02, [1, 1]), outputs_match });
        let results =
            [Err(Error::input("no")), score(1.0, true), score(0.1, false), score(0.51, true), score(0.5, true)];
        let ranking = Ranking::new(Variant::default(), results.map(|result| (Variant::default(), result)));
        let ranks: Vec<_> = ranking.variants.iter().map(|entry| entry.rank).collect();
        assert_eq!(ranks, [Some(1), Some(1), Some(3), None, None]);
    }
}
