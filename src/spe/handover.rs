//! Moving each SPE's argument to it, and its result back.
//!
//! An SPE touches no memory for this but its argument's and its result's. A lock or a flag beside
//! them would cross between the cores twice more, which is a third of the cost of a short job.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::Result;

/// The arguments of a job that is sure to run on every one of their SPEs, and room for the results.
pub struct Handover<A, R> {
    /// Both are empty as far as they know: the SPEs own what lies in their capacity.
    _arguments: Vec<A>,
    results: Vec<R>,
    places: (*const A, *mut R),
    count: usize,
    /// The SPEs that left no result, as a mask.
    failed: AtomicU32,
}

// SAFETY: each argument and each result is only moved, from one thread to one other.
unsafe impl<A: Send, R: Send> Sync for Handover<A, R> {}

/// Sets a bit in a mask, unless it is forgotten.
struct Failure<'a>(&'a AtomicU32, usize);

impl Drop for Failure<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(1 << self.1, Relaxed);
    }
}

impl<A, R> Handover<A, R> {
    /// # Safety
    ///
    /// There are at most 32 arguments, and [`play`](Self::play) is called exactly once for each
    /// before the handover is finished or dropped.
    pub unsafe fn new(mut arguments: Vec<A>) -> Self {
        let (count, mut results) = (arguments.len(), Vec::with_capacity(arguments.len()));
        // SAFETY: this only gives up the elements.
        unsafe { arguments.set_len(0) };
        let places = (arguments.as_ptr(), results.as_mut_ptr());
        Self { _arguments: arguments, results, places, count, failed: 0.into() }
    }

    /// Turns argument `id` into result `id`.
    ///
    /// # Safety
    ///
    /// This is the one call for that argument.
    #[inline]
    pub unsafe fn play(&self, id: usize, program: impl FnOnce(A) -> Result<R>) -> Result<()> {
        let (failure, (arguments, results)) = (Failure(&self.failed, id), self.places);
        // SAFETY: by the caller's promise, the argument is still there and the places are this call's.
        unsafe { results.add(id).write(program(arguments.add(id).read())?) };
        std::mem::forget(failure);
        Ok(())
    }

    /// The results that there are, in order.
    pub fn finish(mut self) -> Vec<R> {
        self.collect();
        std::mem::take(&mut self.results)
    }

    fn collect(&mut self) {
        let failed = *self.failed.get_mut();
        for id in (0..std::mem::take(&mut self.count)).filter(|id| failed >> id & 1 == 0) {
            // SAFETY: that SPE wrote its result, and pushing writes no further than it.
            let result = unsafe { self.results.as_ptr().add(id).read() };
            self.results.push(result);
        }
    }
}

impl<A, R> Drop for Handover<A, R> {
    fn drop(&mut self) {
        self.collect();
    }
}
