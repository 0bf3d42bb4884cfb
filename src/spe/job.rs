//! Running users' programs.

use bytemuck::Pod;

use super::handover::Handover;
use super::machine::Program;
use super::runtime::Caller;
use super::slot::Slots;
use super::{Ppe, Runtime, Slot, Spe};
use crate::trace::Call;
use crate::{Bus, Error, Result};

/// A division of the local stores into [`Slot`]s and free space, to run programs in.
///
/// ```
/// let mut job = cellrt::Runtime::new()?.job();
/// let slot = job.slot::<f32>(0, 4, 256)?;
/// let free = job.run([()], |spe, ()| Ok(spe.free_bytes()))?;
/// assert_eq!(free, [cellrt::LOCAL_STORE_BYTES - 4096]);
/// # Ok::<(), cellrt::Error>(())
/// ```
pub struct Job {
    runtime: Runtime,
    slots: Slots,
    pinned: bool,
}

impl Job {
    pub(super) fn new(runtime: Runtime) -> Self {
        Self { pinned: runtime.bus() == Bus::Dma, runtime, slots: Slots::default() }
    }

    /// Has every SPE's part run on that SPE's pinned thread, as it always does on the DMA bus.
    ///
    /// Otherwise a caller of [`run`](Self::run) that is on the core of one of the job's SPEs stands
    /// in for it, with its number and local store. That saves two switches of thread, which take
    /// longer than all the rest of a short job.
    #[must_use]
    pub fn pinned(self) -> Self {
        Self { pinned: true, ..self }
    }

    /// Sets aside `parts` parts of `part_len` elements in the local store of SPE `owner`.
    ///
    /// # Errors
    ///
    /// If the runtime has no such SPE, or its local store no room.
    pub fn slot<T: Pod>(&mut self, owner: usize, parts: usize, part_len: usize) -> Result<Slot<T>> {
        Error::check_range("the number of an SPE", 0, self.runtime.spes() - 1, owner)?;
        self.slots.declare(owner, parts, part_len)
    }

    /// Runs `program` on one SPE per argument, and returns their results in order. When it returns,
    /// in any way, all transfers are complete and all unread signals and mail are gone.
    ///
    /// If an SPE returns an error or panics, the waits of the others end with [`Error::Aborted`],
    /// and that first error is returned or its panic resumed here. The runtime stays usable.
    ///
    /// # Errors
    ///
    /// Also if there are no arguments or more than SPEs, if this thread is in a job of the same
    /// runtime, or in a forked child. Other threads wait for their turn, so a job must not wait for
    /// a thread that starts another job on the same runtime.
    pub fn run<'env, A: Send, R: Send>(
        &mut self,
        arguments: impl IntoIterator<Item = A>,
        program: impl Fn(&Spe<'_, 'env>, A) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let caller = if self.pinned { Caller::Waits } else { Caller::StandsIn };
        self.distribute(arguments, program, caller)
    }

    /// As [`run`](Self::run), while the calling thread runs `ppe` and can use the mailboxes.
    pub fn run_beside<'env, A: Send, R: Send>(
        &mut self,
        arguments: impl IntoIterator<Item = A>,
        program: impl Fn(&Spe<'_, 'env>, A) -> Result<R> + Sync,
        ppe: impl FnOnce(&Ppe<'_>) -> Result<()>,
    ) -> Result<Vec<R>> {
        let mut once = Some(ppe);
        self.distribute(
            arguments,
            program,
            Caller::Runs(&mut |ppe| once.take().map_or(Ok(()), |part| part(ppe))),
        )
    }

    fn distribute<'env, A: Send, R: Send>(
        &mut self,
        arguments: impl IntoIterator<Item = A>,
        program: impl Fn(&Spe<'_, 'env>, A) -> Result<R> + Sync,
        caller: Caller<'_>,
    ) -> Result<Vec<R>> {
        // One too many is enough for the error, and the iterator may never end.
        let arguments: Vec<_> = arguments.into_iter().take(self.runtime.spes() + 1).collect();
        let (count, call) = (arguments.len(), Call::begin("job", arguments.len()));
        let turn = self.runtime.turn(count)?;
        // SAFETY: with the turn taken, `each` runs once on every SPE, whatever the others do.
        let handover = unsafe { Handover::new(arguments) };
        let (shared, program) = (&handover, &program);
        // SAFETY: as above.
        let each = move |spe: &Spe<'_, 'env>| unsafe {
            shared.play(spe.id(), |argument| program(spe, argument))
        };
        self.runtime.run_on_each((turn, count), &mut self.slots, call.as_ref(), &each, caller)?;
        Ok(handover.finish())
    }

    /// Runs one of our own programs on the first `count` SPEs, without allocating.
    pub(crate) fn run_kernel(
        &mut self,
        count: usize,
        call: Option<&Call>,
        program: Program<'_, '_>,
    ) -> Result<()> {
        let turn = self.runtime.turn(count)?;
        self.runtime.run_on_each((turn, count), &mut self.slots, call, program, Caller::Waits)
    }
}
