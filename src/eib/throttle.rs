//! Limits on bandwidth.
//!
//! A transfer's deadline is fixed when it is issued: it takes its turn on every link that it
//! crosses, and completes when the last of those turns is over. An idle link earns no credit, so a
//! program that issues late falls behind as it would on the Cell.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Bandwidth limits of the DMA bus, in GB/s (10⁹ bytes). Infinity means no limit.
///
/// ```
/// use cellrt::{Bus, Runtime, Throttle};
///
/// let slow_memory = Throttle { memory: 2.0, ..Throttle::CELL };
/// let runtime = Runtime::builder().bus(Bus::Dma).throttle(slow_memory).build()?;
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Throttle {
    /// The limit of each SPE's port, in each direction.
    pub port: f64,
    /// The limit of main memory, shared by the gets and puts of all SPEs.
    pub memory: f64,
}

impl Default for Throttle {
    fn default() -> Self {
        Self::NONE
    }
}

impl Throttle {
    /// No limits.
    pub const NONE: Self = Self::uniform(f64::INFINITY);
    /// The rates of a Cell at 3.2 GHz.
    pub const CELL: Self = Self::uniform(25.6);
    /// The lowest limit: a byte per millisecond.
    pub const MIN: f64 = 1e-6;

    /// The same limit on each port and on main memory.
    pub const fn uniform(gb_per_s: f64) -> Self {
        Self { port: gb_per_s, memory: gb_per_s }
    }

    pub(crate) fn check(self) -> Result<()> {
        let wrong =
            [self.port, self.memory].into_iter().find(|rate| rate.is_nan() || *rate < Self::MIN);
        wrong.map_or(Ok(()), |got| Err(Error::Bandwidth { got }))
    }
}

/// Something that transfers take turns on.
pub struct Link {
    bytes_per_ns: f64,
    epoch: Instant,
    /// When the last turn ends, in nanoseconds from `epoch`.
    free_at: AtomicU64,
}

impl Link {
    pub fn new(gb_per_s: f64) -> Self {
        Self { bytes_per_ns: gb_per_s, epoch: Instant::now(), free_at: AtomicU64::new(0) }
    }

    /// Books the next turn for `bytes` issued at `now`, and returns when it ends.
    pub fn book(&self, now: Instant, bytes: usize) -> Instant {
        if self.bytes_per_ns.is_infinite() {
            return now;
        }
        let now = (now - self.epoch).as_nanos() as u64;
        let turn = (bytes as f64 / self.bytes_per_ns).ceil() as u64;
        let end = |free_at: u64| free_at.max(now) + turn;
        let (Ok(before) | Err(before)) =
            self.free_at.fetch_update(Relaxed, Relaxed, |at| Some(end(at)));
        self.epoch + Duration::from_nanos(end(before))
    }

    /// Cancels all turns, after a failed job.
    pub fn reset(&self) {
        self.free_at.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_follow_each_other_and_idle_time_earns_no_credit() {
        let link = Link::new(2.0);
        let at = |ns| link.epoch + Duration::from_nanos(ns);
        assert_eq!(link.book(at(100), 1000), at(600));
        assert_eq!(link.book(at(200), 1000), at(1100));
        assert_eq!(link.book(at(9000), 1000), at(9500));
    }
}
