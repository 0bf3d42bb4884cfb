//! The asynchronous barrier of the thesis's section 3.4.
//!
//! To arrive, an SPE sends its own bit to every other SPE's register, which is in OR mode. It has
//! passed once its own register holds all their bits, and can do other work in between.
//!
//! A fast SPE may arrive at the next barrier while a slow one has not yet read this one's bits, and
//! in one register the two bits would merge and one be lost. So rounds alternate between two
//! registers. No SPE can be two rounds ahead: to pass the next one it needs the slow SPE's bit,
//! which that SPE sends only after it has cleared this round's register.

use crossbeam_utils::CachePadded;

use super::{BuiltIn, Seat};
use crate::eib::Register;

/// A seat's step is the mask of the bits that it waits for.
pub struct SignalBarrier {
    /// Each in a line of its own: a round took 69 ns so, and 88 to 108 with any two together.
    registers: Box<[[CachePadded<Register>; 2]]>,
}

impl SignalBarrier {
    pub fn new(seats: usize) -> Self {
        Self { registers: (0..seats).map(|_| Default::default()).collect() }
    }

    fn register(&self, owner: usize, round: u64) -> &Register {
        &self.registers[owner][round as usize % 2]
    }

    /// Arrives, but leaves it to the caller to deliver each `(peer, register, bits)`, at any time
    /// and in any order. With `to_itself`, the seat also waits for a signal of its own.
    #[inline]
    pub fn arrive_by<'a>(
        &'a self,
        seat: &mut Seat,
        to_itself: bool,
    ) -> impl Iterator<Item = (usize, &'a Register, u32)> + use<'a> {
        seat.begin_round();
        self.signals(seat, to_itself)
    }

    #[inline]
    fn signals<'a>(
        &'a self,
        seat: &mut Seat,
        to_itself: bool,
    ) -> impl Iterator<Item = (usize, &'a Register, u32)> + use<'a> {
        let Seat { id, count, round, .. } = *seat;
        seat.step = (u32::MAX >> (32 - count)) ^ (u32::from(!to_itself) << id);
        seat.messages += count as u64 - 1;
        self.register(id, round - 1).clear();
        // Each SPE starts with a different peer.
        let peers = (id + 1..count).chain(0..id + usize::from(to_itself));
        peers.map(move |peer| (peer, self.register(peer, round), 1 << id))
    }
}

impl BuiltIn for SignalBarrier {
    fn announce(&self, seat: &mut Seat) {
        self.signals(seat, false).for_each(|(_, register, bits)| register.send(bits));
    }

    #[inline]
    fn advance(&self, seat: &mut Seat) -> bool {
        self.register(seat.id, seat.round).peek().unwrap_or(0) == seat.step
    }

    fn reset(&self) {
        self.registers.as_flattened().iter().for_each(|register| register.reset());
    }

    fn as_signals(&self) -> Option<&SignalBarrier> {
        Some(self)
    }
}
