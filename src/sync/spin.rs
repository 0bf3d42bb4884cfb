//! Waiting without sleeping.

use std::time::{Duration, Instant};

/// Polls between looks at the clock: about as long as the look takes.
const POLLS: usize = 16;

/// How long to keep the core before offering it to other threads. Most waits between busy SPEs end
/// sooner, and a yield costs a system call.
const SELFISH: Duration = Duration::from_micros(5);

/// How a thread waits without sleeping, before it gives up.
///
/// ```
/// let spin = cellrt::Spin { time: std::time::Duration::from_micros(10), crowded: false };
/// assert_eq!(spin.until(|| None::<()>), None);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Spin {
    /// For how long.
    pub time: Duration,
    /// Whether threads outnumber cores, so that the one we wait for probably needs ours.
    pub crowded: bool,
}

impl Spin {
    /// Polls `ready` until it gives a value or the time is up. Offers the core to other threads
    /// after 5 µs, or at once if crowded.
    #[inline]
    pub fn until<R>(self, mut ready: impl FnMut() -> Option<R>) -> Option<R> {
        let mut start = None;
        loop {
            for _ in 0..if self.crowded { 1 } else { POLLS } {
                if let Some(value) = ready() {
                    return Some(value);
                }
                if cfg!(loom) {
                    // One poll and then sleep covers every order that more polls could show.
                    return None;
                }
                std::hint::spin_loop();
            }
            let waited = start.get_or_insert_with(Instant::now).elapsed();
            if waited >= self.time {
                return None;
            }
            if self.crowded || waited >= SELFISH {
                std::thread::yield_now();
            }
        }
    }
}
