//! The central, sense-reversing barrier.
//!
//! All count themselves in. The last clears the count and reverses the sense, which releases the
//! rest. The sense cannot turn back before each of them has seen it, since that takes their arrival.

use crossbeam_utils::CachePadded;

use super::{BuiltIn, Seat};
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::atomic::{AtomicBool, AtomicUsize};

#[derive(Default)]
pub struct Central {
    arrivals: CachePadded<AtomicUsize>,
    sense: CachePadded<AtomicBool>,
}

/// The sense that ends the seat's round.
fn sense(seat: &Seat) -> bool {
    seat.round % 2 == 1
}

impl BuiltIn for Central {
    fn announce(&self, seat: &mut Seat) {
        seat.messages += 1;
        if self.arrivals.fetch_add(1, AcqRel) + 1 == seat.count {
            seat.messages += 1;
            self.arrivals.store(0, Relaxed);
            self.sense.store(sense(seat), Release);
        }
    }

    fn advance(&self, seat: &mut Seat) -> bool {
        self.sense.load(Acquire) == sense(seat)
    }

    fn reset(&self) {
        self.arrivals.store(0, Relaxed);
        self.sense.store(false, Relaxed);
    }
}
