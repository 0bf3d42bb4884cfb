//! What the threads of a runtime share, and how each plays its part in a job.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};

use super::Spe;
use super::barrier::{BuiltIn, Variant};
use super::desk::{Desk, Terms};
use super::mailbox::Mailboxes;
use super::script::Scribe;
use super::slot::Slots;
use crate::eib::{Eib, LINE, Register, Settings};
use crate::sync::{Doorbell, Spin};
use crate::trace::{Call, Log};
use crate::{Error, Result};

/// A job as its SPEs see it. What it borrows lives on the caller's stack.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    program: Program<'a, 'static>,
    pub slots: &'a Slots,
    pub count: usize,
    pub number: u64,
    pub traced: bool,
    /// The SPE whose core the caller is waiting on, if any.
    pub host: Option<u8>,
}

const _: () = assert!(cfg!(loom) || size_of::<Desk<Task>>() <= 64, "a desk is one cache line");

/// An SPE program whose main memory is borrowed for `'env`.
pub type Program<'a, 'env> = &'a (dyn Fn(&Spe<'_, 'env>) -> Result<()> + Sync);

impl<'a> Task<'a> {
    pub fn new<'env: 'a>(
        program: Program<'a, 'env>,
        slots: &'a Slots,
        count: usize,
        traced: bool,
    ) -> Self {
        // SAFETY: `'env` only marks an `Spe`, to limit what the program may transfer. It outlives
        // the task, and so every transfer, because an SPE drains its queue before it leaves a task.
        let program =
            unsafe { std::mem::transmute::<Program<'a, 'env>, Program<'a, 'static>>(program) };
        Self { program, slots: slots.shared(), count, number: 0, traced, host: None }
    }

    pub fn numbered(self, number: u64) -> Self {
        Self { number, ..self }
    }
}

/// The first thing that went wrong in a job.
enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

pub struct Machine {
    pub eib: Eib,
    pub desks: Box<[CachePadded<Desk<Task<'static>>>]>,
    /// What each SPE's thread waits behind between jobs. In a job it waits behind its port's bell.
    job_bells: Box<[CachePadded<Doorbell>]>,
    pub variant: Variant,
    pub barrier: Box<dyn BuiltIn>,
    pub mailboxes: Mailboxes,
    pub logs: Box<[Mutex<Log>]>,
    pub scribe: Scribe,
    pub caller: CachePadded<Doorbell>,
    pub spin: Spin,
    /// Whether the job has sent or waited for any signal or mail.
    messaged: CachePadded<AtomicBool>,
    failure: Mutex<Option<Failure>>,
    quit: AtomicBool,
}

impl Machine {
    pub fn new(eib: Eib, spin: Spin, variant: Variant) -> Self {
        let spes = eib.ports.len();
        Self {
            eib,
            desks: (0..spes).map(|_| Desk::new().into()).collect(),
            job_bells: (0..spes).map(|_| CachePadded::default()).collect(),
            variant,
            barrier: variant.build(spes),
            mailboxes: Mailboxes::new(spes),
            logs: (0..spes).map(|_| Mutex::default()).collect(),
            scribe: Scribe::default(),
            caller: CachePadded::default(),
            spin,
            messaged: CachePadded::default(),
            failure: Mutex::default(),
            quit: AtomicBool::new(false),
        }
    }

    /// The life of SPE `id`.
    pub fn run_spe(&self, id: usize) {
        let (desk, bell) = (&self.desks[id], &self.job_bells[id]);
        let next = || desk.accept().map(Some).or_else(|| self.is_quitting().then_some(None));
        let mut spin = self.spin;
        while let Some(task) = bell.wait(spin, next) {
            let Task { count, number, host, .. } = task;
            self.act(id, task);
            desk.finish();
            self.ring_after_part(count, number);
            // The caller needs this core to learn that the job is done.
            spin.crowded = self.spin.crowded || host == Some(id as u8);
        }
    }

    /// Does the part of SPE `id`, on its own thread or on a caller that stands in for it.
    pub fn act(&self, id: usize, task: Task<'_>) {
        let arrivals = self.play(id, id, task);
        self.desks[id].sign_off(task.number, arrivals);
    }

    /// Wakes those in job `number` of `count` SPEs who may be waiting for one that has signed off.
    pub fn ring_after_part(&self, count: usize, number: u64) {
        // The flag is read lazily, after the ring's fence.
        let waiting =
            |&peer: &usize| self.messaged.load(Relaxed) && !self.desks[peer].has_finished(number);
        let peers = (0..count).filter(waiting).map(|peer| &*self.eib.ports[peer].bell);
        Doorbell::ring_all(peers.chain([&*self.caller]));
    }

    /// Runs the task on this thread as SPE `id`, with the local store of port `port`. Returns how
    /// often it arrived at the barrier.
    fn play(&self, id: usize, port: usize, task: Task<'_>) -> u64 {
        let spe = Spe::new(self, id, port, task);
        // A failure is noted before the SPE drains forgotten transfers, which then keep no time.
        self.attempt(|| (task.program)(&spe));
        spe.leave_barrier()
    }

    /// Runs a part of the job. If it fails, the job has failed.
    pub fn attempt(&self, part: impl FnOnce() -> Result<()>) {
        let failure = match panic::catch_unwind(AssertUnwindSafe(part)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => Failure::Error(error),
            Err(payload) => Failure::Panic(payload),
        };
        // A later failure is only an echo of the first. Its destructor might panic in turn.
        let echo = {
            let mut first = self.failure.lock();
            if first.is_none() { first.replace(failure) } else { Some(failure) }
        };
        std::mem::forget(panic::catch_unwind(AssertUnwindSafe(|| drop(echo))));
        self.eib.fail();
        self.caller.ring();
    }

    /// One look at a wait `on` something of SPE `spe`. It ends when `attempt` succeeds, when the job
    /// fails, or when all who could end it have finished, which `deserted` says.
    #[inline]
    pub fn expect<R>(
        &self,
        on: &'static str,
        spe: usize,
        attempt: impl Fn() -> Option<R>,
        deserted: impl Fn() -> bool,
    ) -> Option<Result<R>> {
        // The other side may act, or fail, just before it finishes, so that is asked first.
        let deserted = deserted();
        match attempt() {
            Some(value) => Some(Ok(value)),
            None if self.eib.has_failed() => Some(Err(Error::Aborted)),
            None => deserted.then_some(Err(Error::Deserted { spe, on })),
        }
    }

    /// Hands the task to `spes`.
    ///
    /// # Safety
    ///
    /// Their desks are idle and the caller's alone, and `task` stays borrowed until they are again.
    #[inline]
    pub unsafe fn post(
        &self,
        task: Task<'_>,
        terms: Terms,
        spes: impl Iterator<Item = usize> + Clone,
    ) {
        // SAFETY: the caller's promise, and an SPE follows no borrow of a task that it has finished.
        unsafe {
            let task = std::mem::transmute::<Task<'_>, Task<'static>>(task);
            spes.clone().for_each(|id| self.desks[id].post(task, terms));
        }
        Doorbell::ring_all(spes.map(|id| &*self.job_bells[id]));
    }

    #[inline]
    pub fn note_message(&self) {
        if !self.messaged.load(Relaxed) {
            self.messaged.store(true, Relaxed);
        }
    }

    /// Waits for `spes` to leave the job, and passes on how it ended.
    pub fn join(
        &self,
        spes: impl Iterator<Item = usize> + Clone,
        spin: Spin,
        call: Option<&Call>,
    ) -> Result<()> {
        self.caller.wait(spin, || spes.clone().all(|id| self.desks[id].is_idle()).then_some(()));
        self.scribe.end_job(|| spes.clone().count(), self.eib.has_failed());
        self.conclude(spes.map(|id| (id, id)), call)
    }

    /// Tidies up after a job, emits the records of each SPE and its port, and passes on a failure.
    fn conclude(
        &self,
        spes: impl Iterator<Item = (usize, usize)>,
        call: Option<&Call>,
    ) -> Result<()> {
        if self.messaged.load(Relaxed) {
            self.messaged.store(false, Relaxed);
            self.barrier.reset();
            self.mailboxes.reset();
            self.eib.ports.iter().flat_map(|port| port.signals.iter()).for_each(Register::reset);
        }
        let mut failure = None;
        if self.eib.has_failed() {
            self.eib.recover();
            failure = self.failure.lock().take();
        }
        if let Some(call) = call {
            call.emit(spes.flat_map(|(id, port)| {
                let own = MutexGuard::map(self.logs[port].lock(), |log| log);
                let served = MutexGuard::map(self.eib.ports[port].server.lock(), |it| &mut it.log);
                [(id, own), (id, served)]
            }));
        }
        match failure {
            None => Ok(()),
            Some(Failure::Error(error)) => Err(error),
            Some(Failure::Panic(payload)) => panic::resume_unwind(payload),
        }
    }

    pub fn is_quitting(&self) -> bool {
        self.quit.load(Acquire)
    }

    /// Tells all threads to end.
    pub fn quit(&self) {
        self.quit.store(true, Release);
        Doorbell::ring_all(self.job_bells.iter().map(|bell| &**bell));
        self.eib.wake_engine();
    }
}

/// One SPE on the calling thread, on the direct bus, with a local store of its own.
pub struct Solo(Box<Machine>);

impl Solo {
    pub fn new(store_bytes: usize) -> Result<Self> {
        let eib = Eib::new(&Settings::default(), &[store_bytes.next_multiple_of(LINE)], false)?;
        let spin = Spin { time: Duration::ZERO, crowded: false };
        Ok(Self(Box::new(Machine::new(eib, spin, Variant::default()))))
    }

    /// The whole local store, for a kernel that needs nothing else of an SPE.
    #[inline]
    pub fn store(&mut self) -> *mut u8 {
        self.0.eib.ports[0].store.start()
    }

    /// Runs `program`, which has no peers, under the name of SPE `id`.
    pub fn run(&mut self, id: usize, call: Option<&Call>, program: Program<'_, '_>) -> Result<()> {
        self.0.play(id, 0, Task::new(program, Slots::none(), 1, call.is_some()));
        self.0.conclude(std::iter::once((id, 0)), call)
    }
}
