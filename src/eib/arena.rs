//! Aligned memory that its users divide among themselves.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use bytemuck::Pod;

use crate::{Error, Result};

/// The unit and alignment of allocation in a local store: the Cell's cache line.
pub const LINE: usize = 128;

/// A block of initialised bytes, aligned to [`LINE`].
pub struct Arena {
    /// The allocation, which has room to align the start. The allocator zeroes large blocks for
    /// free, by mapping fresh pages, only if it need not align them.
    block: NonNull<u8>,
    bytes: usize,
}

// SAFETY: an arena owns its bytes and shares only raw pointers, whose users answer for them.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Sync for Arena {}

impl Arena {
    /// A block for `len` elements, or an error if there is no memory for it.
    pub fn of<T>(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        // SAFETY: the layout is not empty.
        let block =
            Self::layout(bytes).and_then(|it| NonNull::new(unsafe { alloc::alloc_zeroed(it) }));
        let arena = Self { block: block.ok_or(Error::Memory { bytes })?, bytes };
        #[cfg(target_os = "linux")]
        arena.ask_for_huge_pages();
        Ok(arena)
    }

    /// Strips of a large array touch more small pages than the TLB holds. A refusal only costs speed.
    #[cfg(target_os = "linux")]
    fn ask_for_huge_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;
        let start = self.start().map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        let len =
            (self.start().addr() + self.bytes).saturating_sub(start.addr()) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: those pages are ours, and the advice changes none of their contents.
            unsafe { libc::madvise(start.cast(), len, libc::MADV_HUGEPAGE) };
        }
    }

    fn layout(bytes: usize) -> Option<Layout> {
        Layout::array::<u8>(bytes.checked_add(LINE)?).ok()
    }

    fn own_layout(&self) -> Layout {
        Self::layout(self.bytes).expect("the block has it")
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.block.as_ptr().map_addr(|address| address.next_multiple_of(LINE))
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// All of it. No pointer from [`start`](Self::start) may be in use meanwhile.
    #[inline]
    pub fn as_mut_slice<T: Pod>(&mut self) -> &mut [T] {
        // SAFETY: the bytes are initialised and ours, and the borrow is exclusive.
        bytemuck::cast_slice_mut(unsafe {
            std::slice::from_raw_parts_mut(self.start(), self.bytes)
        })
    }
}

impl Clone for Arena {
    fn clone(&self) -> Self {
        // As for a `Vec`, a clone has no way to return an error.
        let copy = Self::of::<u8>(self.bytes);
        let copy = copy.unwrap_or_else(|_| alloc::handle_alloc_error(self.own_layout()));
        // SAFETY: both have that many bytes, and whoever clones an arena is not writing to it.
        unsafe { self.start().copy_to_nonoverlapping(copy.start(), self.bytes) };
        copy
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: this is the block and the layout of `of`.
        unsafe { alloc::dealloc(self.block.as_ptr(), self.own_layout()) }
    }
}
