//! Plans own their working memory, so each thread that is in a call needs one.

use std::sync::Mutex;

/// The most that are kept.
const KEPT: usize = 8;

/// Plans that no call is using, the latest last. It is only locked by a thread that is attached to the
/// interpreter, and so never during a fork.
pub struct Pool<P>(Mutex<Vec<Box<P>>>);

impl<P> Pool<P> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Lends `call` a plan that `fits`, or else one that it has to `make`.
    #[inline]
    pub fn lend<R, E>(
        &self,
        fits: impl Fn(&P) -> bool,
        make: impl FnOnce() -> Result<P, E>,
        call: impl FnOnce(&mut P) -> Result<R, E>,
    ) -> Result<R, E> {
        let lock = || self.0.lock().expect("nothing panics with this lock");
        let kept = {
            let mut idle = lock();
            let index = idle.iter().rposition(|plan| fits(plan));
            if index.is_none() {
                // Each layout has tables of its own, so only the latest stays beside a new one.
                let stale = idle.len().saturating_sub(1);
                idle.drain(..stale);
            }
            index.map(|index| idle.remove(index))
        };
        let mut plan = kept.map_or_else(|| make().map(Box::new), Ok)?;
        // A plan that found no memory would fail for ever, so one that fails is not kept.
        let result = call(&mut plan)?;
        let mut idle = lock();
        if idle.len() == KEPT {
            idle.remove(0);
        }
        idle.push(plan);
        Ok(result)
    }
}
