//! Ratios of times, with intervals, and the verdicts that follow from them.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

/// A difference must exceed this factor to be called one. Code and data placement alone move times by as much.
const SMALLEST_DIFFERENCE: f64 = 1.01;
/// Two builds whose whole interval is within this factor of each other are called the same.
const SAME_WITHIN: f64 = 1.025;

/// What a ratio says about B.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::exhaustive_enums, reason = "the report's format has these four")]
pub enum Verdict {
    /// B takes less time than A.
    Faster,
    /// B takes more time than A.
    Slower,
    /// Any difference is under 2.5%.
    Same,
    /// The measurements are too noisy to tell.
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Faster => "faster",
            Self::Slower => "slower",
            Self::Same => "same",
            Self::Inconclusive => "inconclusive",
        })
    }
}

/// Two times and how they compare.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// What the interval allows one to say.
    pub verdict: Verdict,
    /// B's time over A's.
    pub ratio: f64,
    /// The range in which the true ratio lies.
    pub interval: [f64; 2],
    /// A's median time.
    pub a_ns: u64,
    /// B's median time.
    pub b_ns: u64,
}

impl Estimate {
    /// The estimate whose interval reaches `margin` to each side of `log_ratio`, in natural logarithms.
    pub(crate) fn new(log_ratio: f64, margin: f64, times_ns: [u64; 2]) -> Self {
        Self::within(log_ratio.exp(), [(log_ratio - margin).exp(), (log_ratio + margin).exp()], times_ns)
    }

    /// The same, now that the ratio is known to be at least `least`.
    pub(crate) fn at_least(self, least: f64) -> Self {
        Self::within(self.ratio, [self.interval[0].max(least), self.interval[1]], [self.a_ns, self.b_ns])
    }

    fn within(ratio: f64, [low, high]: [f64; 2], [a_ns, b_ns]: [u64; 2]) -> Self {
        let verdict = if low > 1.0 / SAME_WITHIN && high < SAME_WITHIN {
            Verdict::Same
        } else if low > SMALLEST_DIFFERENCE {
            Verdict::Slower
        } else if high < 1.0 / SMALLEST_DIFFERENCE {
            Verdict::Faster
        } else {
            Verdict::Inconclusive
        };
        Self { verdict, ratio, interval: [low, high], a_ns, b_ns }
    }

    /// Whether B is slower by more than `percent`, even at the interval's low end.
    pub fn exceeds(&self, percent: f64) -> bool {
        self.interval[0] > 1.0 + percent / 100.0
    }

    /// Whether more measurements would tell little: the interval is within 1%, or small beside the difference.
    pub(crate) fn is_tight(&self) -> bool {
        let margin = (self.interval[1] / self.ratio).ln();
        margin < (self.ratio.ln().abs() / 5.0).max(0.01)
    }

    /// The time that B adds, by the ratio.
    pub(crate) fn added_ns(&self) -> f64 {
        self.a_ns as f64 * (self.ratio - 1.0)
    }
}

/// Gives an estimate that could not be made the keys of one, each `null`.
pub(crate) fn estimate_or_nulls<S: Serializer>(estimate: &Option<Estimate>, json: S) -> Result<S::Ok, S::Error> {
    match estimate {
        Some(estimate) => estimate.serialize(json),
        None => json.collect_map(["verdict", "ratio", "interval", "a_ns", "b_ns"].map(|key| (key, ()))),
    }
}

/// Interleaved times of A and B, in rounds.
///
/// The two times of a pair are taken back to back, so that their ratio is free of drift. The pairs of one round share
/// the placement of code and data, so only whole rounds are independent, and the interval comes from their spread.
#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    pairs: Vec<[u64; 2]>,
    round_start: usize,
    round_log_ratios: Vec<f64>,
    calm_pairs: Vec<[u64; 2]>,
}

impl Series {
    /// Adds A's time and B's to the current round.
    pub fn add(&mut self, pair: [u64; 2]) {
        self.pairs.push(pair.map(|ns| ns.max(1)));
    }

    /// Closes the current round. Other processes only ever add time, so the quicker half of its pairs decides it.
    /// Ranking them by the product of their times favours neither side.
    pub fn end_round(&mut self) {
        let round = &mut self.pairs[self.round_start..];
        round.sort_unstable_by_key(|&[a, b]| u128::from(a) * u128::from(b));
        let calm = &round[..round.len().div_ceil(2)];
        self.round_log_ratios.extend(median(calm.iter().map(|&[a, b]| (b as f64 / a as f64).ln())));
        self.calm_pairs.extend(calm);
        self.round_start = self.pairs.len();
    }

    /// Every time of side 0 (A) or 1 (B).
    pub fn times(&self, side: usize) -> impl Iterator<Item = u64> {
        self.pairs.iter().map(move |pair| pair[side])
    }

    /// The ratio with its 99% confidence interval. `None` before the second round has ended.
    pub fn estimate(&self) -> Option<Estimate> {
        let (log_ratio, margin) = trimmed_mean_with_margin(&self.round_log_ratios)?;
        let typical = |side: usize| median(self.calm_pairs.iter().map(|pair| pair[side] as f64)).map(|ns| ns as u64);
        Some(Estimate::new(log_ratio, margin, [typical(0)?, typical(1)?]))
    }
}

/// The middle value, or the mean of the middle two.
fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let last = sorted.len().checked_sub(1)?;
    Some(sorted[last / 2].midpoint(sorted[last.div_ceil(2)]))
}

/// The 20% trimmed mean and its 99% margin, after Tukey and McLaughlin: a disturbed round moves neither.
fn trimmed_mean_with_margin(values: &[f64]) -> Option<(f64, f64)> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let kept = &sorted[values.len() / 5..values.len() - values.len() / 5];
    let [least, .., greatest] = *kept else { return None };
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let winsorised: Vec<f64> = values.iter().map(|value| value.clamp(least, greatest)).collect();
    let centre = mean(&winsorised);
    let squares: f64 = winsorised.iter().map(|value| (value - centre).powi(2)).sum();
    let error = (squares / (kept.len() * (kept.len() - 1)) as f64).sqrt();
    Some((mean(kept), student_99(kept.len() - 1) * error))
}

/// The two-sided 99% point of Student's t distribution.
fn student_99(freedom: usize) -> f64 {
    const FIRST: [f64; 8] = [63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355];
    let inverse = 1.0 / freedom as f64;
    // Beyond the table, the Cornish-Fisher expansion is right to three digits.
    FIRST.get(freedom - 1).copied().unwrap_or(2.5758 + inverse * (4.9165 + inverse * (8.8348 + inverse * 12.144)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rounds with their own bias, drift common to both sides, jitter, and an interruption now and then.
    fn simulate(random: &mut fastrand::Rng, ratio: f64, rounds: usize) -> Estimate {
        let mut series = Series::default();
        for _ in 0..rounds {
            let biases = [1.0, ratio].map(|scale| scale * (1.0 + 0.04 * (random.f64() - random.f64())));
            for _ in 0..8 {
                let drift = 1e6 * (1.0 + random.f64());
                series.add(biases.map(|bias| {
                    let interruption = if random.f64() < 0.08 { 3.0 } else { 1.0 };
                    (drift * bias * interruption * (1.0 + 0.05 * random.f64())) as u64
                }));
            }
            series.end_round();
        }
        series.estimate().unwrap()
    }

    fn tally(ratio: f64, test: impl Fn(Estimate) -> bool) -> usize {
        let mut random = fastrand::Rng::with_seed(7);
        (0..1000).filter(|_| test(simulate(&mut random, ratio, 12))).count()
    }

    #[test]
    fn the_interval_holds_the_true_ratio() {
        let held = tally(1.3, |estimate| (estimate.interval[0]..estimate.interval[1]).contains(&1.3));
        assert!(held >= 980, "{held} of 1000");
    }

    #[test]
    fn twins_have_no_winner_and_a_tenth_is_seen() {
        assert!(tally(1.0, |estimate| matches!(estimate.verdict, Verdict::Faster | Verdict::Slower)) <= 5);
        assert!(tally(1.1, |estimate| estimate.verdict == Verdict::Slower) >= 970);
        assert!(tally(1.0 / 1.1, |estimate| estimate.verdict == Verdict::Faster) >= 970);
    }

    #[test]
    fn verdicts_follow_the_interval() {
        let verdict = |ratio: f64, margin| Estimate::new(ratio.ln(), margin, [1, 1]).verdict;
        assert_eq!(verdict(1.015, 0.002), Verdict::Same);
        assert_eq!(verdict(1.0, 0.05), Verdict::Inconclusive);
        assert_eq!(verdict(1.5, 0.5), Verdict::Inconclusive);
        assert_eq!(verdict(1.04, 0.02), Verdict::Slower);
    }

    #[test]
    fn an_absent_estimate_has_the_same_keys() {
        let json = |estimate| estimate_or_nulls(&estimate, serde_json::value::Serializer).unwrap();
        let mut nulled = json(Some(Estimate::new(0.0, 0.1, [1, 1])));
        nulled.as_object_mut().unwrap().values_mut().for_each(|value| *value = serde_json::Value::Null);
        assert_eq!(json(None), nulled);
    }

    #[test]
    fn one_round_gives_no_interval() {
        let mut series = Series::default();
        series.add([1, 2]);
        series.end_round();
        assert_eq!(series.estimate(), None);
    }

    #[test]
    fn the_expansion_matches_published_t_values() {
        for (freedom, published) in [(9, 3.250), (15, 2.947), (30, 2.750), (120, 2.617)] {
            assert!((student_99(freedom) - published).abs() < 0.003, "{freedom}");
        }
    }
}
