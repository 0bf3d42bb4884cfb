//! The blocking half of a doorbell.

#[cfg(not(loom))]
use std::sync::{Condvar, Mutex};

#[cfg(loom)]
use loom::sync::{Condvar, Mutex};

/// A flag that one thread blocks on and clears.
///
/// parking_lot links its sleepers into one table for the whole process. A forked child inherits those links,
/// into stacks that its own threads then reuse. So whoever may sleep or ring between jobs, when a program
/// forks, has the standard library's kind.
pub enum Latch {
    AnyTime(Mutex<bool>, Condvar),
    InJob(parking_lot::Mutex<bool>, parking_lot::Condvar),
}

impl Default for Latch {
    fn default() -> Self {
        Self::AnyTime(Mutex::default(), Condvar::new())
    }
}

const HEALTHY: &str = "nothing panics with this lock";

impl Latch {
    #[cold]
    pub fn set(&self) {
        match self {
            Self::AnyTime(set, changed) => {
                *set.lock().expect(HEALTHY) = true;
                changed.notify_one();
            }
            Self::InJob(set, changed) => {
                *set.lock() = true;
                changed.notify_one();
            }
        }
    }

    pub fn wait(&self) {
        match self {
            Self::AnyTime(set, changed) => {
                let mut set = set.lock().expect(HEALTHY);
                while !std::mem::take(&mut *set) {
                    set = changed.wait(set).expect(HEALTHY);
                }
            }
            Self::InJob(set, changed) => {
                changed.wait_while(&mut set.lock(), |set| !std::mem::take(set))
            }
        }
    }
}
