//! Times A and B in turn, round after round, until the answer is clear.

use std::time::{Duration, Instant};

use kernmux_runner::internal::MarkerUse;
use kernmux_runner::{Job, Level, Result};

use super::Pair;
use crate::statistics::{Estimate, Series, Verdict};

/// Fewer rounds give no useful interval, so these run whatever the deadline.
const LEAST_ROUNDS: usize = 3;
/// With fewer than this, one disturbed round can hide even a tenfold difference.
const LEAST_ROUNDS_IF_UNDECIDED: usize = 7;
/// A tight interval from fewer rounds may be luck.
const TRUSTED_ROUNDS: usize = 10;
const SHORTEST_ROUND: Duration = Duration::from_millis(50);
const LONGEST_ROUND: Duration = Duration::from_millis(400);
/// Between those two lengths, a round ends once it has this many turns of each side.
const TURNS_PER_ROUND: u64 = 12;
/// A side keeps the device for about this long, so that short iterations find their data in the cache.
const TURN: Duration = Duration::from_millis(2);
const MOST_ITERATIONS_PER_TURN: u128 = 501;
/// A figure under this share of the total does not hold up the end.
const NEGLIGIBLE_SHARE: f64 = 0.05;

#[derive(Clone, Copy)]
pub struct Budget {
    /// Time is up `seconds` after this.
    pub start: Instant,
    pub seconds: f64,
    pub least_iterations: u64,
}

/// One series for each of the times that `probe` reads from one iteration of a side's job.
pub fn measure(
    pair: &Pair,
    level: Level,
    budget: Budget,
    probe: impl Fn(usize, &mut Job) -> Result<Vec<Option<u64>>>,
) -> Result<Vec<Series>> {
    let probe = |side, job: &mut Job| pair.about(side, probe(side, job));
    let (mut series, mut iterations) = (Vec::new(), 0);
    for rounds in 1.. {
        // New jobs in every round, and in alternating order, so that neither side keeps a lucky place in memory.
        let order = [rounds % 2, 1 - rounds % 2];
        let mut jobs = Vec::new();
        for side in order {
            jobs.push((side, pair.prepare(side, level, MarkerUse::Off)?));
        }
        iterations += round(&mut jobs, &probe, &mut series)?;
        let time_is_up = budget.start.elapsed().as_secs_f64() >= budget.seconds;
        if iterations >= budget.least_iterations && is_finished(&series, rounds, time_is_up) {
            break;
        }
    }
    Ok(series)
}

/// Returns how many iterations of each side it timed.
fn round(
    jobs: &mut [(usize, Job)],
    probe: &impl Fn(usize, &mut Job) -> Result<Vec<Option<u64>>>,
    series: &mut Vec<Series>,
) -> Result<u64> {
    let per_turn = warm_up(jobs, probe)?;
    let (start, mut turns_taken) = (Instant::now(), 0);
    let length = |turns_taken| if turns_taken < TURNS_PER_ROUND { LONGEST_ROUND } else { SHORTEST_ROUND };
    while turns_taken == 0 || start.elapsed() < length(turns_taken) {
        let mut turns = [Vec::new(), Vec::new()];
        for (side, job) in jobs.iter_mut() {
            turns[*side] = medians(&(0..per_turn).map(|_| probe(*side, job)).collect::<Result<Vec<_>>>()?);
        }
        series.resize_with(turns[0].len(), Series::default);
        for (series, (a, b)) in series.iter_mut().zip(turns[0].iter().zip(&turns[1])) {
            if let (Some(a), Some(b)) = (*a, *b) {
                series.add([a, b]);
            }
        }
        turns_taken += 1;
    }
    series.iter_mut().for_each(Series::end_round);
    Ok(turns_taken * per_turn)
}

/// Touches every page, and returns how many iterations fill a turn. Both sides do as many, so their data stays alike.
fn warm_up<T>(jobs: &mut [(usize, Job)], probe: &impl Fn(usize, &mut Job) -> Result<T>) -> Result<u64> {
    let mut both = || {
        let start = Instant::now();
        jobs.iter_mut().try_for_each(|(side, job)| probe(*side, job).map(drop)).map(|()| start.elapsed())
    };
    let first = both()?;
    let pair_time = if first < SHORTEST_ROUND { both()? } else { first };
    Ok((2 * TURN.as_nanos() / pair_time.as_nanos().max(1)).clamp(1, MOST_ITERATIONS_PER_TURN) as u64)
}

/// The lower median of each figure, so that one disturbed iteration of two leaves no mark.
fn medians(iterations: &[Vec<Option<u64>>]) -> Vec<Option<u64>> {
    let of = |index: usize| {
        let mut times: Vec<u64> = iterations.iter().filter_map(|times| times[index]).collect();
        times.sort_unstable();
        times.get(times.len().saturating_sub(1) / 2).copied()
    };
    (0..iterations[0].len()).map(of).collect()
}

fn is_finished(series: &[Series], rounds: usize, time_is_up: bool) -> bool {
    let estimates: Vec<_> = series.iter().filter_map(Series::estimate).collect();
    let size = |estimate: &Estimate| estimate.a_ns.max(estimate.b_ns) as f64;
    let negligible = NEGLIGIBLE_SHARE * estimates.iter().map(size).sum::<f64>();
    let mut weighty = estimates.iter().filter(|estimate| size(estimate) >= negligible);
    let decided = weighty.clone().all(|estimate| estimate.verdict != Verdict::Inconclusive);
    match rounds {
        ..LEAST_ROUNDS => false,
        // The device measures none of these figures.
        _ if estimates.is_empty() => true,
        _ if time_is_up => decided || rounds >= LEAST_ROUNDS_IF_UNDECIDED,
        _ => rounds >= TRUSTED_ROUNDS && decided && weighty.all(Estimate::is_tight),
    }
}
