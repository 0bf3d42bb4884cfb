//! The tournament barrier.
//!
//! At level `k`, seats that differ in bit `k` meet. The one with that bit set signals the other and
//! drops out. Seat 0 wins every match, and releases all through one flag.

use super::flags::{FLAGS, Flags};
use super::{BuiltIn, Seat};

/// The flag of seat 0 that all watch. Those below it are for the matches.
const RELEASE: u32 = FLAGS - 1;

/// A seat's step once it has played all its matches. Until then, the step is its level.
const OUT: u32 = u32::MAX;

pub struct Tournament(Flags);

impl Tournament {
    pub fn new(seats: usize) -> Self {
        Self(Flags::new(seats))
    }

    /// Plays the matches whose opponents have come, and says whether that was all of them.
    fn play(&self, seat: &mut Seat) -> bool {
        while seat.step != OUT {
            let Seat { id, count, round, step: level, .. } = *seat;
            let opponent = id ^ (1 << level);
            seat.step = if level == seat.levels() {
                self.0.send(seat, 0, RELEASE);
                OUT
            } else if opponent < id {
                self.0.send(seat, opponent, level);
                OUT
            } else if opponent >= count || self.0.has(id, level, round) {
                level + 1
            } else {
                return false;
            };
        }
        true
    }
}

impl BuiltIn for Tournament {
    fn announce(&self, seat: &mut Seat) {
        self.play(seat);
    }

    fn advance(&self, seat: &mut Seat) -> bool {
        self.play(seat) && self.0.has(0, RELEASE, seat.round)
    }

    fn reset(&self) {
        self.0.reset();
    }
}
