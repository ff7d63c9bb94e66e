//! Checks a report against an earlier one.
//!
//! The two come from different processes, so unlike a comparison they cannot be paired. The noise is judged from the
//! spread inside each, and a caller should measure again before it believes a regression: see [`Baseline::confirm`].

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;

use kernmux_runner::internal::load_report;
use kernmux_runner::report::DeviceName;
use kernmux_runner::{Error, Report, Result};
use serde_json::Value;

use crate::statistics::Estimate;
use crate::text::{RATIO_HEADINGS, Table, duration, estimate_cells};

/// A clock's own jitter, which matters for the shortest runs.
const JITTER_NS: f64 = 30.0;
/// The most that chance is taken to put between a baseline's median and the quickest sample of a later run.
const GREATEST_DRIFT: f64 = 3.0;
/// How often a job runs again to confirm a regression.
const REPEATS: usize = 2;

/// The times in an earlier report.
#[derive(Clone, Debug)]
pub struct Baseline {
    name: String,
    device: Option<DeviceName>,
    figures: Vec<Figure>,
}

/// The time of an execution, or of one of its layers.
#[derive(Clone, Debug)]
struct Figure {
    execution: Name,
    layer: Option<Name>,
    /// Its execution is in validate mode.
    validates: bool,
    median_ns: u64,
    min_ns: f64,
    /// How far a repeat could move the median, as a fraction of it, to judge by the samples' spread.
    spread: f64,
    /// How much further, since they are few or short.
    doubt: f64,
}

/// A name, and how many earlier siblings have it too. Unlike a position, it survives the insertion of another layer.
type Name = (String, usize);

impl Baseline {
    /// Reads a report that `kernmux run --report` wrote.
    pub fn load(path: &Path) -> Result<Self> {
        let baseline = Self::new(path.display().to_string(), &load_report(path)?);
        if baseline.figures.is_empty() {
            return Err(Error::input("it has no `timing`; a baseline is the report of one job").about(&baseline.name));
        }
        Ok(baseline)
    }

    /// Reads the report of a script, as a baseline for each job that has times in it, by id.
    pub fn load_jobs(path: &Path) -> Result<BTreeMap<String, Self>> {
        let (report, name) = (load_report(path)?, path.display().to_string());
        let jobs = report["jobs"].as_object().into_iter().flatten();
        let mut jobs: BTreeMap<_, _> = jobs.map(|(id, job)| (id.clone(), Self::new(name.clone(), job))).collect();
        jobs.retain(|_, baseline| !baseline.figures.is_empty());
        if jobs.is_empty() {
            return Err(
                Error::input("it has no `jobs` with times; a script's baseline is a script's report").about(name)
            );
        }
        Ok(jobs)
    }

    fn new(name: String, report: &Value) -> Self {
        Self { name, device: serde_json::from_value(report["device"].clone()).ok(), figures: figures(report) }
    }

    /// Whether it holds times of layers, which a new report then needs too.
    pub fn has_layers(&self) -> bool {
        self.figures.iter().any(|figure| figure.layer.is_some())
    }

    /// Compares every time that both have. `limit` is the slowdown allowed, in percent.
    pub fn check(&self, report: &Report, limit: f64) -> Result<Check> {
        self.check_json(&serde_json::to_value(report).expect("a report is JSON"), limit)
    }

    /// As [`check`](Self::check), but a regression counts only if it repeats, since another process may have disturbed
    /// the run. `rerun` prepares the job afresh and runs it.
    pub fn confirm(&self, report: &Report, limit: f64, mut rerun: impl FnMut() -> Result<Report>) -> Result<Check> {
        let mut check = self.check(report, limit)?;
        for _ in 0..REPEATS {
            if check.regressions().next().is_some() {
                check.keep_best(self.check(&rerun()?, limit)?);
            }
        }
        Ok(check)
    }

    fn check_json(&self, report: &Value, limit: f64) -> Result<Check> {
        let new = Self::new(String::new(), report);
        let mut check = Check { max_regression: limit, rows: Vec::new(), warnings: Vec::new() };
        if let (Some(old), Some(new)) = (&self.device, &new.device)
            && old != new
        {
            check.warnings.push(format!("{} was measured on {old}", self.name));
        }
        let old: HashMap<_, _> = self.figures.iter().map(|old| ((&old.execution, &old.layer), old)).collect();
        // A validation is mostly one cold iteration, so its time counts only where nothing else was timed.
        let only_validations = new.figures.iter().all(|figure| figure.validates);
        for figure in new.figures.iter().filter(|figure| only_validations || !figure.validates) {
            match old.get(&(&figure.execution, &figure.layer)) {
                Some(old) => check.rows.push(Row::new(old, figure, limit)),
                None if figure.layer.is_some() && !self.has_layers() => {}
                None => {
                    check.warnings.push(format!("{} lacks {}", self.name, Row::new(figure, figure, limit).subject()))
                }
            }
        }
        if check.rows.is_empty() {
            return Err(Error::input("none of its executions has the name of one that ran").about(&self.name));
        }
        Ok(check)
    }
}

fn figures(report: &Value) -> Vec<Figure> {
    let executions = report["executions"].as_array().map_or(std::slice::from_ref(report), Vec::as_slice);
    let mut figures = Vec::new();
    for (name, execution) in named(executions) {
        let (timing, validates) = (&execution["timing"], execution["mode"] == "validate");
        let layers = named(execution["layers"].as_array().map_or(&[], Vec::as_slice))
            .map(|(name, layer)| (Some(name), &layer["median_ns"], layer.get("timing").unwrap_or(timing)));
        for (layer, median, timing) in [(None, &timing["median_ns"], timing)].into_iter().chain(layers) {
            if let Some(median_ns) = number(median).filter(|&ns| ns >= 1.0) {
                let samples = number(&timing["samples"]).unwrap_or(1.0).max(1.0);
                figures.push(Figure {
                    execution: name.clone(),
                    layer,
                    validates,
                    median_ns: median_ns as u64,
                    min_ns: number(&timing["min_ns"]).unwrap_or(0.0).min(median_ns),
                    spread: spread(timing, samples),
                    doubt: 1.0 / samples.powi(2) + JITTER_NS / median_ns,
                });
            }
        }
    }
    figures
}

/// A number, quoted or not.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number: &f64| number.is_finite())
}

fn named(entries: &[Value]) -> impl Iterator<Item = (Name, &Value)> {
    let mut seen = HashMap::new();
    entries.iter().map(move |entry| {
        let name = entry["name"].as_str().unwrap_or_default();
        ((name.to_owned(), *seen.entry(name).and_modify(|count| *count += 1).or_insert(0)), entry)
    })
}

/// Half the interquartile range, which more samples do not shrink since a repeat would drift by about as much; plus
/// the median's own error.
fn spread(timing: &Value, samples: f64) -> f64 {
    let quartiles = number(&timing["p25_ns"]).zip(number(&timing["p75_ns"]));
    let half_range = quartiles.map_or(0.0, |(low, high)| ((high - low) / (high + low).max(1.0)).clamp(0.0, 1.0));
    half_range * (1.0 + 4.0 / samples.sqrt())
}

/// A report's times beside the baseline's. `Display` gives the table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// The slowdown allowed, in percent.
    pub max_regression: f64,
    /// Each time that both have.
    pub rows: Vec<Row>,
    /// What makes the comparison doubtful or incomplete.
    pub warnings: Vec<String>,
}

/// One time in both reports. A is the baseline. `Display` gives the change in words.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The execution's name.
    pub execution: String,
    /// The layer's name, or `None` for the whole iteration.
    pub layer: Option<String>,
    /// The two times.
    pub estimate: Estimate,
    /// Whether it is slower than allowed, beyond the noise.
    pub regressed: bool,
}

impl Row {
    fn new(old: &Figure, new: &Figure, limit: f64) -> Self {
        let log_ratio = (new.median_ns as f64 / old.median_ns as f64).ln();
        let noise = (old.spread + old.doubt).hypot(new.spread + new.doubt).min(5.0);
        // One slow sample among a few makes the spread huge, and yet explains no rise of the quickest.
        let least = new.min_ns / old.median_ns as f64 / GREATEST_DRIFT / old.doubt.hypot(new.doubt).exp();
        let estimate = Estimate::new(log_ratio, noise, [old.median_ns, new.median_ns]).at_least(least);
        let shown =
            |(name, earlier): &Name| if *earlier == 0 { name.clone() } else { format!("{name} ({})", earlier + 1) };
        let (execution, layer) = (shown(&new.execution), new.layer.as_ref().map(shown));
        Self { execution, layer, estimate, regressed: estimate.exceeds(limit) }
    }

    /// The layer and its execution, in words.
    pub(crate) fn subject(&self) -> String {
        let layer = self.layer.as_ref().map(|layer| format!("layer `{layer}` of ")).unwrap_or_default();
        format!("{layer}execution `{}`", self.execution)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Estimate { a_ns, b_ns, ratio, .. } = self.estimate;
        let (verb, percent) = (if self.regressed { "regressed" } else { "changed" }, 100.0 * (ratio - 1.0));
        write!(f, "{} {verb} by {percent:.1}%, from {} to {}", self.subject(), duration(a_ns), duration(b_ns))
    }
}

impl Check {
    /// The rows that regressed.
    pub fn regressions(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.regressed)
    }

    /// The rows that are over the limit, but by less than the noise.
    pub fn inconclusive(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.regressed && row.estimate.ratio > 1.0 + self.max_regression / 100.0)
    }

    /// Clears each regression that a repeat of the same job does not show, and keeps the lesser of two that it does.
    fn keep_best(&mut self, repeat: Self) {
        for (row, again) in self.rows.iter_mut().zip(repeat.rows) {
            if row.regressed && (!again.regressed || again.estimate.ratio < row.estimate.ratio) {
                *row = again;
            }
        }
    }

    /// Every row.
    pub(crate) fn table(&self) -> Table {
        let mut table = Table::new(["execution", "layer", ">baseline", ">now"].into_iter().chain(RATIO_HEADINGS));
        for row in &self.rows {
            let names = [row.execution.clone(), row.layer.clone().unwrap_or("(all)".into())];
            table.push(names.into_iter().chain(estimate_cells(Some(&row.estimate))));
        }
        table
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn report(samples: u64, spread: f64, layers: &[(&str, f64)]) -> Value {
        let timing = |ns: f64| json!({"samples": samples, "median_ns": ns, "p25_ns": ns * (1.0 - spread), "p75_ns": ns * (1.0 + spread)});
        let total = timing(layers.iter().map(|(_, ns)| ns).sum());
        let layers = layers.iter().map(|(name, ns)| json!({"name": name, "median_ns": ns, "timing": timing(*ns)}));
        json!({"executions": [{"name": "timed", "timing": total, "layers": layers.collect::<Value>()}]})
    }

    fn check(old: &Value, new: &Value) -> Check {
        Baseline::new("old.json".into(), old).check_json(new, 5.0).unwrap()
    }

    fn regressed(check: &Check) -> Vec<String> {
        check.regressions().map(Row::subject).collect()
    }

    #[test]
    fn the_slow_layer_is_named_though_another_was_inserted() {
        let old = report(100, 0.01, &[("conv", 9e6), ("conv", 1e5)]);
        let check = check(&old, &report(100, 0.01, &[("pad", 1e3), ("conv", 9e6), ("conv", 1.2e5)]));
        assert_eq!(regressed(&check), ["layer `conv (2)` of execution `timed`"]);
        assert_eq!(check.warnings, ["old.json lacks layer `pad` of execution `timed`"]);
    }

    #[test]
    fn a_difference_within_the_noise_passes() {
        for (samples, spread) in [(100, 0.15), (1, 0.0)] {
            let [old, new] = [1e6, 1.2e6].map(|ns| report(samples, spread, &[("conv", ns)]));
            assert_eq!(regressed(&check(&old, &new)), [""; 0]);
        }
    }

    #[test]
    fn an_outlier_hides_no_regression_of_every_sample() {
        let of = |[min, median, max]: [f64; 3]| {
            let timing = json!({"samples": 3, "min_ns": min, "p25_ns": min, "median_ns": median, "p75_ns": max});
            json!({"executions": [{"name": "timed", "timing": timing}]})
        };
        let old = of([1e5, 1e5, 5e6]);
        let slow = check(&old, &of([1e6, 1e6, 9e6]));
        assert_eq!((regressed(&slow).len(), slow.rows[0].estimate.verdict), (1, crate::statistics::Verdict::Slower));
        for disturbed in [[1e5, 4e6, 5e6], [2e5, 2e5, 2e5]] {
            let check = check(&old, &of(disturbed));
            assert_eq!((check.regressions().count(), check.inconclusive().count()), (0, 1));
        }
        assert_eq!(check(&old, &old).inconclusive().count(), 0);
    }

    #[test]
    fn a_validation_is_judged_only_if_it_is_alone() {
        let execution =
            |mode: &str, ns: &str| json!({"name": mode, "mode": mode, "timing": {"samples": 99, "median_ns": ns}});
        let alone = |ns| json!({"executions": [execution("validate", ns)]});
        let beside = |ns| json!({"executions": [execution("validate", ns), execution("latency", "1e6")]});
        assert_eq!(regressed(&check(&alone("1e6"), &alone("2e6"))), ["execution `validate`"]);
        assert_eq!(regressed(&check(&beside("1e6"), &beside("2e6"))), [""; 0]);
    }

    #[test]
    fn a_regression_must_repeat() {
        let [old, slow] = [1e6, 2e6].map(|ns| report(100, 0.01, &[("conv", ns)]));
        let mut first = check(&old, &slow);
        first.keep_best(check(&old, &slow));
        assert_eq!(regressed(&first).len(), 2);
        first.keep_best(check(&old, &old));
        assert_eq!(regressed(&first).len(), 0);
    }
}
