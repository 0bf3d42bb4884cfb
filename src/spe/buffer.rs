//! Owned pieces of a local store.

use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::Ordering::Release;

use bytemuck::Pod;

use super::Spe;
use super::context::Core;
use crate::eib::{Extent, LINE, Mark};
use crate::{Error, Result};

/// A slice in an SPE's local store, which is given back when this is dropped. A new one holds
/// whatever was there before.
///
/// ```
/// use cellrt::{Error, LOCAL_STORE_BYTES, Runtime};
///
/// Runtime::new()?.run([()], |spe, ()| {
///     let mut all = spe.alloc::<u8>(LOCAL_STORE_BYTES)?;
///     all.fill(7);
///     assert!(matches!(spe.alloc::<u8>(1), Err(Error::LocalStore { free: 0, .. })));
///     drop(all);
///     spe.alloc::<u8>(1).map(drop)
/// })?;
/// # Ok::<(), cellrt::Error>(())
/// ```
pub struct Buffer<'spe, T> {
    pub(super) core: &'spe Core<'spe>,
    /// Aligned and initialised, and nothing else touches it but commands that own this buffer.
    data: *mut [T],
    home: Home,
}

/// What dropping a buffer does.
pub(super) enum Home {
    /// Frees these lines.
    Lines(Range<usize>),
    /// Sets the state of a slot.
    Slot(Mark),
}

impl<'spe, T: Pod> Buffer<'spe, T> {
    /// # Safety
    ///
    /// `len` aligned elements at `offset` bytes lie in the local store, and are the buffer's alone
    /// until it does what `home` says.
    pub(super) unsafe fn new(
        core: &'spe Core<'spe>,
        offset: usize,
        len: usize,
        home: Home,
    ) -> Self {
        const { assert!(align_of::<T>() <= LINE, "a local store aligns to 128 bytes at most") };
        let start = core.port.store.start().wrapping_add(offset);
        Self { core, data: std::ptr::slice_from_raw_parts_mut(start.cast(), len), home }
    }
}

impl<T> Buffer<'_, T> {
    /// The start, without borrowing elements that a command may be writing.
    #[inline]
    pub(crate) fn start(&self) -> *mut T {
        self.data.cast()
    }

    /// The place of the rows of `far` when they are packed from element `first`.
    pub(super) fn place(&self, first: usize, far: Extent) -> Result<Extent> {
        let elements = far.bytes() / size_of::<T>().max(1);
        Error::check_range("the length of a transfer", 0, self.data.len(), first + elements)?;
        Ok(far.packed_at(self.start().wrapping_add(first).cast()))
    }
}

impl<T> Deref for Buffer<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the invariant of `data`. A `Transfer` hides its buffer until it is complete.
        unsafe { &*self.data }
    }
}

impl<T> DerefMut for Buffer<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.data }
    }
}

impl<T> Drop for Buffer<'_, T> {
    fn drop(&mut self) {
        match &self.home {
            Home::Lines(lines) => self.core.lines.release(lines.clone()),
            Home::Slot(Mark { flags, value }) => {
                // SAFETY: the flags belong to the job, which outlives its SPEs.
                unsafe { &**flags }.iter().for_each(|flag| flag.store(*value, Release));
            }
        }
    }
}

impl Spe<'_, '_> {
    /// A buffer of `len` elements, aligned to 128 bytes.
    ///
    /// # Errors
    ///
    /// If the local store has no room.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<'_, T>> {
        let needed = len.saturating_mul(size_of::<T>());
        let full = || Error::LocalStore { spe: self.id(), needed, free: self.free_bytes() };
        let lines = self.core.lines.reserve(needed).ok_or_else(full)?;
        // SAFETY: the lines were free, and are reserved until the buffer frees them.
        Ok(unsafe { Buffer::new(&self.core, lines.start * LINE, len, Home::Lines(lines)) })
    }

    /// The bytes of the local store that no buffer or slot has.
    pub fn free_bytes(&self) -> usize {
        self.core.lines.free_bytes()
    }
}
