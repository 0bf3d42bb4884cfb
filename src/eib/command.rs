//! What an SPE puts in its queue.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Release;
use std::time::Instant;

use super::{Extent, Register, Tag};
use crate::trace::What;

/// Which way a copy goes, seen from its issuer. No peer means main memory.
#[derive(Clone, Copy)]
pub struct Route {
    pub get: bool,
    pub peer: Option<usize>,
}

/// Flags to set to `value` when a copy completes.
#[derive(Clone, Copy)]
pub struct Mark {
    pub flags: *const [AtomicU8],
    pub value: u8,
}

/// The effect of a command.
///
/// Whoever issues one promises that its pointers stay valid until it completes, and that until then
/// nothing else writes `from` or touches `to`, except commands that are ordered before or behind it.
#[derive(Clone, Copy)]
pub enum Work {
    Copy { from: Extent, to: Extent, route: Route, mark: Option<Mark> },
    Signal { peer: usize, register: *const Register, bits: u32 },
}

// SAFETY: the issuer's promise covers whichever thread does the work.
unsafe impl Send for Work {}

impl Work {
    /// Moves the data, if there is any. An engine that must keep a `steady` rate, however far it is from the
    /// SPE, fills local stores past the cache. Between cores that share one, that is half as fast.
    ///
    /// # Safety
    ///
    /// The issuer's promise holds, and the commands ordered before this one are complete.
    pub(super) unsafe fn start(&self, steady: bool) {
        if let Self::Copy { from, to, route, .. } = *self {
            // SAFETY: the issuer's promise.
            unsafe { from.copy_to(to, steady && (route.get || route.peer.is_some())) }
        }
    }

    /// Makes the work visible to other SPEs.
    ///
    /// # Safety
    ///
    /// The issuer's promise holds, and the work has been started.
    pub(super) unsafe fn publish(&self) {
        // SAFETY: the issuer's promise.
        unsafe {
            match *self {
                Self::Copy { mark: None, .. } => {}
                Self::Copy { mark: Some(Mark { flags, value }), .. } => {
                    (*flags).iter().for_each(|flag| flag.store(value, Release));
                }
                Self::Signal { register, bits, .. } => (*register).send(bits),
            }
        }
    }
}

/// Work under a tag.
#[derive(Clone, Copy)]
pub struct Command {
    pub work: Work,
    pub tag: Tag,
    /// When it was issued, if the job is traced.
    pub issued: Option<Instant>,
}

impl Command {
    pub(super) fn describe(&self) -> What {
        match self.work {
            Work::Copy { from, route: Route { get, peer }, .. } => {
                What::Transfer { get, peer, tag: self.tag.id, bytes: from.bytes() }
            }
            Work::Signal { peer, .. } => What::Signal { peer, tag: Some(self.tag.id) },
        }
    }
}
