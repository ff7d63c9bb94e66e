//! The pool under real threads.

use std::sync::Barrier;
use std::sync::atomic::AtomicU8;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn assert_each_unit_runs_once(pool: &Pool, units: u64, estimate: &Estimate) {
    let runs: Vec<_> = (0..units).map(|_| AtomicU8::new(0)).collect();
    pool.run(units, estimate, &|_, range: Range<u64>| {
        for unit in range {
            runs[unit as usize].fetch_add(1, Relaxed);
        }
    });
    assert_eq!(runs.iter().position(|count| count.load(Relaxed) != 1), None);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_unit_runs_once(threads in 1..7usize, sizes in prop::collection::vec(0..3000u64, 1..8)) {
        let pool = Pool::new(threads);
        for units in sizes {
            let estimate = Estimate::default();
            (0..5).for_each(|_| assert_each_unit_runs_once(&pool, units, &estimate));
        }
    }
}

#[test]
fn callers_may_overlap() {
    let pool = Pool::new(3);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..200).for_each(|units| assert_each_unit_runs_once(&pool, units, &Estimate::default())));
        }
    });
}

#[test]
fn more_units_than_fit_in_a_share_are_covered() {
    let units = (1 << 45) + 12345;
    let ranges = Mutex::new(Vec::new());
    Pool::new(3).run(units, &Estimate::default(), &|_, range| ranges.lock().unwrap().push(range));
    let mut ranges = ranges.into_inner().unwrap();
    ranges.sort_by_key(|range| range.start);
    assert!(ranges.windows(2).all(|pair| pair[0].end == pair[1].start));
    assert_eq!((ranges[0].start, ranges[ranges.len() - 1].end), (0, units));
}

#[test]
fn few_costly_units_get_a_thread_each_even_after_sleep() {
    let (pool, meeting) = (Pool::new(5), Barrier::new(5));
    for _ in 0..2 {
        pool.run(5, &Estimate::default(), &|thread, range| {
            assert_eq!(range, thread as u64..thread as u64 + 1);
            meeting.wait();
        });
        std::thread::sleep(IDLE_SPIN * 50);
    }
}

#[test]
fn a_stuck_threads_share_is_stolen() {
    let done = AtomicU64::new(0);
    Pool::new(2).run(64, &Estimate::default(), &|_, range: Range<u64>| {
        while range.start == 0 && done.load(Relaxed) < 63 {
            std::thread::yield_now();
        }
        done.fetch_add(range.end - range.start, Relaxed);
    });
    assert_eq!(done.into_inner(), 64);
}

#[test]
fn a_launch_known_to_be_cheap_starts_no_worker() {
    let (pool, estimate) = (Pool::new(4), Estimate::default());
    estimate.record(Duration::from_nanos(100), 1000, 1000);
    pool.run(1000, &estimate, &|thread, range| assert_eq!((thread, range), (0, 0..1000)));
    assert!(pool.workers.lock().unwrap().is_empty());
}

#[test]
fn a_lone_short_launch_lets_the_workers_sleep() {
    let (pool, estimate) = (Pool::new(2), Estimate::default());
    assert!(pool.run(2, &Estimate::default(), &|_, _| {}));
    while !pool.shared.seats[1].bell.has_sleepers() {
        std::thread::sleep(IDLE_SPIN);
    }
    estimate.record(Duration::from_micros(20), 1000, 1000);
    assert!(!pool.run(1000, &estimate, &|thread, _| assert_eq!(thread, 0)));
}
