//! What users call: plans check their arguments and pick a schedule.

mod calls;
mod fft;
mod float;
mod matmul;
mod matrix;
mod norm;
mod shape;
mod vector;

pub use fft::Fft;
pub use float::Float;
pub use matmul::Matmul;
pub use matrix::{MatMut, MatRef, blocked_len};
pub use norm::Norm;
pub use shape::{MAX_LEN, MAX_RANK, Shape};
pub use vector::VectorImage;
