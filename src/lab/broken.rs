//! Barriers with classic bugs, to show that the lab finds them.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crossbeam_utils::CachePadded;

use crate::{Barrier, MAX_SPES};

/// The signal barrier with one register per SPE. A fast SPE's bit for the next round merges with
/// its unread bit for this one, and is lost.
///
/// ```
/// use cellrt::lab::{Lab, broken::SingleRegister};
///
/// let lab = Lab::new().watchdog(std::time::Duration::from_millis(300));
/// let fault = lab.test(|_| SingleRegister::default())?.fault.unwrap();
/// assert!(fault.to_string().contains("a message is lost"));
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct SingleRegister([CachePadded<AtomicU32>; MAX_SPES]);

impl Barrier for SingleRegister {
    /// The SPE's number, and the count of all.
    type Seat = (usize, usize);

    fn seat(&self, id: usize, count: usize) -> Self::Seat {
        (id, count)
    }

    fn arrive(&self, &mut (id, count): &mut Self::Seat) {
        for register in &self.0[..count] {
            register.fetch_or(1 << id, Release);
        }
    }

    fn poll(&self, &mut (id, count): &mut Self::Seat) -> bool {
        let all = u32::MAX >> (32 - count);
        self.0[id].load(Acquire) == all && self.0[id].swap(0, AcqRel) == all
    }
}

/// A counting barrier that is off by one, and lets all go while the last has yet to arrive.
/// [`Lab`](super::Lab) has an example.
#[derive(Debug, Default)]
pub struct EarlyRelease(AtomicUsize);

impl Barrier for EarlyRelease {
    /// The arrivals that end the SPE's round, and the count of all SPEs.
    type Seat = (usize, usize);

    fn seat(&self, _id: usize, count: usize) -> Self::Seat {
        (0, count)
    }

    fn arrive(&self, (goal, count): &mut Self::Seat) {
        *goal += *count;
        self.0.fetch_add(1, Release);
    }

    fn poll(&self, &mut (goal, _): &mut Self::Seat) -> bool {
        self.0.load(Acquire) + 1 >= goal
    }
}
