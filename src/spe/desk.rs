//! How a job reaches an SPE: in one cache line, which holds the task and its state.
//!
//! ```text
//!          offer                 accept             finish
//!  IDLE ─────────▶ OFFERED ─────────────▶ BUSY ─────────────▶ IDLE
//!   │ ▲               │ withdraw           ▲
//!   │ └───────────────┘                    │
//!   └──────────────────────────────────────┘ order
//! ```
//!
//! Accepting and withdrawing race on one compare-and-swap, so exactly one happens. Either way, once
//! the caller sees `IDLE` again the SPE will not touch what the task borrows.

use std::cell::UnsafeCell;

use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::atomic::{AtomicU32, AtomicU64};

const IDLE: u32 = 0;
const OFFERED: u32 = 1;
const BUSY: u32 = 2;

/// Whether a task may be withdrawn. That costs its SPE one more crossing of the cache line.
#[derive(Clone, Copy)]
pub enum Terms {
    Offer,
    Order,
}

pub struct Desk<T> {
    /// The caller's while the desk is idle, and the SPE's while it is busy.
    task: UnsafeCell<Option<T>>,
    state: AtomicU32,
    /// The number of the last job that the SPE finished.
    finished: AtomicU64,
    /// How often it arrived at the barrier in that job, modulo 2³².
    arrivals: AtomicU32,
}

// SAFETY: the state hands the task from one thread to the other.
unsafe impl<T: Send> Sync for Desk<T> {}

impl<T: Copy> Desk<T> {
    pub fn new() -> Self {
        Self { task: None.into(), state: IDLE.into(), finished: 0.into(), arrivals: 0.into() }
    }

    /// Hands the SPE a task. Its bell must be rung afterwards.
    ///
    /// # Safety
    ///
    /// The desk is idle, and no other thread posts to it meanwhile.
    #[inline]
    pub unsafe fn post(&self, task: T, terms: Terms) {
        // SAFETY: the caller's promise.
        unsafe { *self.task.get() = Some(task) };
        self.state.store(if let Terms::Offer = terms { OFFERED } else { BUSY }, Release);
    }

    /// Takes an offer back, unless the SPE has accepted it.
    pub fn withdraw(&self) {
        let _ = self.state.compare_exchange(OFFERED, IDLE, Relaxed, Relaxed);
    }

    /// Whether the SPE has no task. All that it did in the last one is visible.
    pub fn is_idle(&self) -> bool {
        self.state.load(Acquire) == IDLE
    }

    /// Takes the task, if there is one. Only the desk's SPE calls this, and then finishes.
    pub fn accept(&self) -> Option<T> {
        let accepted = match self.state.load(Acquire) {
            OFFERED => self.state.compare_exchange(OFFERED, BUSY, Acquire, Relaxed).is_ok(),
            state => state == BUSY,
        };
        // SAFETY: the desk is busy until this thread finishes.
        if accepted { unsafe { *self.task.get() } } else { None }
    }

    /// Says that the SPE's part in job number `job` is done, by whichever thread.
    pub fn sign_off(&self, job: u64, arrivals: u64) {
        self.arrivals.store(arrivals as u32, Relaxed);
        self.finished.store(job, Release);
    }

    /// Gives up the task. The caller's bell must be rung afterwards.
    pub fn finish(&self) {
        self.state.store(IDLE, Release);
    }

    /// Whether the SPE has done its part in job number `job`.
    pub fn has_finished(&self, job: u64) -> bool {
        self.finished.load(Acquire) == job
    }

    /// Whether it has, without arriving for a `round` that another SPE is in.
    pub fn has_deserted(&self, job: u64, round: u64) -> bool {
        self.has_finished(job) && self.arrivals.load(Relaxed) == (round - 1) as u32
    }
}
