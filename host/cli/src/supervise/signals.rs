//! The supervisor takes its signals by waiting for them, and a worker by handlers that leave a last word.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::time::Duration;

use nix::sys::signal::{self, SaFlags, SigAction, SigHandler, SigSet, SigmaskHow, Signal};
use nix::unistd::{Pid, getppid};

use super::board::Board;

const FROM_OUTSIDE: [Signal; 5] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT, Signal::SIGTSTP];

/// Holds back the signals that concern a supervisor, until it is dropped.
pub struct Signals {
    awaited: SigSet,
    previous: SigSet,
}

impl Signals {
    pub fn block() -> Self {
        // An inherited "ignore" would make the kernel reap our children for us.
        set_handler(Signal::SIGCHLD, SigHandler::SigDfl);
        let awaited: SigSet =
            FROM_OUTSIDE.into_iter().filter(|&one| !is_ignored(one)).chain([Signal::SIGCHLD]).collect();
        let previous = awaited.thread_swap_mask(SigmaskHow::SIG_BLOCK).expect("the signals are valid");
        Self { awaited, previous }
    }

    /// The next signal, or `None` if `patience` runs out first.
    pub fn wait(&self, patience: Option<Duration>) -> Option<Signal> {
        let patience = patience.map(nix::sys::time::TimeSpec::from_duration);
        let limit = patience.as_ref().map_or(ptr::null(), |limit| ptr::from_ref(limit.as_ref()));
        // SAFETY: the set and the limit outlive the call, and the other pointers may be null.
        Signal::try_from(unsafe { libc::sigtimedwait(self.awaited.as_ref(), ptr::null_mut(), limit) }).ok()
    }

    /// Sets up a new worker, which already leads its own process group.
    pub fn enter_worker(&self, supervisor: Pid, board: &'static Board) {
        let _ = WORKER_BOARD.set(board);
        set_handler(Signal::SIGSEGV, SigHandler::SigAction(note_fault));
        set_handler(Signal::SIGBUS, SigHandler::SigAction(note_fault));
        // The terminal takes our group for a background job, and would stop it when it prints.
        set_handler(Signal::SIGTTOU, SigHandler::SigIgn);
        set_handler(Signal::SIGTTIN, SigHandler::SigIgn);
        set_handler(ORPHANED, SigHandler::Handler(kill_own_group));
        let _ = nix::sys::prctl::set_pdeathsig(ORPHANED);
        let mut mask = self.previous;
        mask.remove(ORPHANED);
        let _ = mask.thread_set_mask();
        if getppid() != supervisor {
            kill_own_group(0);
        }
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        let _ = self.previous.thread_set_mask();
    }
}

/// Does to this process what `signal` would have done had it not been held back.
pub fn take_default_action(signal: Signal) {
    let set = SigSet::from(signal);
    let _ = signal::raise(signal).and_then(|()| set.thread_unblock()).and_then(|()| set.thread_block());
}

/// What a worker receives when its supervisor is killed. Drivers and LLVM leave this signal alone.
const ORPHANED: Signal = Signal::SIGPWR;

static WORKER_BOARD: OnceLock<&Board> = OnceLock::new();

extern "C" fn kill_own_group(_: libc::c_int) {
    let _ = signal::kill(Pid::from_raw(0), Signal::SIGKILL);
}

extern "C" fn note_fault(number: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `info`, which holds an address for these two signals.
    let (code, address) = unsafe { ((*info).si_code, (*info).si_addr() as usize) };
    // The other codes are for a signal that was sent, or a fault whose address the processor does not give.
    if let (Some(board), 1..libc::SI_KERNEL) = (WORKER_BOARD.get(), code) {
        board.fault_address.store(address, Ordering::Relaxed);
        board.has_fault_address.store(true, Ordering::Release);
    }
    // SAFETY: both calls are async-signal-safe. The signal ends the process when this handler returns.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
}

fn set_handler(signal: Signal, handler: SigHandler) {
    // SAFETY: the handlers in this file only store atomics and make async-signal-safe calls.
    let _ = unsafe { signal::sigaction(signal, &SigAction::new(handler, SaFlags::SA_ONSTACK, SigSet::empty())) };
}

/// Whether our caller, such as `nohup`, wants `signal` ignored.
fn is_ignored(signal: Signal) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with a null new action the call only fills it in.
    unsafe {
        let mut action = std::mem::zeroed::<libc::sigaction>();
        libc::sigaction(signal as libc::c_int, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
