//! The dissemination barrier.
//!
//! In step `k` a seat signals the one 2^`k` places on, and waits for the one 2^`k` places back. After
//! that step it has heard, directly or not, from the 2^(`k` + 1) − 1 seats before it.

use super::flags::Flags;
use super::{BuiltIn, Seat};

pub struct Dissemination(Flags);

impl Dissemination {
    pub fn new(seats: usize) -> Self {
        Self(Flags::new(seats))
    }

    fn begin_step(&self, seat: &mut Seat) {
        if seat.step < seat.levels() {
            self.0.send(seat, (seat.id + (1 << seat.step)) % seat.count, seat.step);
        }
    }
}

impl BuiltIn for Dissemination {
    fn announce(&self, seat: &mut Seat) {
        self.begin_step(seat);
    }

    fn advance(&self, seat: &mut Seat) -> bool {
        while seat.step < seat.levels() && self.0.has(seat.id, seat.step, seat.round) {
            seat.step += 1;
            self.begin_step(seat);
        }
        seat.step == seat.levels()
    }

    fn reset(&self) {
        self.0.reset();
    }
}
