//! Aligned memory that its users divide among themselves.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// The unit and alignment of allocation in a local store: the Cell's cache line.
pub const LINE: usize = 128;

/// A block of initialised bytes, aligned to [`LINE`] and only ever reached through raw pointers.
pub struct Arena {
    /// The allocation, which has room to align the start. The allocator zeroes large blocks for
    /// free, by mapping fresh pages, only if it need not align them.
    block: NonNull<u8>,
    bytes: usize,
}

// SAFETY: an arena owns its bytes and hands out only raw pointers, whose users answer for them.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Sync for Arena {}

impl Arena {
    pub fn new(bytes: usize) -> Self {
        let layout = Self::layout(bytes);
        // SAFETY: the layout is not empty.
        let block = NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
        Self { block: block.unwrap_or_else(|| alloc::handle_alloc_error(layout)), bytes }
    }

    fn layout(bytes: usize) -> Layout {
        Layout::array::<u8>(bytes + LINE).expect("an arena is far smaller than the address space")
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.block.as_ptr().map_addr(|address| address.next_multiple_of(LINE))
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: this is the block and the layout of `new`.
        unsafe { alloc::dealloc(self.block.as_ptr(), Self::layout(self.bytes)) }
    }
}
