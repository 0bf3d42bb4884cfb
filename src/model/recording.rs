//! Running programs for real, to replay them.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{Kernel, Tuning};
use crate::spe::{Event, Scene, Taped};
use crate::{Result, Runtime};

/// A runtime on the DMA bus that notes what its jobs do.
///
/// Plans that are moved [`on`](crate::Fft::on) it compute four lanes wide, and slowly. Their results are right.
///
/// ```
/// use cellrt::model::{Model, Recorder};
///
/// let recorder = Recorder::new(1)?;
/// recorder.runtime().run([()], |spe, ()| Ok(drop(spe.stage("think", 1000))))?;
/// let model = Model::ps3().stage("think", |size| 32.0 * size as f64); // in cycles
/// assert_eq!(model.times(&recorder.take())?.spes, [10_000.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Debug)]
pub struct Recorder(Runtime);

impl Recorder {
    /// Starts so many SPEs.
    ///
    /// # Errors
    ///
    /// As for [`Builder::build`](crate::Builder::build).
    pub fn new(spes: usize) -> Result<Self> {
        Runtime::builder().spes(spes).unpinned().scripted().build().map(Self)
    }

    /// The runtime to run jobs and plans on.
    pub fn runtime(&self) -> &Runtime {
        &self.0
    }

    /// The jobs that have succeeded since the last call. Until then they take some 40 bytes for each command and wait.
    pub fn take(&self) -> Recording {
        let (scenes, kernels) = self.0.take_script();
        Recording { prices: vec![OnceLock::new(); kernels.len()], scenes, kernels }
    }
}

/// What some jobs did, for any number of [`Model`](super::Model)s to replay.
pub struct Recording {
    pub(super) scenes: Vec<Scene>,
    kernels: Vec<Arc<Taped>>,
    /// Each kernel is compiled when a model first asks for its cycles.
    prices: Vec<OnceLock<Price>>,
}

/// What a replay needs of a [`Program`](super::Program).
#[derive(Clone, Copy)]
pub struct Price {
    pub cycles: u64,
    pub is_exact: bool,
    pub fits: bool,
}

impl Recording {
    /// The different kernels of our own that the jobs called, by SPE and in the order of their first calls.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel> {
        let mut is_seen = vec![false; self.kernels.len()];
        let events = self.scenes.iter().flat_map(|scene| &scene.spes).flatten();
        events.filter_map(move |event| match *event {
            Event::Kernel(number) if !std::mem::replace(&mut is_seen[number], true) => {
                Some(Kernel::new(self.kernels[number].clone()))
            }
            _ => None,
        })
    }

    pub(super) fn price(&self, kernel: usize) -> Price {
        *self.prices[kernel].get_or_init(|| {
            let program = Kernel::new(self.kernels[kernel].clone()).compile(Tuning::ALL);
            Price { cycles: program.cycles, is_exact: program.is_exact, fits: program.fits() }
        })
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recording({} jobs, {} kernels)", self.scenes.len(), self.kernels.len())
    }
}
