//! Slots: the places in a local store that other SPEs can reach.
//!
//! Programs say when data has arrived with signals and barriers, and can get that wrong. Memory
//! safety rests on each part's state instead: nobody touches a part without having moved it to
//! `Busy` by a compare-and-swap, so an early access finds the wrong state and is an error.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};

use bytemuck::Pod;

use super::buffer::Home;
use super::{Buffer, MAX_SPES, Spe, Transfer};
use crate::eib::{Extent, LINE, LOCAL_STORE_BYTES, Mark, Route, Tag};
use crate::{Error, Result};

/// The state of one part of a [`Slot`]. Every job starts with all parts empty.
///
/// ```
/// use cellrt::{Error, Runtime, SlotState};
///
/// let mut job = Runtime::new()?.job();
/// let slot = job.slot::<u8>(0, 1, 16)?;
/// let early = job.run([()], |spe, ()| spe.take(slot).map(drop));
/// assert!(matches!(early, Err(Error::Slot { found: SlotState::Empty, .. })));
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotState {
    /// It can be written.
    Empty,
    /// A transfer or a buffer has it.
    Busy,
    /// It can be read, once.
    Full,
}

impl fmt::Display for SlotState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["empty", "in flight or in use", "full"][*self as usize])
    }
}

/// Neighbouring parts of one SPE's local store, which a [`Job`](super::Job) has set aside for data
/// that crosses between SPEs.
///
/// ```
/// use cellrt::{Runtime, Tag};
///
/// let mut job = Runtime::builder().spes(2).build()?.job();
/// let inbox = job.slot::<u32>(0, 2, 1)?; // in SPE 0: two parts of one element
/// let received = job.run([10, 20], |spe, value| {
///     let mut buffer = spe.alloc(1)?;
///     buffer[0] = value;
///     let _put = spe.put_to(Tag::new(0), buffer, [inbox.part(spe.id())])?;
///     spe.arrive_after(Tag::new(0))?;
///     spe.wait_barrier()?;
///     Ok(if spe.id() == 0 { spe.take(inbox)?.to_vec() } else { vec![] })
/// })?;
/// assert_eq!(received[0], [10, 20]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Slot<T> {
    layout: Layout,
    /// The layout's index in its job.
    index: usize,
    first: usize,
    count: usize,
    part_len: usize,
    element: PhantomData<fn() -> T>,
}

/// Where a declared slot lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Layout {
    owner: usize,
    offset: usize,
    parts: usize,
    part_bytes: usize,
    /// The index of its first part's state.
    state: usize,
}

impl<T> Slot<T> {
    /// Part `index` alone. Panics if there is none.
    pub fn part(self, index: usize) -> Self {
        self.parts(index..index + 1)
    }

    /// Some of the parts. Panics if they are out of range.
    pub fn parts(self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.count,
            "parts {range:?} of {}",
            self.count
        );
        Self { first: self.first + range.start, count: range.len(), ..self }
    }

    fn len(&self) -> usize {
        self.count * self.part_len
    }

    fn offset(&self) -> usize {
        self.layout.offset + self.first * self.layout.part_bytes
    }
}

/// The slots of a job.
#[derive(Default)]
pub struct Slots {
    layouts: Vec<Layout>,
    states: Vec<AtomicU8>,
    /// For each SPE, where its slots end.
    ends: [usize; MAX_SPES],
}

impl Slots {
    pub fn none() -> &'static Self {
        static NONE: Slots = Slots { layouts: Vec::new(), states: Vec::new(), ends: [0; MAX_SPES] };
        &NONE
    }

    /// The same slots. If there are none, every core has them in its cache already.
    #[inline]
    pub fn shared(&self) -> &Self {
        if self.layouts.is_empty() { Self::none() } else { self }
    }

    pub fn declare<T: Pod>(
        &mut self,
        owner: usize,
        parts: usize,
        part_len: usize,
    ) -> Result<Slot<T>> {
        Error::check_range("the number of parts of a slot", 0, LOCAL_STORE_BYTES, parts)?;
        Error::check_range("the length of a part of a slot", 0, LOCAL_STORE_BYTES, part_len)?;
        let (offset, part_bytes) = (self.reserved(owner), part_len.saturating_mul(size_of::<T>()));
        let (needed, free) = (parts.saturating_mul(part_bytes), LOCAL_STORE_BYTES - offset);
        if needed > free {
            return Err(Error::LocalStore { spe: owner, needed, free });
        }
        let (index, layout) = (
            self.layouts.len(),
            Layout { owner, offset, parts, part_bytes, state: self.states.len() },
        );
        self.layouts.push(layout);
        self.states.resize_with(layout.state + parts, AtomicU8::default);
        self.ends[owner] = (offset + needed).next_multiple_of(LINE);
        Ok(Slot { layout, index, first: 0, count: parts, part_len, element: PhantomData })
    }

    /// The bytes that slots take at the start of a local store.
    #[inline]
    pub fn reserved(&self, owner: usize) -> usize {
        self.ends[owner]
    }

    pub fn reset(&mut self) {
        self.states.fill_with(AtomicU8::default);
    }

    /// Moves every part of `slot` from `expected` to `Busy`, or none. The mark moves them to `then`.
    fn claim<T>(&self, slot: &Slot<T>, expected: SlotState, then: SlotState) -> Result<Mark> {
        // A slot of another job that has the same layout names the same memory, and is harmless.
        if self.layouts.get(slot.index) != Some(&slot.layout) {
            return Err(Error::ForeignSlot);
        }
        let states = &self.states[slot.layout.state + slot.first..][..slot.count];
        for (claimed, state) in states.iter().enumerate() {
            if let Err(found) =
                state.compare_exchange(expected as u8, SlotState::Busy as u8, Acquire, Acquire)
            {
                states[..claimed].iter().for_each(|state| state.store(expected as u8, Release));
                let found =
                    [SlotState::Empty, SlotState::Busy, SlotState::Full][usize::from(found)];
                return Err(Error::Slot { owner: slot.layout.owner, expected, found });
            }
        }
        Ok(Mark { flags: states, value: then as u8 })
    }
}

impl Spe<'_, '_> {
    /// Opens a full slot of this SPE's own as a buffer. Dropping that leaves the slot empty.
    ///
    /// # Errors
    ///
    /// If a part is not full, or the slot is another SPE's.
    pub fn take<T: Pod>(&self, slot: Slot<T>) -> Result<Buffer<'_, T>> {
        self.open(slot, SlotState::Full, SlotState::Empty)
    }

    /// Opens an empty slot of this SPE's own as a buffer. Dropping that leaves the slot full.
    ///
    /// # Errors
    ///
    /// If a part is not empty, or the slot is another SPE's.
    pub fn fill<T: Pod>(&self, slot: Slot<T>) -> Result<Buffer<'_, T>> {
        self.open(slot, SlotState::Empty, SlotState::Full)
    }

    fn open<T: Pod>(
        &self,
        slot: Slot<T>,
        expected: SlotState,
        then: SlotState,
    ) -> Result<Buffer<'_, T>> {
        if slot.layout.owner != self.id() {
            return Err(Error::NotOwner { spe: self.id(), owner: slot.layout.owner });
        }
        let mark = self.core.task.slots.claim(&slot, expected, then)?;
        // SAFETY: the job has set the parts aside, and they are busy until the buffer marks them.
        Ok(unsafe { Buffer::new(&self.core, slot.offset(), slot.len(), Home::Slot(mark)) })
    }

    /// Starts to copy consecutive pieces of `buffer` into empty `slots`, in any local stores. Each
    /// slot is one command, and is full once that completes.
    ///
    /// # Errors
    ///
    /// If a part is not empty, or the buffer is too short. The slots before that one are written.
    pub fn put_to<'spe, T: Pod>(
        &'spe self,
        tag: Tag,
        buffer: impl Into<Transfer<'spe, Buffer<'spe, T>>>,
        slots: impl IntoIterator<Item = Slot<T>>,
    ) -> Result<Transfer<'spe, Buffer<'spe, T>>> {
        self.exchange(tag, self.own(buffer)?, slots, false)
    }

    /// Starts to copy full `slots`, in any local stores, into consecutive pieces of `buffer`. Each
    /// slot is one command, and is empty once that completes.
    ///
    /// # Errors
    ///
    /// If a part is not full, or the buffer is too short. The slots before that one are emptied.
    pub fn get_from<'spe, T: Pod>(
        &'spe self,
        tag: Tag,
        buffer: impl Into<Transfer<'spe, Buffer<'spe, T>>>,
        slots: impl IntoIterator<Item = Slot<T>>,
    ) -> Result<Transfer<'spe, Buffer<'spe, T>>> {
        self.exchange(tag, self.own(buffer)?, slots, true)
    }

    fn exchange<'spe, T: Pod>(
        &'spe self,
        tag: Tag,
        mut transfer: Transfer<'spe, Buffer<'spe, T>>,
        slots: impl IntoIterator<Item = Slot<T>>,
        get: bool,
    ) -> Result<Transfer<'spe, Buffer<'spe, T>>> {
        let (expected, then) = if get {
            (SlotState::Full, SlotState::Empty)
        } else {
            (SlotState::Empty, SlotState::Full)
        };
        let (tag, mut first) = (transfer.follow(tag), 0);
        for slot in slots {
            let (peer, bytes) = (slot.layout.owner, slot.count * slot.layout.part_bytes);
            self.core.check_peer(peer)?;
            let start = self.core.machine.eib.ports[peer].store.start().wrapping_add(slot.offset());
            let far = Extent { start, rows: 1, row_bytes: bytes, stride: bytes };
            let near = transfer.buffer().place(first, far)?;
            let mark = self.core.task.slots.claim(&slot, expected, then)?;
            // SAFETY: the parts are busy until the command marks them, and pieces do not overlap.
            unsafe { transfer.copy(tag, near, far, Route { get, peer: Some(peer) }, Some(mark)) };
            first += bytes / size_of::<T>().max(1);
        }
        Ok(transfer)
    }
}
