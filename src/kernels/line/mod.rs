//! Lines: whole transforms of neighbouring points that fit in a local store.

mod abreast;
mod estimates;
mod fanned;
mod folded;
mod method;
mod rader;
mod riffled;
mod small;

use std::fmt;

use super::schedule::Batch;
use crate::eib::Prefetch;
pub use abreast::width_abreast;
pub use fanned::is_fanned;
pub use method::{Method, convolution_len};
pub use small::Small;

/// The arithmetic of one length, behind the choice of back end.
pub trait Line<T>: Send + Sync + fmt::Display {
    /// The stage's name in a trace.
    fn name(&self) -> &'static str {
        "transform"
    }

    fn len(&self) -> usize;

    /// The points of its input and of its output.
    fn lens(&self) -> [usize; 2] {
        [self.len(); 2]
    }

    /// The reals of local store that [`transform`](Self::transform) needs.
    fn scratch(&self) -> usize;

    fn table_bytes(&self) -> usize;

    /// How many transforms it does at once.
    fn abreast(&self) -> usize {
        1
    }

    /// Itself, if it has code that a plan can call with nothing in between.
    fn small(&self) -> Option<&Small<T>> {
        None
    }

    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch);
}
