//! A barrier that sleeps on the standard library's condition variable. It works as
//! `std::sync::Barrier` does, which cannot arrive without waiting.

use std::sync::{Condvar, Mutex, MutexGuard};

use super::tally::Tally;
use super::{BuiltIn, Seat};
use crate::sync::Spin;

const SOUND: &str = "nothing panics under this lock";

#[derive(Default)]
pub struct Blocking {
    tally: Mutex<Tally>,
    complete: Condvar,
}

impl Blocking {
    fn lock(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect(SOUND)
    }
}

impl BuiltIn for Blocking {
    fn announce(&self, seat: &mut Seat) {
        if self.lock().add(seat) {
            self.complete.notify_all();
        }
    }

    fn advance(&self, seat: &mut Seat) -> bool {
        self.lock().has_passed(seat)
    }

    fn finish(&self, seat: &mut Seat, limit: Spin) -> bool {
        let pending = |tally: &mut Tally| !tally.has_passed(seat);
        let waited = self.complete.wait_timeout_while(self.lock(), limit.time, pending);
        !waited.expect(SOUND).1.timed_out()
    }

    fn reset(&self) {
        *self.lock() = Tally::default();
    }
}
