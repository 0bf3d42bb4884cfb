//! The sleep protocol.
//!
//! The sleeper says that it is going to sleep, and then looks at its condition once more. A waker
//! makes the condition true, and then looks whether there is a sleeper. A sequentially consistent
//! fence lies between the two steps on each side, so at least one side sees the other's first step:
//! either the sleeper stays awake, or the waker rings. A ring is kept until it is heard, so one that
//! comes before the sleeper has blocked is not lost, and a stale one only costs another look.

use super::atomic::Ordering::{Relaxed, SeqCst};
use super::atomic::{AtomicBool, fence};
use super::{Latch, Spin};

/// Wakes the one thread that waits behind it. Ringing costs no system call while it is awake.
#[derive(Default)]
pub struct Doorbell {
    asleep: AtomicBool,
    rung: Latch,
}

impl Doorbell {
    /// A bell that is only waited behind during a job.
    pub fn in_job() -> Self {
        Self { asleep: false.into(), rung: Latch::InJob(Default::default(), Default::default()) }
    }

    /// Spins, then sleeps, until `ready` gives a value. Whoever may have caused that must ring.
    #[inline]
    pub fn wait<R>(&self, spin: Spin, mut ready: impl FnMut() -> Option<R>) -> R {
        spin.before_sleep(&mut ready).unwrap_or_else(|| self.sleep(&mut ready))
    }

    #[cold]
    fn sleep<R>(&self, ready: &mut dyn FnMut() -> Option<R>) -> R {
        self.asleep.store(true, Relaxed);
        loop {
            fence(SeqCst);
            if let Some(value) = ready() {
                self.asleep.store(false, Relaxed);
                return value;
            }
            self.rung.wait();
        }
    }

    /// Makes the waiter look at its condition again.
    #[inline]
    pub fn ring(&self) {
        Self::ring_all([self]);
    }

    /// Rings several bells for the price of one fence.
    #[inline]
    pub fn ring_all<'a>(bells: impl IntoIterator<Item = &'a Self>) {
        fence(SeqCst);
        for bell in bells {
            if bell.asleep.load(Relaxed) {
                bell.rung.set();
            }
        }
    }

    /// Has the calling thread block for no time. parking_lot may allocate when a thread first
    /// blocks, and this moves that out of the first job.
    pub fn prepare_thread() {
        let lock = parking_lot::Mutex::new(());
        parking_lot::Condvar::new().wait_for(&mut lock.lock(), std::time::Duration::ZERO);
    }
}
