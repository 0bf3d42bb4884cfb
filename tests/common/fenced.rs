//! Arrays between pages that no access survives.

#![cfg(unix)]

use bytemuck::Pod;

/// A multiple of every system's page.
const PAGE: usize = 1 << 16;

/// What the accessible bytes around an array hold: NaN, in either precision.
const FILL: u8 = 0xff;

#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// This many elements after an unmapped page.
    Start(usize),
    /// Ending at one.
    End,
}

pub struct Fenced<T> {
    /// The pages between the fences.
    pages: *mut [u8],
    data: *mut [T],
}

impl<T: Pod> Fenced<T> {
    pub fn new(data: &[T], place: Place) -> Self {
        let bytes = size_of_val(data);
        let before = if let Place::Start(elements) = place { elements * size_of::<T>() } else { 0 };
        let len = (before + bytes).next_multiple_of(PAGE);
        let first = if let Place::End = place { len - bytes } else { before };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: the mapping is new, and has room for the fences, the offset and the data.
        unsafe {
            let map =
                libc::mmap(std::ptr::null_mut(), len + 2 * PAGE, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(map, libc::MAP_FAILED);
            let pages = std::ptr::slice_from_raw_parts_mut(map.cast::<u8>().add(PAGE), len);
            protect(pages, libc::PROT_READ | libc::PROT_WRITE);
            (*pages).fill(FILL);
            let start = pages.cast::<u8>().add(first).cast::<T>();
            start.copy_from(data.as_ptr(), data.len());
            Self { pages, data: std::ptr::slice_from_raw_parts_mut(start, data.len()) }
        }
    }

    /// Makes any write fatal, even one of the same bits.
    pub fn frozen(self) -> Self {
        // SAFETY: the pages are ours.
        unsafe { protect(self.pages, libc::PROT_READ) };
        self
    }

    pub fn get(&self) -> &[T] {
        // SAFETY: the array is ours.
        unsafe { &*self.data }
    }

    pub fn get_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { &mut *self.data }
    }

    /// Whether nothing around the array was written.
    pub fn has_clean_margins(&self) -> bool {
        let first = self.data.addr() - self.pages.addr();
        // SAFETY: the pages are ours.
        let (before, rest) = unsafe { &*self.pages }.split_at(first);
        before.iter().chain(&rest[size_of_val(self.get())..]).all(|&byte| byte == FILL)
    }
}

unsafe fn protect(pages: *mut [u8], access: i32) {
    // SAFETY: the caller owns the pages.
    assert!(pages.is_empty() || unsafe { libc::mprotect(pages.cast(), pages.len(), access) } == 0);
}

impl<T> Drop for Fenced<T> {
    fn drop(&mut self) {
        // SAFETY: this is the mapping of `new`.
        unsafe { libc::munmap(self.pages.byte_sub(PAGE).cast(), self.pages.len() + 2 * PAGE) };
    }
}
