//! Moving data between the levels of the cache.

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch changes nothing that a program can see, and never faults.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address,
            options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// The same pointer, which the optimiser keeps in a register instead of deriving it from others.
#[inline(always)]
pub fn opaque<T>(pointer: *mut T) -> *mut T {
    #[allow(unused_mut, reason = "other CPUs have no assembly")]
    let mut address = pointer.addr();
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the assembly is no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) address, options(pure, nomem, nostack, preserves_flags));
    }
    pointer.with_addr(address)
}

/// Copies rows of `bytes` bytes, given as `(from, to)`, that another core will read next.
///
/// An ordinary store first has to win its line back from that core's cache, which between cores
/// that share no cache holds a copy under 7 GB/s. A streaming store does not wait for that.
///
/// # Safety
///
/// As for `copy_nonoverlapping`, for each row.
pub unsafe fn copy_past_the_cache(rows: impl Iterator<Item = (*const u8, *mut u8)>, bytes: usize) {
    for (from, to) in rows {
        #[cfg(target_arch = "x86_64")]
        if (to.addr() | bytes).is_multiple_of(16) {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
            for at in (0..bytes).step_by(16) {
                // SAFETY: the caller's promise, `to` is aligned, and the fence below follows.
                unsafe { _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast())) }
            }
            continue;
        }
        // SAFETY: the caller's promise.
        unsafe { from.copy_to_nonoverlapping(to, bytes) }
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
