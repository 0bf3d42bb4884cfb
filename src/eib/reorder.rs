//! A bus that is as late as it is allowed to be, to show up a missing fence.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Delays are up to 2^this nanoseconds: long enough for a sleeping SPE to wake and look too early.
const LONGEST: u32 = 18;

/// The seeded delays of one port's commands. Only the port's own SPE draws them.
pub struct Delays(AtomicU64);

impl Delays {
    pub fn new(seed: u64, port: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self((0..=port).fold(0, |_, _| random.u64(..)).into())
    }

    /// How long the next command is held before it starts. Each scale is as likely as the next.
    pub fn next(&self) -> Duration {
        let mut random = fastrand::Rng::with_seed(self.0.load(Relaxed));
        let scale = random.u32(8..=LONGEST);
        let delay = Duration::from_nanos(random.u64(..1 << scale));
        self.0.store(random.get_seed(), Relaxed);
        delay
    }
}
