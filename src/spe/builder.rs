//! Configuring a runtime.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::cores::{Cores, Pinning};
use super::machine::Machine;
use super::script::Scribe;
use super::threads::{Hook, Threads};
use super::{Runtime, Variant};
use crate::eib::{Bus, Eib, LOCAL_STORE_BYTES, Settings, Signal, SignalMode, Throttle};
use crate::sync::Spin;
use crate::{Error, Result};

/// The most SPEs in a runtime: the barrier has a bit for each in one signal register.
pub const MAX_SPES: usize = 32;

/// The settings of a new [`Runtime`].
///
/// ```
/// use cellrt::{Bus, Runtime, Throttle};
///
/// let playstation = Runtime::builder().spes(6).bus(Bus::Dma).throttle(Throttle::CELL).build()?;
/// assert_eq!(playstation.spes(), 6);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    spes: Option<usize>,
    bus: Settings,
    spin: Duration,
    barrier: Variant,
    pinning: Pinning,
    hook: Hook,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            spes: None,
            bus: Settings::default(),
            spin: Duration::from_micros(50),
            barrier: Variant::default(),
            pinning: Pinning::default(),
            hook: Hook(Arc::new(|_| Ok(()))),
        }
    }
}

impl Builder {
    /// The number of SPEs, from 1 to 32. They may outnumber the cores. The default is one per core
    /// that the affinity mask and the CPU quota allow, less one for the engine on the DMA bus.
    pub fn spes(self, spes: usize) -> Self {
        Self { spes: Some(spes), ..self }
    }

    /// The bus. The default is [`Bus::Direct`].
    pub fn bus(mut self, bus: Bus) -> Self {
        self.bus.bus = bus;
        self
    }

    /// Limits the bandwidth of the DMA bus.
    pub fn throttle(mut self, throttle: Throttle) -> Self {
        self.bus.throttle = throttle;
        self
    }

    /// Has the DMA bus hold each command back for up to 0.26 ms, so that commands and signals
    /// overtake each other wherever no fence forbids it. A program that lacks one then soon fails
    /// with [`Error::Slot`]. The delays of each SPE follow from `seed`.
    pub fn reorder(mut self, seed: u64) -> Self {
        self.bus.reorder = Some(seed);
        self
    }

    /// The barrier that all jobs use, the FFT's too. The default is [`Variant::Signal`].
    pub fn barrier(self, barrier: Variant) -> Self {
        Self { barrier, ..self }
    }

    /// How long a waiting thread spins before it sleeps. The default is 50 µs, and with
    /// [`Duration::MAX`] an idle SPE never sleeps.
    pub fn spin(self, spin: Duration) -> Self {
        Self { spin, ..self }
    }

    /// The mode of one signal register, in every SPE. The default is [`SignalMode::Or`].
    pub fn signal_mode(mut self, signal: Signal, mode: SignalMode) -> Self {
        self.bus.signal_modes[signal as usize] = mode;
        self
    }

    /// Pins SPE 0 to the first of these cores, SPE 1 to the second and so on, in turn, and a DMA engine
    /// to the one after the SPEs'. They replace the caller's affinity mask, and may lie outside it, as isolated cores
    /// do. [`Runtime::pins`] says what the system granted.
    pub fn cores(self, ids: impl IntoIterator<Item = usize>) -> Self {
        // More than any mask holds is enough for the error, and the iterator may never end.
        Self { pinning: Pinning::To(ids.into_iter().take(1 << 11).collect()), ..self }
    }

    /// Pins no thread: the system moves them within the caller's affinity mask.
    pub fn unpinned(self) -> Self {
        Self { pinning: Pinning::Off, ..self }
    }

    /// Has each SPE's thread call `hook` with its number, once it is pinned and before any job: the place
    /// to set a priority. A DMA engine that has a thread calls it too, with the number after the last SPE's.
    ///
    /// A caller that stands in for an SPE keeps its own priority. See [`Job::pinned`](crate::Job::pinned).
    ///
    /// ```
    /// let refused = cellrt::Runtime::builder().on_start(|_| Err(std::io::Error::other("no rights")));
    /// assert_eq!(refused.build().unwrap_err().to_string(), "cannot start a thread: spe-0: no rights");
    /// ```
    pub fn on_start(self, hook: impl Fn(usize) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { hook: Hook(Arc::new(hook)), ..self }
    }

    /// The DMA bus, with a script.
    #[cfg(feature = "model")]
    pub(crate) fn scripted(mut self) -> Self {
        self.bus.is_immediate = true;
        self.bus(Bus::Dma)
    }

    /// Starts the threads.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, the direct bus is throttled or reordered, the system refuses memory or
    /// a thread, or the [hook](Self::on_start) fails. Its panic is resumed here. No thread is then left. It is no
    /// error if the system refuses to pin one.
    pub fn build(self) -> Result<Runtime> {
        let (cores, dma) = (Cores::new(self.pinning)?, self.bus.bus == Bus::Dma);
        let spes = self.spes.unwrap_or((cores.usable - usize::from(dma)).clamp(1, MAX_SPES));
        Error::check_range("the number of SPEs", 1, MAX_SPES, spes)?;
        self.bus.throttle.check()?;
        if !dma && (self.bus.throttle != Throttle::NONE || self.bus.reorder.is_some()) {
            return Err(Error::ThrottleWithoutDma);
        }
        let stores = &[LOCAL_STORE_BYTES; MAX_SPES][..spes];
        let eib =
            Eib::new(&self.bus, stores, dma && spes < cores.usable && !self.bus.is_immediate)?;
        let spin = Spin { time: self.spin, crowded: spes > cores.usable };
        let mut machine = Machine::new(eib, spin, self.barrier);
        machine.scribe = Scribe::new(self.bus.is_immediate);
        Threads::start(machine, cores, &self.hook).map(Runtime::of)
    }
}
