//! A barrier that sleeps on parking_lot's condition variable.

use parking_lot::{Condvar, Mutex};

use super::tally::Tally;
use super::{BuiltIn, Seat};
use crate::sync::Spin;

#[derive(Default)]
pub struct Blocking {
    tally: Mutex<Tally>,
    complete: Condvar,
}

impl BuiltIn for Blocking {
    fn announce(&self, seat: &mut Seat) {
        if self.tally.lock().add(seat) {
            self.complete.notify_all();
        }
    }

    fn advance(&self, seat: &mut Seat) -> bool {
        self.tally.lock().has_passed(seat)
    }

    fn finish(&self, seat: &mut Seat, limit: Spin) -> bool {
        let pending = |tally: &mut Tally| !tally.has_passed(seat);
        !self.complete.wait_while_for(&mut self.tally.lock(), pending, limit.time).timed_out()
    }

    fn reset(&self) {
        *self.tally.lock() = Tally::default();
    }
}
