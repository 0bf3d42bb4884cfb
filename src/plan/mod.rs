//! What users call: plans check their arguments and pick a schedule.

mod fft;
mod float;
mod norm;

pub use fft::{Fft, MAX_LEN};
pub use float::Float;
pub use norm::Norm;
