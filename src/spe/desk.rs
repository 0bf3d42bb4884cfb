//! How a job reaches an SPE: one word, in a cache line of its own.
//!
//! ```text
//!          post              accept             finish
//!  IDLE ─────────▶ task ─────────────▶ BUSY ─────────────▶ IDLE
//!    ▲               │ withdraw
//!    └───────────────┘
//! ```
//!
//! Accepting and withdrawing race on one compare-and-swap, so exactly one happens. Either way, once
//! the caller sees `IDLE` again the SPE will not touch the task, and the caller may free it.

use std::ptr::{self, NonNull};

use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::atomic::{AtomicPtr, AtomicU64};

const IDLE: *mut () = ptr::null_mut();
const BUSY: *mut () = ptr::without_provenance_mut(1);

pub struct Desk {
    state: AtomicPtr<()>,
    /// The number of the last job that the SPE finished.
    finished: AtomicU64,
}

impl Desk {
    pub fn new() -> Self {
        Self { state: AtomicPtr::new(IDLE), finished: AtomicU64::new(0) }
    }

    /// Offers a task to the idle SPE. Its bell must be rung afterwards.
    pub fn post(&self, task: NonNull<()>) {
        self.state.store(task.as_ptr(), Release);
    }

    /// Takes the task back, unless the SPE has accepted it.
    pub fn withdraw(&self, task: NonNull<()>) {
        let _ = self.state.compare_exchange(task.as_ptr(), IDLE, Relaxed, Relaxed);
    }

    /// Whether the SPE has no task. All that it did in the last one is visible.
    pub fn is_idle(&self) -> bool {
        self.state.load(Acquire) == IDLE
    }

    /// Takes the task on offer, if there is one. It stays valid until [`finish`](Self::finish).
    pub fn accept(&self) -> Option<NonNull<()>> {
        let task = NonNull::new(self.state.load(Relaxed))?;
        self.state
            .compare_exchange(task.as_ptr(), BUSY, Acquire, Relaxed)
            .ok()
            .and_then(NonNull::new)
    }

    /// Gives up the task of job number `job`. The caller's bell must be rung afterwards.
    pub fn finish(&self, job: u64) {
        self.finished.store(job, Release);
        self.state.store(IDLE, Release);
    }

    /// Whether the SPE has done its part in job number `job`.
    pub fn has_finished(&self, job: u64) -> bool {
        self.finished.load(Acquire) == job
    }
}
