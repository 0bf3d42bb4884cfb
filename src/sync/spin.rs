//! Waiting without sleeping.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// Polls between looks at the clock: about as long as the look takes.
const POLLS: usize = 16;

/// How long to keep the core before offering it to other threads. Most waits between busy SPEs end
/// sooner, and a yield costs a system call.
const SELFISH: Duration = Duration::from_micros(5);

/// A yield that takes this long has given a whole time slice to a thread that does not yield back.
const LOST: Duration = Duration::from_micros(500);

/// The thread then does without yields for this many times as long, up to a second.
const SHYNESS: u32 = 64;

thread_local! {
    static SHY_UNTIL: Cell<Option<Instant>> = const { Cell::new(None) };
}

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
    pub fn until<R>(self, ready: impl FnMut() -> Option<R>) -> Option<R> {
        self.poll(ready, |_| {
            std::thread::yield_now();
            true
        })
    }

    /// The same for a thread that will sleep if this fails. Beside a busy loop each yield costs milliseconds,
    /// whereas a sleeper gets its core back when it is woken. So once a yield was lost, the thread keeps
    /// its core, or gives up at once if it is crowded.
    #[inline]
    pub(crate) fn before_sleep<R>(self, ready: impl FnMut() -> Option<R>) -> Option<R> {
        self.poll(ready, |now| self.yield_warily(now))
    }

    fn yield_warily(self, now: Instant) -> bool {
        let must_yield = self.crowded && self.time == Duration::MAX;
        if !must_yield && SHY_UNTIL.get().is_some_and(|until| now < until) {
            return !self.crowded;
        }
        std::thread::yield_now();
        let away = now.elapsed();
        if away >= LOST {
            SHY_UNTIL.set(Some(now + away + (away * SHYNESS).min(Duration::from_secs(1))));
        }
        true
    }

    /// `offer` gets the time, and says whether to go on.
    #[inline]
    fn poll<R>(
        self,
        mut ready: impl FnMut() -> Option<R>,
        offer: impl Fn(Instant) -> bool,
    ) -> Option<R> {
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
            let now = Instant::now();
            let waited = now - *start.get_or_insert(now);
            if waited >= self.time || (self.crowded || waited >= SELFISH) && !offer(now) {
                return None;
            }
        }
    }
}
