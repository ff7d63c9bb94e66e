//! The worker pool: runs a range of independent units on the calling thread and as many workers as it is worth.
//!
//! Each thread starts on the same contiguous part of every launch, so its data stays in its cache, and steals from
//! the others' ends once it runs dry. A launch ends when its blocks are done, not when every worker has reported, so
//! a worker that is asleep or has lost its core delays nobody.

mod estimate;
mod share;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, TryLockError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub use estimate::Estimate;
use share::Share;

use crate::bell::{Bell, spin_until};

/// How long a thread with nothing to do stays awake.
const IDLE_SPIN: Duration = Duration::from_micros(200);
/// The same while a chain of launches is under way, and more work is known to follow.
const CHAIN_SPIN: Duration = Duration::from_millis(3);
/// A claim takes at most this fraction of what a share has left, so that threads finish together.
const CLAIM_DIVISOR: u32 = 4;
/// While the workers serve another caller, a launch asks for them again this often for each thread that it wants.
const RETRIES_PER_THREAD: u64 = 16;
/// Each woken worker wakes this many more, which spreads the system calls.
const WAKE_FAN_OUT: usize = 2;

/// Runs a range of units. The first argument numbers the thread, from 0 for the caller. It must not panic.
pub type Work<'a> = dyn Fn(usize, Range<u64>) + Sync + 'a;

/// One launch, on its caller's stack. Units are grouped into blocks so that a range of them fits in one word.
struct Job<'a> {
    work: &'a Work<'a>,
    units: u64,
    units_per_block: u64,
    threads: usize,
    unfinished_blocks: AtomicU32,
}

impl Job<'_> {
    fn run(&self, thread: usize, blocks: Range<u32>) {
        let unit = |block| u64::from(block).saturating_mul(self.units_per_block).min(self.units);
        (self.work)(thread, unit(blocks.start)..unit(blocks.end));
    }
}

/// One thread's place in the pool.
struct Seat {
    share: Share,
    bell: Bell,
}

/// What the workers see of the pool.
struct Shared {
    /// Seat 0 is the caller's.
    seats: Box<[Seat]>,
    /// Valid for a thread that has claimed a block and not yet reported it finished.
    job: AtomicPtr<Job<'static>>,
    /// The current job's [`Estimate::claim_limits`], kept here because they are needed before a claim.
    claim_limits: [AtomicU32; 2],
    /// How many chains expect to launch again.
    open_chains: Padded,
    closing: AtomicBool,
}

/// A counter alone on its cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Padded(AtomicU64);

/// A set of workers, each started when a launch first needs it.
pub struct Pool {
    shared: Arc<Shared>,
    /// Locked by the one caller whose launch the workers serve.
    workers: Mutex<Vec<JoinHandle<()>>>,
    /// When a launch last let the workers sleep.
    last_spared: Mutex<Option<Instant>>,
}

/// Keeps idle workers awake for longer while it lives.
pub struct Chain<'a>(&'a Shared);

impl Drop for Chain<'_> {
    fn drop(&mut self) {
        self.0.open_chains.0.fetch_sub(1, Relaxed);
    }
}

impl Pool {
    /// A pool that runs a launch on up to `threads` threads, the caller included.
    pub fn new(threads: usize) -> Self {
        let shared = Shared {
            seats: (0..threads.max(1)).map(|_| Seat { share: Share::default(), bell: Bell::default() }).collect(),
            job: AtomicPtr::default(),
            claim_limits: Default::default(),
            open_chains: Padded::default(),
            closing: AtomicBool::new(false),
        };
        Self { shared: Arc::new(shared), workers: Mutex::default(), last_spared: Mutex::default() }
    }

    pub fn threads(&self) -> usize {
        self.shared.seats.len()
    }

    /// Announces that launches will follow one another.
    pub fn chain(&self) -> Chain<'_> {
        self.shared.open_chains.0.fetch_add(1, Relaxed);
        Chain(&self.shared)
    }

    /// Runs every unit below `units` once, and returns when all are done, with whether workers took part.
    #[inline]
    pub fn run(&self, units: u64, estimate: &Estimate, work: &(impl Fn(usize, Range<u64>) + Sync)) -> bool {
        match units {
            0 => {}
            1 => work(0, 0..1),
            _ if estimate.take_untimed_turn() => work(0, 0..units),
            _ => return self.run_timed(units, estimate, work),
        }
        false
    }

    fn run_timed(&self, units: u64, estimate: &Estimate, work: &Work) -> bool {
        let threads = estimate.threads().min(units).min(self.threads() as u64) as usize;
        let threads = if threads > 1 && self.spares_sleepers(estimate) { 1 } else { threads };
        let slice = if threads > 1 { units.div_ceil(RETRIES_PER_THREAD * threads as u64) } else { units };
        let (mut done, mut began) = (0, None);
        while done < units {
            if threads > 1 && self.try_share(done..units, threads, estimate, work) {
                return true;
            }
            // Either the launch is cheap, or the workers serve another caller and may be free after a slice.
            began.get_or_insert_with(Instant::now);
            let end = units.min(done.saturating_add(slice));
            work(0, done..end);
            done = end;
        }
        if let Some(began) = began {
            estimate.record(began.elapsed(), units, units);
        }
        false
    }

    /// A short launch wakes sleeping workers only if it follows another so closely that they would stay awake.
    fn spares_sleepers(&self, estimate: &Estimate) -> bool {
        if estimate.is_worth_a_wake_up() || !self.shared.seats[1].bell.has_sleepers() {
            return false;
        }
        let previous = crate::lock(&self.last_spared).replace(Instant::now());
        previous.is_none_or(|previous| previous.elapsed() > IDLE_SPIN)
    }

    /// Runs `units` on `threads` threads, unless the workers are taken.
    fn try_share(&self, units: Range<u64>, threads: usize, estimate: &Estimate, work: &Work) -> bool {
        let mut workers = match self.workers.try_lock() {
            Ok(workers) => workers,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return false,
        };
        self.start_workers(&mut workers, threads - 1);
        let shifted = |thread, part: Range<u64>| work(thread, units.start + part.start..units.start + part.end);
        let count = units.end - units.start;
        let units_per_block = count.div_ceil(u32::MAX.into());
        let blocks = count.div_ceil(units_per_block) as u32;
        let job = Job {
            work: if units.start == 0 { work } else { &shifted },
            units: count,
            units_per_block,
            threads: threads.min(workers.len() + 1),
            unfinished_blocks: AtomicU32::new(blocks),
        };
        let (time, own_blocks) = self.shared.lead(&job, blocks, estimate.claim_limits(blocks));
        estimate.record(time, u64::from(own_blocks).saturating_mul(units_per_block), units.end);
        true
    }

    fn start_workers(&self, workers: &mut Vec<JoinHandle<()>>, wanted: usize) {
        while workers.len() < wanted {
            let (shared, thread) = (Arc::clone(&self.shared), workers.len() + 1);
            match std::thread::Builder::new().name(format!("kernmux-cpu-{thread}")).spawn(move || shared.serve(thread))
            {
                Ok(worker) => workers.push(worker),
                Err(error) => return log::debug!("running on {thread} threads, as no more can start: {error}"),
            }
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.closing.store(true, Relaxed);
        self.shared.seats.iter().for_each(|seat| seat.bell.ring());
        for worker in crate::lock(&self.workers).drain(..) {
            if worker.join().is_err() {
                log::error!("a worker thread panicked");
            }
        }
    }
}

impl Shared {
    /// Deals out a job, works on it and waits for the rest. Returns the caller's own working time and blocks.
    fn lead(&self, job: &Job, blocks: u32, claim_limits: [u32; 2]) -> (Duration, u32) {
        self.job.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
        self.claim_limits.iter().zip(claim_limits).for_each(|(limit, value)| limit.store(value, Relaxed));
        let boundary = |thread: usize| (u64::from(blocks) * thread as u64 / job.threads as u64) as u32;
        // The caller holds back its first block, so that it always has something to time.
        let first = u32::from(boundary(1) > 0);
        self.seats[0].share.fill(first..boundary(1));
        for thread in (1..job.threads).rev() {
            self.seats[thread].share.fill(boundary(thread)..boundary(thread + 1));
        }
        self.wake_followers(0, job.threads, Bell::ring);

        let began = Instant::now();
        let own_blocks = self.drain(0, job, 0..first);
        let time = began.elapsed();
        if job.unfinished_blocks.fetch_sub(own_blocks, AcqRel) != own_blocks {
            let finished = || job.unfinished_blocks.load(Acquire) == 0;
            if !spin_until(finished, |spent| spent < CHAIN_SPIN) {
                while !finished() {
                    self.seats[0].bell.sleep_unless(finished, None);
                }
            }
        }
        (time, own_blocks)
    }

    /// The threads form a tree, in which each wakes its children.
    fn wake_followers(&self, thread: usize, threads: usize, wake: fn(&Bell)) {
        self.seats[..threads].iter().skip(thread * WAKE_FAN_OUT + 1).take(WAKE_FAN_OUT).for_each(|s| wake(&s.bell));
    }

    fn claim_own(&self, thread: usize) -> Option<Range<u32>> {
        let [fewest, most] = [0, 1].map(|index| self.claim_limits[index].load(Relaxed));
        self.seats[thread].share.take_front(|remaining| (remaining / CLAIM_DIVISOR).min(most).max(fewest))
    }

    /// Runs `claimed`, the thread's own share and then what it can steal. Returns the number of blocks run.
    fn drain(&self, thread: usize, job: &Job, claimed: Range<u32>) -> u32 {
        let mut next = Some(claimed);
        let mut count = 0;
        while let Some(blocks) = next {
            count += blocks.end - blocks.start;
            if !blocks.is_empty() {
                job.run(thread, blocks);
            }
            next = self.claim_own(thread).or_else(|| self.steal(thread, job.threads));
        }
        count
    }

    /// Moves half of another thread's share into this one's, where others can steal from it in turn.
    fn steal(&self, thread: usize, threads: usize) -> Option<Range<u32>> {
        let mut victims = (thread + 1..threads).chain(0..thread);
        let loot = victims.find_map(|victim| self.seats[victim].share.steal_back())?;
        let cut = loot.start + self.claim_limits[0].load(Relaxed).min(loot.end - loot.start);
        self.seats[thread].share.fill(cut..loot.end);
        Some(loot.start..cut)
    }

    /// A worker's life.
    fn serve(&self, thread: usize) {
        let seat = &self.seats[thread];
        let wanted = || !seat.share.is_empty() || self.closing.load(Relaxed);
        let patient = |spent| spent < IDLE_SPIN || (spent < CHAIN_SPIN && self.open_chains.0.load(Relaxed) > 0);
        while !self.closing.load(Relaxed) {
            if !spin_until(wanted, patient) {
                seat.bell.sleep_unless(wanted, None);
            }
            let Some(claimed) = self.claim_own(thread) else { continue };
            // SAFETY: the claim acquired the store of the pointer, and `lead` keeps the job alive until every block
            // is reported finished, which ours are not before the last use of `job` below.
            let job = unsafe { &*self.job.load(Relaxed) };
            self.wake_followers(thread, job.threads, Bell::nudge);
            let blocks = self.drain(thread, job, claimed);
            if job.unfinished_blocks.fetch_sub(blocks, AcqRel) == blocks {
                self.seats[0].bell.ring();
            }
        }
    }
}
