//! Telling a forked child from its parent, without the system call that asking for its id costs.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Grows in the child at every fork.
static FORKS: AtomicU64 = AtomicU64::new(0);

/// The process that this was made in.
#[derive(Clone, Copy)]
pub struct Process(u64);

impl Process {
    pub fn current() -> Self {
        #[cfg(unix)]
        {
            static WATCH: std::sync::Once = std::sync::Once::new();
            extern "C" fn count() {
                FORKS.fetch_add(1, Relaxed);
            }
            // SAFETY: the handler only adds to an atomic, which is allowed in a forked child.
            let watch = || unsafe { libc::pthread_atfork(None, None, Some(count)) };
            WATCH.call_once(|| assert_eq!(watch(), 0, "no memory for a fork handler"));
        }
        Self(FORKS.load(Relaxed))
    }

    /// Whether the calling process is a descendant of this one.
    #[inline]
    pub fn has_forked(self) -> bool {
        FORKS.load(Relaxed) != self.0
    }
}
