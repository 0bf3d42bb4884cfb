//! The asynchronous barrier of the thesis's section 3.4.
//!
//! To arrive, an SPE sends its own bit to every SPE's register, which is in OR mode. It has passed
//! once its own register holds every bit, and can do other work in between.
//!
//! A fast SPE may arrive at the next barrier while a slow one has not yet read this one's bits, and
//! in one register the two bits would merge and one be lost. So phases alternate between two
//! registers. No SPE can be two phases ahead: to pass the next one it needs the slow SPE's bit,
//! which is sent only after that SPE has cleared this phase's register.

use crossbeam_utils::CachePadded;

use crate::eib::Register;

pub struct SignalBarrier {
    registers: Box<[CachePadded<[Register; 2]>]>,
}

/// One SPE's progress.
#[derive(Clone, Copy)]
pub struct Seat {
    id: usize,
    count: usize,
    /// The register of the phase that the SPE is in, or will arrive at next.
    phase: usize,
    pub arrived: bool,
}

impl Seat {
    /// Seat `id` of `count`, at a barrier whose registers are clear.
    pub fn new(id: usize, count: usize) -> Self {
        Self { id, count, phase: 0, arrived: false }
    }
}

impl SignalBarrier {
    pub fn new(seats: usize) -> Self {
        Self { registers: (0..seats).map(|_| CachePadded::default()).collect() }
    }

    /// Arrives. The caller must deliver each `(peer, register, bits)`, at any time and in any order.
    #[inline]
    pub fn arrive<'a>(
        &'a self,
        seat: &mut Seat,
    ) -> impl Iterator<Item = (usize, &'a Register, u32)> + use<'a> {
        seat.arrived = true;
        let Seat { id, count, phase, .. } = *seat;
        // Peers first, and each SPE starts with a different one.
        let peers = (id + 1..count).chain(0..=id);
        peers.map(move |peer| (peer, &self.registers[peer][phase], 1 << id))
    }

    /// The SPEs whose signal of this phase has come, as a mask.
    #[inline]
    pub fn arrivals(&self, seat: &Seat) -> u32 {
        self.registers[seat.id][seat.phase].peek().unwrap_or(0)
    }

    /// Whether every SPE has arrived. If so, the seat moves on to the next phase.
    #[inline]
    pub fn poll(&self, seat: &mut Seat) -> bool {
        let passed = self.arrivals(seat) == u32::MAX >> (32 - seat.count);
        if passed {
            self.registers[seat.id][seat.phase].clear();
            *seat = Seat { phase: 1 - seat.phase, arrived: false, ..*seat };
        }
        passed
    }

    /// Clears what an unfinished phase has left, between jobs.
    pub fn reset(&self) {
        self.registers.iter().flat_map(|pair| pair.iter()).for_each(Register::reset);
    }
}
