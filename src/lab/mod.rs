//! Stress tests and measurements of barriers: the built-in ones, or your own.
//!
//! ```
//! use cellrt::{Variant, lab::Lab};
//!
//! let report = Lab::new().spes(3).rounds(500).test_variant(Variant::Tree)?;
//! assert_eq!((report.fault, report.messages), (None, Some(4.0)));
//! # Ok::<(), cellrt::Error>(())
//! ```

pub mod broken;
mod episode;
mod fault;
mod report;
mod script;
mod transfers;
mod watchdog;

use std::sync::Arc;
use std::time::Duration;

use crate::{Barrier, Error, MAX_SPES, Result, Variant};
pub use fault::{Fault, FaultKind, Position};
pub use report::{Percentiles, Report};

/// The settings of a stress test.
///
/// A test is many short episodes, each with a new barrier and a fixed number of rounds. In an
/// endless loop the next round's signal would make up for a lost one; in the last round nothing does.
///
/// ```
/// use cellrt::lab::{FaultKind, Lab, broken::EarlyRelease};
///
/// let lab = Lab::new().spes(2).watchdog(std::time::Duration::from_millis(300));
/// let fault = lab.test(|_| EarlyRelease::default())?.fault.unwrap();
/// assert!(matches!(fault.kind, FaultKind::LeftEarly { .. }), "{fault}");
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Lab {
    spes: usize,
    rounds: u64,
    seed: u64,
    watchdog: Duration,
    progress: Arc<dyn Fn(u64) + Send + Sync>,
}

impl Default for Lab {
    fn default() -> Self {
        Self::new()
    }
}

impl Lab {
    /// 100,000 rounds from seed 0, on one SPE per usable core but at least two.
    pub fn new() -> Self {
        Self {
            spes: std::thread::available_parallelism().map_or(1, usize::from).clamp(2, MAX_SPES),
            rounds: 100_000,
            seed: 0,
            watchdog: Duration::from_secs(2),
            progress: Arc::new(drop),
        }
    }

    /// The threads that meet, from 1 to 32. They may outnumber the cores.
    pub fn spes(self, spes: usize) -> Self {
        Self { spes, ..self }
    }

    /// The rounds of all episodes together.
    pub fn rounds(self, rounds: u64) -> Self {
        Self { rounds, ..self }
    }

    /// Decides the episodes, and all work and delays in them. The system still decides the rest.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How long no SPE may arrive or pass before that counts as a hang. The default is 2 s.
    pub fn watchdog(self, watchdog: Duration) -> Self {
        Self { watchdog, ..self }
    }

    /// Has the calling thread report the rounds done so far, 20 times a second.
    pub fn progress(self, progress: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Tests the barriers that `new` makes for a given number of threads, until the first fault.
    ///
    /// This returns even if the barrier hangs. Its threads are then left behind, unless
    /// [`Barrier::wait`] keeps to its limit.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, or the system refuses a thread. A fault is part of the report.
    pub fn test<B: Barrier>(&self, new: impl Fn(usize) -> B + Send + 'static) -> Result<Report> {
        self.check()?;
        watchdog::supervise(self, move |stage| episode::play_all(stage, new))
    }

    /// Tests a built-in barrier as [`test`](Self::test) does. If it passes, a runtime with that
    /// barrier then runs [`test_transfers`](Self::test_transfers), fenced.
    pub fn test_variant(&self, variant: Variant) -> Result<Report> {
        let mut report = self.test(move |count| variant.build(count))?;
        if report.fault.is_none() {
            report.fault = self.clone().progress(drop).test_transfers(variant, true)?;
        }
        Ok(report)
    }

    /// Has each SPE put data into its neighbour's local store and then arrive, for up to 256 rounds
    /// on a DMA bus that [reorders](crate::Builder::reorder). Unless the arrival is `fenced` behind
    /// the put, it overtakes that, and the fault is an early read.
    pub fn test_transfers(&self, variant: Variant, fenced: bool) -> Result<Option<Fault>> {
        self.check()?;
        Ok(watchdog::supervise(self, move |stage| transfers::play_all(stage, variant, fenced))?
            .fault)
    }

    fn check(&self) -> Result<()> {
        Error::check_range("the number of SPEs", 1, MAX_SPES, self.spes)?;
        let rounds = self.rounds.try_into().unwrap_or(usize::MAX);
        Error::check_range("the number of rounds", 1, usize::MAX, rounds)
    }
}
