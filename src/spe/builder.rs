//! Configuring a runtime, and placing its threads.

use std::time::Duration;

use super::machine::Machine;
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
}

impl Default for Builder {
    fn default() -> Self {
        let spin = Duration::from_micros(50);
        Self { spes: None, bus: Settings::default(), spin, barrier: Variant::default() }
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

    /// Starts the threads.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, the direct bus is throttled or reordered, or the system refuses a thread.
    /// It is no error if the system refuses to pin one.
    pub fn build(self) -> Result<Runtime> {
        let (cores, dma) = (Cores::of_caller(), self.bus.bus == Bus::Dma);
        let spes = self.spes.unwrap_or((cores.usable - usize::from(dma)).clamp(1, MAX_SPES));
        Error::check_range("the number of SPEs", 1, MAX_SPES, spes)?;
        self.bus.throttle.check()?;
        if !dma && (self.bus.throttle != Throttle::NONE || self.bus.reorder.is_some()) {
            return Err(Error::ThrottleWithoutDma);
        }
        let stores = &[LOCAL_STORE_BYTES; MAX_SPES][..spes];
        let eib = Eib::new(&self.bus, stores, dma && spes < cores.usable);
        let spin = Spin { time: self.spin, crowded: spes > cores.usable };
        Runtime::start(Machine::new(eib, spin, self.barrier), cores)
    }
}

/// The cores that a runtime may use.
pub struct Cores {
    /// The caller's affinity mask, from its own core on, so that two processes do not both start at
    /// core 0. Empty where the system does not say.
    ids: Vec<usize>,
    /// How many of them the CPU quota pays for.
    pub usable: usize,
}

impl Cores {
    fn of_caller() -> Self {
        let mut ids: Vec<_> =
            core_affinity::get_core_ids().into_iter().flatten().map(|core| core.id).collect();
        let own = ids.iter().position(|&id| Some(id) == current_core());
        ids.rotate_left(own.unwrap_or(0));
        Self { ids, usable: std::thread::available_parallelism().map_or(1, usize::from) }
    }

    /// The core of thread number `thread`. The engine comes after the SPEs.
    pub fn of(&self, thread: usize) -> Option<usize> {
        thread.checked_rem(self.ids.len()).map(|index| self.ids[index])
    }

    /// Which of the first `threads` threads is pinned to the core that the caller is on now.
    pub fn shared_with_caller(&self, threads: usize) -> Option<usize> {
        let core = current_core()?;
        self.ids.iter().take(threads).position(|&id| id == core)
    }
}

/// The core that the calling thread is on, where the system says.
fn current_core() -> Option<usize> {
    #[cfg(target_os = "linux")]
    // SAFETY: the call has no preconditions.
    return unsafe { libc::sched_getcpu() }.try_into().ok();
    #[cfg(not(target_os = "linux"))]
    None
}
