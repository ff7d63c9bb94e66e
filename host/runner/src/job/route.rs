//! Works out, ahead of any run, on which devices each buffer lives and when it must move between them.

use std::collections::BTreeSet;

/// What one run does with buffers.
pub(super) struct Access {
    /// `None` for a CPU function, which can reach any copy.
    pub site: Option<usize>,
    /// Each buffer, and whether the run may write it.
    pub buffers: Vec<(usize, bool)>,
}

/// A whole buffer copied between two sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Move {
    pub buffer: usize,
    pub from: usize,
    pub to: usize,
    /// The run whose result it carries.
    pub writer: usize,
}

/// The same moves serve every iteration, because what the host writes goes to every copy.
#[derive(Debug)]
pub(super) struct Route {
    /// For each buffer, the sites that have a copy. The first is up to date between iterations.
    pub sites: Vec<Vec<usize>>,
    /// For each run, the moves to make before it.
    pub moves: Vec<Vec<Move>>,
    /// For each run, the site of the copy that it uses of each of its buffers.
    pub used: Vec<Vec<usize>>,
}

impl Route {
    /// `homes` gives each buffer a site for the case that no kernel uses it.
    pub fn new(runs: &[Access], homes: &[usize]) -> Self {
        let mut sites = vec![BTreeSet::new(); homes.len()];
        for run in runs {
            for &(buffer, _) in &run.buffers {
                sites[buffer].extend(run.site);
            }
        }
        for (sites, &home) in sites.iter_mut().zip(homes).filter(|(sites, _)| sites.is_empty()) {
            sites.insert(home);
        }
        // A function always uses its buffer's lowest site, so that every iteration ends in the same state.
        let site_used = |run: &Access, buffer: usize| run.site.or(sites[buffer].first().copied());
        let used = |run: &Access| run.buffers.iter().filter_map(|&(buffer, _)| site_used(run, buffer)).collect();
        let used: Vec<Vec<usize>> = runs.iter().map(used).collect();

        let (mut current, mut writers) = (sites.clone(), vec![0; homes.len()]);
        let mut iteration = || -> Vec<Vec<Move>> {
            (0..runs.len()).map(|at| moves_for(at, &runs[at], &used[at], &mut current, &mut writers)).collect()
        };
        // The first finds every copy up to date. The second has the moves that all later ones need.
        iteration();
        let moves = iteration();
        let current_first = |(all, current): (&BTreeSet<_>, &BTreeSet<_>)| {
            current.iter().chain(all.difference(current)).copied().collect()
        };
        Self { sites: sites.iter().zip(&current).map(current_first).collect(), moves, used }
    }
}

/// `current` holds the sites at which each buffer is up to date, and `writers` the run that wrote it last.
fn moves_for(
    at: usize,
    run: &Access,
    used: &[usize],
    current: &mut [BTreeSet<usize>],
    writers: &mut [usize],
) -> Vec<Move> {
    let mut moves = Vec::new();
    for (&(buffer, writes), &to) in run.buffers.iter().zip(used) {
        let current = &mut current[buffer];
        if let Some(&from) = current.first().filter(|_| !current.contains(&to)) {
            moves.push(Move { buffer, from, to, writer: writers[buffer] });
        }
        if writes {
            current.clear();
            writers[buffer] = at;
        }
        current.insert(to);
    }
    moves
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_written_buffers_move() {
        let run = |site, buffers: &[_]| Access { site: Some(site), buffers: buffers.to_vec() };
        let route =
            Route::new(&[run(0, &[(0, false), (1, true)]), run(1, &[(0, false), (1, false), (2, true)])], &[0; 3]);
        assert_eq!(route.moves, [vec![], vec![Move { buffer: 1, from: 0, to: 1, writer: 0 }]]);
        assert_eq!(route.sites, [vec![0, 1], vec![0, 1], vec![1]]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_run_and_the_host_see_the_latest_version(
            graph in prop::collection::vec((prop::option::of(0..3usize), prop::collection::vec((0..4usize, any::<bool>()), 0..4)), 1..8)
        ) {
            let runs: Vec<_> = graph.into_iter().map(|(site, buffers)| Access { site, buffers }).collect();
            let route = Route::new(&runs, &[0; 4]);
            let (mut latest, mut copies) = ([0; 4], [[0; 3]; 4]);
            for _ in 0..3 {
                for (at, run) in runs.iter().enumerate() {
                    route.moves[at].iter().for_each(|step| copies[step.buffer][step.to] = copies[step.buffer][step.from]);
                    for (&(buffer, writes), &site) in run.buffers.iter().zip(&route.used[at]) {
                        prop_assert!(route.sites[buffer].contains(&site));
                        prop_assert_eq!(copies[buffer][site], latest[buffer]);
                        latest[buffer] += i32::from(writes);
                        copies[buffer][site] = latest[buffer];
                    }
                }
                prop_assert!((0..4).all(|buffer| copies[buffer][route.sites[buffer][0]] == latest[buffer]));
            }
        }
    }
}
