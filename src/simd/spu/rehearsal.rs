//! Running a kernel only for its tape, where users' closures must not notice.

use std::cell::Cell;

use super::tape::TAPE;

thread_local!(
    /// During a rehearsal, whether it has skipped anything.
    static SKIPPED: Cell<Option<bool>> = const { Cell::new(None) }
);

/// Runs a kernel whose results will be thrown away. Returns whether it [skipped](skips) anything.
pub fn rehearse(kernel: impl FnOnce()) -> bool {
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            SKIPPED.set(None);
            TAPE.take();
        }
    }
    let _end = End;
    SKIPPED.set(Some(false));
    kernel();
    SKIPPED.get() == Some(true)
}

/// Whether to leave out a user's closure, because this is only a rehearsal.
#[inline]
pub fn skips() -> bool {
    SKIPPED.get().inspect(|_| SKIPPED.set(Some(true))).is_some()
}
