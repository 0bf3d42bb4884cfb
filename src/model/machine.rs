//! The machines that the model knows.

use std::fmt;
use std::sync::Arc;

use crate::{Error, Result, Throttle};

/// How a [`Model`] has SPEs meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Barrier {
    /// Each signals all others, as in the thesis.
    Signal,
    /// Each waits for its transfers. Arrivals then go up a binary tree, and the release comes down.
    Tree,
}

type Price = Arc<dyn Fn(usize) -> f64 + Send + Sync>;

/// A Cell machine. Rates are in GB/s and times in nanoseconds; change any of them to ask what if.
///
/// ```
/// let mut slower = cellrt::model::Model::ps3();
/// slower.memory = slower.memory.map(|rate| rate / 2.0);
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Model {
    /// What timelines call it.
    pub name: String,
    /// Its SPEs. Each eight are a chip with a memory and rings of its own.
    pub spes: usize,
    /// In GHz.
    pub clock: f64,
    /// An SPE's port, each way.
    pub port: f64,
    /// What one SPE can get from main memory, and put there.
    pub to_memory: [f64; 2],
    /// Main memory as a whole, while there are only gets, only puts, or both.
    pub memory: [f64; 3],
    /// All transfers of a chip together.
    pub rings: f64,
    /// What an SPE spends on issuing a command.
    pub issue: f64,
    /// What a transfer takes beyond the time of its bytes.
    pub latency: f64,
    /// A signal or a word of mail between SPEs.
    pub signal: f64,
    /// A word of mail to the PPE or from it. One starts each job, and one ends it.
    pub mail: f64,
    /// The barrier.
    pub barrier: Barrier,
    prices: Vec<(String, Price)>,
}

impl Model {
    /// The PlayStation 3, as the appendix of Shaffer's thesis measured it. `issue`, `latency` and `rings` are from Kistler,
    /// Perrone and Petrini, IEEE Micro 26(3). Nothing is fitted.
    pub fn ps3() -> Self {
        Self {
            name: "PS3".into(),
            spes: 6,
            clock: 3.2,
            port: 23.7,
            to_memory: [13.9, 22.2],
            memory: [24.9, 24.3, 21.3],
            rings: 200.0,
            issue: 4.0,
            latency: 100.0,
            signal: 64.0,
            mail: 129.0,
            barrier: Barrier::Signal,
            prices: Vec::new(),
        }
    }

    /// IBM's QS20 blade: two such chips, with all their SPEs.
    pub fn qs20() -> Self {
        Self { name: "QS20".into(), spes: 16, ..Self::ps3() }
    }

    /// Gives the [stages](crate::Spe::stage) of this name their cycles, from their size. Each of yours needs that,
    /// and for one of ours it replaces the simulator's. The cycles come after all that the stage issued or waited for.
    #[must_use]
    pub fn stage(
        mut self,
        name: &str,
        cycles: impl Fn(usize) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.prices.push((name.into(), Arc::new(cycles)));
        self
    }

    pub(super) fn price(&self, stage: &str, size: usize) -> Option<f64> {
        self.prices.iter().rfind(|(name, _)| name == stage).map(|(_, cycles)| cycles(size))
    }

    pub(super) fn check(&self) -> Result<()> {
        let mut rates =
            [self.port, self.rings].into_iter().chain(self.to_memory).chain(self.memory);
        if let Some(got) = rates.find(|rate| !(Throttle::MIN..f64::INFINITY).contains(rate)) {
            return Err(Error::Bandwidth { got });
        }
        let times = [1.0 / self.clock, self.issue, self.latency, self.signal, self.mail];
        times.into_iter().try_for_each(check_time)
    }
}

pub fn check_time(time: f64) -> Result<()> {
    let what = "a model's clock, times and cycles must be finite, and not negative";
    if (0.0..1e18).contains(&time) { Ok(()) } else { Err(Error::Unsupported { what }) }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({}, {} SPEs at {} GHz)", self.name, self.spes, self.clock)
    }
}
