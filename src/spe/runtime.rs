//! A runtime, and the two ways to give its threads work.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::desk::Terms;
use super::machine::{Program, Task};
use super::slot::Slots;
use super::threads::Threads;
use super::{Builder, Job, Ppe, Solo, Spe};
use crate::eib::{Bus, Traffic};
use crate::sync::Spin;
use crate::trace::Call;
use crate::{Error, Result, Simd};

/// SPEs: pinned threads that each own a local store of 256 KiB and wait for jobs.
///
/// A clone is another handle to the same SPEs, and so is a plan that runs [`on`](crate::Fft::on)
/// them. Dropping the last handle joins the threads. Jobs from several threads take turns.
///
/// ```
/// let runtime = cellrt::Runtime::builder().spes(3).build()?;
/// let squares = runtime.run([4, 5, 6], |spe, x| Ok((spe.id(), x * x)))?;
/// assert_eq!(squares, [(0, 16), (1, 25), (2, 36)]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone)]
pub struct Runtime(Arc<Pool>);

struct Pool {
    threads: Threads,
    /// Held for the length of a job.
    gate: ReentrantMutex<Gate>,
}

#[derive(Default)]
struct Gate {
    in_job: Cell<bool>,
    jobs: Cell<u64>,
}

/// The right to post the job with this number.
pub struct Turn<'a>(ReentrantMutexGuard<'a, Gate>);

impl<'a> Turn<'a> {
    /// Fails if this thread has the turn already.
    fn new(gate: ReentrantMutexGuard<'a, Gate>) -> Option<Self> {
        (!gate.in_job.replace(true)).then(|| {
            gate.jobs.set(gate.jobs.get() + 1);
            Self(gate)
        })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.in_job.set(false);
    }
}

/// What the calling thread does during a job.
pub enum Caller<'a> {
    Waits,
    /// It plays the SPE whose core it is on, if there is one, and would otherwise take that core.
    StandsIn,
    Runs(&'a mut dyn FnMut(&Ppe<'_>) -> Result<()>),
}

impl Runtime {
    /// One SPE per usable core, on the direct bus.
    ///
    /// # Errors
    ///
    /// If the system refuses a thread.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Other settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(super) fn of(threads: Threads) -> Self {
        Self(Arc::new(Pool { threads, gate: ReentrantMutex::default() }))
    }

    /// The number of SPEs.
    pub fn spes(&self) -> usize {
        self.0.threads.machine.desks.len()
    }

    /// How many cores the affinity mask, or the [chosen ones](Builder::cores), and the CPU quota allowed when the runtime was built.
    pub fn cores(&self) -> usize {
        self.0.threads.cores.usable
    }

    /// For each SPE, and then for an [engine](Self::has_engine), the core that the system pinned its thread
    /// to. `None` where pinning was [off](Builder::unpinned) or refused, as it always is on macOS.
    pub fn pins(&self) -> &[Option<usize>] {
        &self.0.threads.cores.pins
    }

    /// The bus.
    pub fn bus(&self) -> Bus {
        self.0.threads.machine.eib.bus
    }

    /// Whether a DMA engine has a core of its own, and so copies while SPEs compute.
    pub fn has_engine(&self) -> bool {
        self.0.threads.machine.eib.has_engine()
    }

    /// The bytes that all jobs so far have transferred.
    pub fn traffic(&self) -> Traffic {
        self.0.threads.machine.eib.traffic()
    }

    /// A job to declare slots in, or to run beside the caller.
    pub fn job(&self) -> Job {
        Job::new(self.clone())
    }

    /// Runs `program` on one SPE per argument, and returns their results. See [`Job::run`].
    pub fn run<'env, A: Send, R: Send>(
        &self,
        arguments: impl IntoIterator<Item = A>,
        program: impl Fn(&Spe<'_, 'env>, A) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.job().run(arguments, program)
    }

    /// The back end that its plans must use, if it records their kernels.
    pub(crate) fn simd(&self) -> Option<Simd> {
        self.0.threads.machine.scribe.simd()
    }

    /// The jobs of its script that have ended, and their kernels.
    #[cfg(feature = "model")]
    pub(crate) fn take_script(&self) -> (Vec<super::Scene>, Vec<Arc<super::Taped>>) {
        self.0.threads.machine.scribe.take()
    }

    /// Waits for the turn to run a job on `count` SPEs.
    pub(super) fn turn(&self, count: usize) -> Result<Turn<'_>> {
        let Pool { threads, gate } = &*self.0;
        if !(1..=self.spes()).contains(&count) {
            return Err(Error::Arguments { spes: self.spes() });
        }
        if threads.are_gone() {
            return Err(Error::Forked);
        }
        let gate = gate.try_lock().or_else(|| (!threads.include_caller()).then(|| gate.lock()));
        gate.and_then(Turn::new).ok_or(Error::Reentered)
    }

    /// Runs `program` once on each of the `count` SPEs that the turn was taken for.
    pub(super) fn run_on_each(
        &self,
        (turn, count): (Turn<'_>, usize),
        slots: &mut Slots,
        call: Option<&Call>,
        program: Program<'_, '_>,
        caller: Caller<'_>,
    ) -> Result<()> {
        let Threads { machine, cores, .. } = &self.0.threads;
        slots.reset();
        let mut task = Task::new(program, slots, count, call.is_some()).numbered(turn.0.jobs.get());
        let host = cores.shared_with_caller(count);
        let own = host.filter(|_| matches!(caller, Caller::StandsIn));
        task.host = host.filter(|_| own.is_none()).map(|id| id as u8);
        // How the caller waits, given which SPEs are still at work.
        let spin = || {
            let is_busy = |id: &usize| !machine.desks[*id].has_finished(task.number);
            let others = (0..count).filter(is_busy).count() + usize::from(machine.eib.has_engine());
            Spin {
                crowded: others >= cores.usable || host.as_ref().is_some_and(is_busy),
                ..machine.spin
            }
        };
        if let Caller::Runs(_) = caller {
            machine.mailboxes.ppe_present.store(true, Relaxed);
        }
        // SAFETY: desks are idle between turns, and nothing unwinds before the wait for them.
        unsafe { machine.post(task, Terms::Order, (0..count).filter(|&id| Some(id) != own)) };
        match (caller, own) {
            (Caller::Runs(part), _) => Ppe::play(machine, count, task.number, &spin, part),
            (_, Some(id)) => {
                machine.act(id, task);
                machine.ring_after_part(count, task.number);
            }
            (_, None) => {}
        }
        machine.join(0..count, spin(), call)
    }

    /// The SPEs that [`share`](Self::share) uses at most. More than one per core would not pay.
    pub(super) fn team_size(&self) -> usize {
        self.spes().min(self.cores())
    }

    /// Runs `program` on the caller, and on each SPE that is ready before the caller is done. So it
    /// must claim its work piece by piece, and has no peers to talk to.
    ///
    /// The caller stands in for the SPE whose core it is on, whose number is returned. If the SPEs
    /// are busy, it works alone.
    pub(super) fn share(
        &self,
        solo: &mut Solo,
        call: Option<&Call>,
        program: Program<'_, '_>,
    ) -> Result<usize> {
        let Pool { threads: threads @ Threads { machine, cores, .. }, gate } = &*self.0;
        let Some(turn) = gate.try_lock().and_then(Turn::new).filter(|_| !threads.are_gone()) else {
            return solo.run(0, call, program).map(|()| 0);
        };
        let own = cores.shared_with_caller(self.team_size()).unwrap_or(0);
        let helpers = (0..self.team_size()).filter(|&id| id != own);
        let task = Task::new(program, Slots::none(), self.team_size(), call.is_some())
            .numbered(turn.0.jobs.get());
        // SAFETY: as in `run_on_each`.
        unsafe { machine.post(task, Terms::Offer, helpers.clone()) };
        machine.attempt(|| solo.run(own, call, program));
        helpers.clone().for_each(|id| machine.desks[id].withdraw());
        machine.join(helpers, Spin { crowded: false, ..machine.spin }, call).map(|()| own)
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("spes", &self.spes()).field("bus", &self.bus()).finish()
    }
}
