//! The gather and scatter that the thesis compares its barrier with.
//!
//! The seats form a binary heap. Each tells its parent once it has heard from its children, and the
//! root's release comes back down the same edges: few messages, but each waits for the one before.

use super::flags::Flags;
use super::{BuiltIn, Seat};

/// A seat's flags 0 and 1 are its children's.
const RELEASE: u32 = 2;

/// A seat's step once it has told its parent.
const REPORTED: u32 = 1;

pub struct Tree(Flags);

pub fn children(id: usize, count: usize) -> std::ops::Range<usize> {
    2 * id + 1..count.min(2 * id + 3)
}

pub fn parent(id: usize) -> Option<usize> {
    id.checked_sub(1).map(|id| id / 2)
}

/// The flag of a child in its parent's inbox.
fn side(child: usize) -> u32 {
    child as u32 % 2
}

impl Tree {
    pub fn new(seats: usize) -> Self {
        Self(Flags::new(seats))
    }

    /// Tells the parent once the whole subtree has arrived, and says whether it has.
    fn gather(&self, seat: &mut Seat) -> bool {
        let Seat { id, round, step, .. } = *seat;
        if step != REPORTED
            && children(seat.id, seat.count).all(|child| self.0.has(id, side(child), round))
        {
            seat.step = REPORTED;
            if let Some(parent) = parent(id) {
                self.0.send(seat, parent, side(id));
            }
        }
        seat.step == REPORTED
    }
}

impl BuiltIn for Tree {
    fn announce(&self, seat: &mut Seat) {
        self.gather(seat);
    }

    fn advance(&self, seat: &mut Seat) -> bool {
        let passed =
            self.gather(seat) && (seat.id == 0 || self.0.has(seat.id, RELEASE, seat.round));
        if passed {
            children(seat.id, seat.count).for_each(|child| self.0.send(seat, child, RELEASE));
        }
        passed
    }

    fn reset(&self) {
        self.0.reset();
    }
}
