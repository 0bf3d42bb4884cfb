//! What a blocking barrier keeps under its lock.

use super::Seat;

/// The arrivals in all rounds so far.
#[derive(Default)]
pub struct Tally(u64);

impl Tally {
    /// Counts the seat in, and says whether it was the last and must wake the others.
    pub fn add(&mut self, seat: &mut Seat) -> bool {
        self.0 += 1;
        let last = self.has_passed(seat);
        seat.messages += 1 + u64::from(last);
        last
    }

    pub fn has_passed(&self, seat: &Seat) -> bool {
        self.0 >= seat.round * seat.count as u64
    }
}
