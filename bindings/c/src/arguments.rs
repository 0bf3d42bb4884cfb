//! Checking the pointers that C hands over.

use crate::status::{Failure, Status, guard};

/// Checks all that can be known of `len` elements at `start`. No elements may be anywhere.
#[inline(always)]
pub fn array<T>(name: &str, start: *const T, len: usize) -> Result<*mut [T], Failure> {
    let start = if len == 0 { std::ptr::dangling() } else { start };
    let fault = if start.is_null() {
        "is null"
    } else if !start.is_aligned() {
        "is not aligned for its type"
    } else if len > isize::MAX as usize / size_of::<T>() {
        "would be larger than any memory"
    } else {
        return Ok(std::ptr::slice_from_raw_parts_mut(start.cast_mut(), len));
    };
    Err(Failure::argument(name, fault))
}

#[inline(always)]
pub fn one<T>(name: &str, at: *const T) -> Result<*mut T, Failure> {
    array(name, at, 1).map(<*mut [T]>::cast)
}

/// Sets `*place` to a new object, or to null on a failure.
pub unsafe fn hand_out<T>(place: *mut *mut T, make: impl FnOnce() -> Result<T, Failure>) -> Status {
    guard(|| {
        // SAFETY: the crate's contract.
        let place = unsafe { &mut *one("the place for the result", place)? };
        *place = std::ptr::null_mut();
        *place = Box::into_raw(Box::new(make()?));
        Ok(())
    })
}

/// Frees what [`hand_out`] gave, unless it is null.
pub unsafe fn free<T>(object: *mut T) {
    if !object.is_null() {
        guard(|| {
            // SAFETY: the crate's contract.
            drop(unsafe { Box::from_raw(object) });
            Ok(())
        });
    }
}
