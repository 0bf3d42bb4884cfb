//! The blocking half of a doorbell.

#[cfg(loom)]
use loom::sync::{Condvar, Mutex, MutexGuard};
#[cfg(not(loom))]
use parking_lot::{Condvar, Mutex, MutexGuard};

/// A flag that one thread blocks on and clears.
#[derive(Default)]
pub struct Latch {
    set: Mutex<bool>,
    changed: Condvar,
}

impl Latch {
    #[cold]
    pub fn set(&self) {
        *self.lock() = true;
        self.changed.notify_one();
    }

    pub fn wait(&self) {
        let mut set = self.lock();
        while !*set {
            set = self.block(set);
        }
        *set = false;
    }
}

#[cfg(not(loom))]
impl Latch {
    fn lock(&self) -> MutexGuard<'_, bool> {
        self.set.lock()
    }

    fn block<'a>(&self, mut set: MutexGuard<'a, bool>) -> MutexGuard<'a, bool> {
        self.changed.wait(&mut set);
        set
    }
}

#[cfg(loom)]
impl Latch {
    fn lock(&self) -> MutexGuard<'_, bool> {
        self.set.lock().unwrap()
    }

    fn block<'a>(&self, set: MutexGuard<'a, bool>) -> MutexGuard<'a, bool> {
        self.changed.wait(set).unwrap()
    }
}
