//! Choosing among the built-in barriers.

use std::fmt;

use super::signal::SignalBarrier;
use super::{Barrier, Seat};
use super::{blocking_parking_lot, blocking_std, central, dissemination, tournament, tree};
use crate::sync::Spin;

/// A built-in barrier, for a [runtime](crate::Builder::barrier) or a [lab](crate::lab::Lab).
///
/// ```
/// use cellrt::{Runtime, Variant};
///
/// for variant in Variant::ALL {
///     let runtime = Runtime::builder().spes(3).barrier(variant).build()?;
///     runtime.run(0..3, |spe, _| spe.arrive().and_then(|()| spe.wait_barrier()))?;
/// }
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variant {
    /// The thesis's: every SPE signals every other.
    #[default]
    Signal,
    /// One counter, and one flag that the last to arrive reverses.
    Central,
    /// Arrivals are gathered up a binary tree, and the release is scattered down it.
    Tree,
    /// In step `k`, every SPE signals the one that is 2^`k` further on.
    Dissemination,
    /// Pairs meet with a fixed winner, and the champion releases all.
    Tournament,
    /// A counter under parking_lot's mutex, and its condition variable.
    ParkingLot,
    /// The same on the standard library's.
    Std,
}

impl Variant {
    /// Every variant.
    pub const ALL: [Self; 7] = [
        Self::Signal,
        Self::Central,
        Self::Tree,
        Self::Dissemination,
        Self::Tournament,
        Self::ParkingLot,
        Self::Std,
    ];

    /// The name that `cellrt barriers --variant` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Signal => "signal",
            Self::Central => "central",
            Self::Tree => "tree",
            Self::Dissemination => "dissemination",
            Self::Tournament => "tournament",
            Self::ParkingLot => "parking-lot",
            Self::Std => "std",
        }
    }

    /// Whether SPEs pass each other's arrivals on, which they do only while they poll or wait.
    pub fn relays(self) -> bool {
        matches!(self, Self::Tree | Self::Dissemination | Self::Tournament)
    }

    /// Whether a wait sleeps at once.
    pub fn blocks(self) -> bool {
        matches!(self, Self::ParkingLot | Self::Std)
    }

    /// A barrier for up to `seats` threads.
    pub(crate) fn build(self, seats: usize) -> Box<dyn BuiltIn> {
        match self {
            Self::Signal => Box::new(SignalBarrier::new(seats)),
            Self::Central => Box::new(central::Central::default()),
            Self::Tree => Box::new(tree::Tree::new(seats)),
            Self::Dissemination => Box::new(dissemination::Dissemination::new(seats)),
            Self::Tournament => Box::new(tournament::Tournament::new(seats)),
            Self::ParkingLot => Box::new(blocking_parking_lot::Blocking::default()),
            Self::Std => Box::new(blocking_std::Blocking::default()),
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A [`Barrier`] that a runtime can keep from job to job, whatever their sizes.
pub trait BuiltIn: Send + Sync {
    /// Arrives in the round that `seat` has just begun.
    fn announce(&self, seat: &mut Seat);

    /// As [`Barrier::poll`].
    fn advance(&self, seat: &mut Seat) -> bool;

    /// Makes the barrier as new, at a time when nobody is at it.
    fn reset(&self);

    /// As [`Barrier::wait`].
    fn finish(&self, seat: &mut Seat, limit: Spin) -> bool {
        limit.until(|| self.advance(seat).then_some(())).is_some()
    }

    /// Itself, if its messages are signals that the bus can hold behind transfers.
    fn as_signals(&self) -> Option<&SignalBarrier> {
        None
    }
}

impl Barrier for Box<dyn BuiltIn> {
    type Seat = Seat;

    fn seat(&self, id: usize, count: usize) -> Seat {
        Seat::new(id, count)
    }

    #[inline]
    fn arrive(&self, seat: &mut Seat) {
        seat.begin_round();
        self.announce(seat);
    }

    #[inline]
    fn poll(&self, seat: &mut Seat) -> bool {
        self.advance(seat)
    }

    fn wait(&self, seat: &mut Seat, limit: Spin) -> bool {
        self.finish(seat, limit)
    }

    fn messages(&self, seat: &Seat) -> Option<u64> {
        Some(seat.messages)
    }
}
