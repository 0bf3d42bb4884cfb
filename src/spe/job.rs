//! Running users' programs.

use bytemuck::Pod;
use parking_lot::Mutex;

use super::machine::Program;
use super::runtime::PpePart;
use super::slot::Slots;
use super::{Ppe, Runtime, Slot, Spe};
use crate::trace::Call;
use crate::{Error, Result};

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
}

impl Job {
    pub(super) fn new(runtime: Runtime) -> Self {
        Self { runtime, slots: Slots::default() }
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
        self.distribute(arguments, program, None)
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
            Some(&mut |ppe| once.take().map_or(Ok(()), |part| part(ppe))),
        )
    }

    fn distribute<'env, A: Send, R: Send>(
        &mut self,
        arguments: impl IntoIterator<Item = A>,
        program: impl Fn(&Spe<'_, 'env>, A) -> Result<R> + Sync,
        ppe: Option<PpePart<'_>>,
    ) -> Result<Vec<R>> {
        // One too many is enough for the error, and the iterator may never end.
        let arguments = arguments.into_iter().take(self.runtime.spes() + 1);
        let cells: Vec<_> = arguments.map(|argument| Mutex::new((Some(argument), None))).collect();
        let each = |spe: &Spe<'_, 'env>| {
            let (argument, result) = &mut *cells[spe.id()].lock();
            *result = argument.take().map(|argument| program(spe, argument)).transpose()?;
            Ok(())
        };
        let call = Call::begin("job", cells.len());
        self.runtime.run_on_each(cells.len(), &mut self.slots, call.as_ref(), &each, ppe)?;
        Ok(cells.into_iter().filter_map(|cell| cell.into_inner().1).collect())
    }

    /// Runs one of our own programs on the first `count` SPEs, without allocating.
    pub(crate) fn run_kernel(
        &mut self,
        count: usize,
        call: Option<&Call>,
        program: Program<'_, '_>,
    ) -> Result<()> {
        self.runtime.run_on_each(count, &mut self.slots, call, program, None)
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.runtime
    }
}
