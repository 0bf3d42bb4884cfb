//! Split-phase barriers: one trait, and a file for each built-in variant.

mod blocking_parking_lot;
mod blocking_std;
mod central;
mod dissemination;
mod flags;
mod signal;
mod tally;
mod tournament;
pub mod tree;
mod variant;

use crate::sync::Spin;
pub(crate) use variant::BuiltIn;
pub use variant::Variant;

/// A barrier at which a thread first arrives and later waits, free to work in between.
///
/// Each thread has a seat. In every round it arrives once, and then polls or waits until it has
/// passed. Nobody may pass before all have arrived, and whoever has passed must see what all wrote
/// before they arrived. A [`Lab`](crate::lab::Lab) puts that to the test.
///
/// ```
/// use std::sync::atomic::{AtomicUsize, Ordering};
/// use cellrt::{Barrier, lab::Lab};
///
/// struct Counter { threads: usize, arrivals: AtomicUsize }
///
/// impl Barrier for Counter {
///     /// The count of arrivals that ends this thread's round.
///     type Seat = usize;
///
///     fn seat(&self, _id: usize, _count: usize) -> usize {
///         0
///     }
///     fn arrive(&self, goal: &mut usize) {
///         *goal += self.threads;
///         self.arrivals.fetch_add(1, Ordering::Release);
///     }
///     fn poll(&self, goal: &mut usize) -> bool {
///         self.arrivals.load(Ordering::Acquire) >= *goal
///     }
/// }
///
/// let report = Lab::new().rounds(500).test(|threads| Counter { threads, arrivals: 0.into() })?;
/// assert_eq!(report.fault, None);
/// # Ok::<(), cellrt::Error>(())
/// ```
pub trait Barrier: Send + Sync {
    /// What one thread keeps between its calls.
    type Seat;

    /// Seats thread `id` of `count`, before its first round.
    fn seat(&self, id: usize, count: usize) -> Self::Seat;

    /// Arrives, without waiting for the others.
    fn arrive(&self, seat: &mut Self::Seat);

    /// Passes if all have arrived, and says whether it did.
    fn poll(&self, seat: &mut Self::Seat) -> bool;

    /// Waits to pass, and says whether it did. It should give up after `limit.time`, or a thread
    /// that hangs here is lost. The default polls.
    fn wait(&self, seat: &mut Self::Seat, limit: Spin) -> bool {
        limit.until(|| self.poll(seat).then_some(())).is_some()
    }

    /// The messages sent from this seat so far, if they are counted. A message is a write that
    /// another thread is to read.
    fn messages(&self, _seat: &Self::Seat) -> Option<u64> {
        None
    }
}

/// One thread's progress at a built-in barrier.
#[derive(Clone, Copy, Default)]
pub struct Seat {
    id: usize,
    count: usize,
    /// How often it has arrived.
    pub round: u64,
    /// How far it is in this round, in the variant's own terms.
    step: u32,
    pub messages: u64,
}

impl Seat {
    pub fn new(id: usize, count: usize) -> Self {
        Self { id, count, ..Self::default() }
    }

    fn begin_round(&mut self) {
        (self.round, self.step) = (self.round + 1, 0);
    }

    /// The levels of a binary tree over all seats.
    fn levels(&self) -> u32 {
        self.count.next_power_of_two().ilog2()
    }
}
