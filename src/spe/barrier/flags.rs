//! Messages from one seat to another.

use crossbeam_utils::CachePadded;

use super::Seat;
use crate::MAX_SPES;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Enough for one message per level of a binary tree, and a release.
pub const FLAGS: u32 = MAX_SPES.ilog2() + 1;

/// Each seat's inbox, in a cache line of its own.
///
/// A flag has one sender, and holds the last round in which that sent. So nobody has to clear it,
/// and a sender that is already in the next round loses nothing by overwriting it.
pub struct Flags(Box<[CachePadded<[AtomicU64; FLAGS as usize]>]>);

impl Flags {
    pub fn new(seats: usize) -> Self {
        Self((0..seats).map(|_| CachePadded::default()).collect())
    }

    pub fn send(&self, from: &mut Seat, to: usize, flag: u32) {
        from.messages += 1;
        self.0[to][flag as usize].store(from.round, Release);
    }

    /// Whether the message of `round` has come.
    pub fn has(&self, owner: usize, flag: u32, round: u64) -> bool {
        self.0[owner][flag as usize].load(Acquire) >= round
    }

    pub fn reset(&self) {
        self.0.iter().flat_map(|inbox| inbox.iter()).for_each(|flag| flag.store(0, Relaxed));
    }
}
