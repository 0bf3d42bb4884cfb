//! An SPE during a job: who it is, how it waits, and what it records.

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::marker::PhantomData;
use std::time::Instant;

use super::barrier::Seat;
use super::machine::{Machine, Task};
use super::script::Event;
use super::store::Lines;
use crate::eib::{Bus, Command, Port, Tag, Tags, Work};
use crate::trace::{Log, What};
use crate::{Error, Result, Simd};

/// One SPE, as its program sees it.
///
/// Main memory that the program transfers must be borrowed for all of `'env`, which outlives the
/// job. Methods come in five groups: buffers and transfers ([`alloc`](Self::alloc),
/// [`get`](Self::get), [`put`](Self::put)), tiles ([`read`](Self::read), [`write`](Self::write)),
/// slots ([`put_to`](Self::put_to), [`take`](Self::take)), signals with the barrier
/// ([`arrive`](Self::arrive)), and mailboxes ([`read_mail`](Self::read_mail)).
///
/// ```
/// use cellrt::{Runtime, Tag};
///
/// let (input, mut output) = ([1.0f32, 2.0, 3.0, 4.0], [0.0; 4]);
/// let halves = input.chunks(2).zip(output.chunks_mut(2));
/// Runtime::builder().spes(2).build()?.run(halves, |spe, (from, to)| {
///     let mut buffer = spe.get(Tag::new(0), spe.alloc(2)?, from)?.wait();
///     buffer.iter_mut().for_each(|x| *x *= 10.0);
///     spe.put(Tag::new(0), buffer, to)?.wait();
///     Ok(())
/// })?;
/// assert_eq!(output, [10.0, 20.0, 30.0, 40.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
///
/// Memory that might be freed before a transfer completes is refused:
///
/// ```compile_fail,E0597
/// # use cellrt::{Runtime, Tag};
/// Runtime::new().unwrap().run([()], |spe, ()| {
///     let mut local = [0u8; 16];
///     std::mem::forget(spe.put(Tag::new(0), spe.alloc(16)?, &mut local[..])?);
///     Ok(())
/// });
/// ```
pub struct Spe<'job, 'env> {
    pub(super) core: Core<'job>,
    /// Invariant: with a shorter `'env`, a forgotten put could write into freed memory.
    env: PhantomData<fn(&'env ()) -> &'env ()>,
}

/// The part of an SPE that its buffers and transfers borrow.
pub(super) struct Core<'job> {
    pub id: usize,
    pub machine: &'job Machine,
    pub port: &'job Port,
    pub task: Task<'job>,
    pub lines: Lines,
    pub seat: RefCell<Seat>,
    /// Whether it has arrived at the barrier and not passed.
    pub arrived: Cell<bool>,
    log: RefCell<Log>,
    /// The index of `port`, and the start of the job if it is traced.
    home: usize,
    started: Option<Instant>,
}

impl<'job> Spe<'job, '_> {
    pub(super) fn new(machine: &'job Machine, id: usize, home: usize, task: Task<'job>) -> Self {
        let (port, mut log) = (&machine.eib.ports[home], Log::default());
        if task.traced {
            log = std::mem::take(&mut machine.logs[home].lock());
            log.prepare();
            if machine.eib.bus == Bus::Dma {
                port.server.lock().log.prepare();
            }
        }
        let core = Core {
            id,
            machine,
            port,
            task,
            lines: Lines::new(task.slots.reserved(home)..port.store.bytes()),
            seat: RefCell::new(Seat::new(home, task.count)),
            arrived: Cell::new(false),
            log: RefCell::new(log),
            home,
            started: task.traced.then(Instant::now),
        };
        Self { core, env: PhantomData }
    }

    /// This SPE's number, from 0.
    pub fn id(&self) -> usize {
        self.core.id
    }

    /// The SPEs in this job.
    pub fn count(&self) -> usize {
        self.core.task.count
    }

    /// The bus that this job runs on.
    #[inline]
    pub fn bus(&self) -> Bus {
        self.core.machine.eib.bus
    }

    /// Names what the SPE does, in a trace, until the result is dropped. `size` is recorded with it.
    #[inline]
    pub fn stage(&self, name: &'static str, size: usize) -> Stage<'_> {
        self.core.note(|| Event::Enter(name));
        Stage { core: &self.core, name, size, start: self.core.now() }
    }

    /// Runs one of our kernels on reals of type `T`, as a stage. Calls of the same name, size and `kind` do the
    /// same operations. A recorded job runs each kind twice more, and names the back end for that.
    ///
    /// # Safety
    ///
    /// On the DMA bus the kernel writes only to the local store, to which no reference is in use.
    #[inline(always)]
    #[cfg_attr(
        not(feature = "model"),
        allow(unused_variables, clippy::extra_unused_type_parameters)
    )]
    pub(crate) unsafe fn compute<T>(
        &self,
        (name, size): (&'static str, usize),
        kind: impl Hash,
        mut kernel: impl FnMut(Option<Simd>),
    ) {
        let _stage = self.stage(name, size);
        #[cfg(feature = "model")]
        if self.core.machine.scribe.is_on() {
            // SAFETY: the caller's promise.
            unsafe { self.tape::<T>((name, size), kind, &mut || kernel(Some(Simd::Spu))) };
        }
        kernel(None);
    }
}

impl Drop for Core<'_> {
    /// Completes even the commands whose transfers were forgotten, before `'env` can end.
    fn drop(&mut self) {
        if self.machine.eib.bus == Bus::Dma {
            self.stall(Tags::ALL, || (self.port.outstanding() == 0).then_some(()));
        }
        if self.task.traced {
            let Machine { eib, spin, .. } = self.machine;
            let (thread, self_served) =
                (std::thread::current().id(), eib.bus == Bus::Dma && !eib.has_engine());
            self.record(What::Job { thread, crowded: spin.crowded, self_served }, self.started);
            *self.machine.logs[self.home].lock() = self.log.take();
        }
    }
}

impl Core<'_> {
    /// The time, if the job is traced.
    #[inline]
    pub fn now(&self) -> Option<Instant> {
        self.task.traced.then(Instant::now)
    }

    /// Records an interval from a time that [`now`](Self::now) gave.
    #[inline]
    pub fn record(&self, what: What, start: Option<Instant>) {
        if let Some(start) = start {
            self.log.borrow_mut().push(what, start);
        }
    }

    /// Adds to the script, if there is one.
    #[inline(always)]
    pub fn note(&self, event: impl FnOnce() -> Event) {
        self.machine.scribe.note(self.id, event);
    }

    pub fn check_peer(&self, peer: usize) -> Result<()> {
        Error::check_range("the number of an SPE in this job", 0, self.task.count - 1, peer)
    }

    #[inline]
    fn block<R>(&self, what: What, mut ready: impl FnMut() -> Option<R>) -> R {
        ready().unwrap_or_else(|| {
            let start = self.now();
            let value = self.machine.eib.wait(self.port, self.machine.spin, ready);
            self.record(what, start);
            value
        })
    }

    /// Waits for something that this SPE's own commands will bring about, and so cannot fail.
    #[inline]
    pub fn stall<R>(&self, tags: Tags, ready: impl FnMut() -> Option<R>) -> R {
        self.block(What::Stall { tags: tags.0 }, ready)
    }

    /// Waits for something from another thread. See [`Machine::expect`].
    #[inline]
    pub fn wait<R>(
        &self,
        on: &'static str,
        spe: usize,
        attempt: impl Fn() -> Option<R>,
        deserted: impl Fn() -> bool,
    ) -> Result<R> {
        self.machine.note_message();
        self.block(What::Wait { on }, || self.machine.expect(on, spe, &attempt, &deserted))
    }

    /// The SPEs of this job that have finished, as a mask.
    #[inline]
    pub fn finished(&self) -> u32 {
        let desks = self.machine.desks[..self.task.count].iter().enumerate();
        desks
            .fold(0, |mask, (id, desk)| mask | u32::from(desk.has_finished(self.task.number)) << id)
    }

    /// Whether all other SPEs of this job have finished.
    pub fn is_last(&self) -> bool {
        self.finished().count_ones() as usize == self.task.count - 1
    }

    /// Serves this SPE's queue, unless the engine does.
    #[inline]
    pub fn help(&self) {
        self.machine.eib.help(self.port);
    }

    /// Called by every poll, so that a loop of polls makes progress, and ends if the job fails.
    pub fn poll(&self) -> Result<()> {
        self.help();
        if self.machine.eib.has_failed() { Err(Error::Aborted) } else { Ok(()) }
    }

    /// Issues a command, once the queue has room.
    ///
    /// # Safety
    ///
    /// The promise that [`Work`] describes.
    pub unsafe fn issue(&self, tag: Tag, work: Work) {
        self.stall(Tags::default(), || self.port.has_room().then_some(()));
        let _script = match work {
            Work::Copy { from, to, route, .. } => self.machine.scribe.script().map(|mut script| {
                let (rows, row_bytes) = if route.get { from } else { to }.runs();
                script.push(self.id, Event::Copy { tag, route, rows, row_bytes });
                script
            }),
            Work::Signal { .. } => None,
        };
        let command = Command { work, tag, issued: self.now() };
        // SAFETY: the caller's promise, and the queue has room.
        unsafe { self.machine.eib.issue(self.port, command, &mut self.log.borrow_mut()) }
    }
}

/// A named stretch of an SPE program, which ends when this is dropped.
///
/// ```
/// let sums = cellrt::Runtime::new()?.run([1..=100], |spe, numbers| {
///     let _stage = spe.stage("sum", 100);
///     Ok(numbers.sum::<u32>())
/// })?;
/// assert_eq!(sums, [5050]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[must_use = "the stage ends when this is dropped"]
pub struct Stage<'spe> {
    core: &'spe Core<'spe>,
    name: &'static str,
    size: usize,
    start: Option<Instant>,
}

impl Drop for Stage<'_> {
    #[inline]
    fn drop(&mut self) {
        let Self { core, name, size, start } = *self;
        core.record(What::Stage { name, size }, start);
        core.note(|| Event::Leave(name, size));
    }
}
