//! What users call: plans check their arguments and pick a schedule.

mod calls;
mod convolve;
mod convolver;
mod fft;
mod filter;
mod filtering;
mod float;
mod halving;
mod matmul;
mod matrix;
mod norm;
mod real;
mod sample;
mod shape;
mod vector;

pub use convolve::{Mode, convolve, correlate};
pub use convolver::Convolver;
pub use fft::Fft;
pub use filter::{Filter, RealFilter};
pub use float::Float;
pub use matmul::Matmul;
pub use matrix::{MatMut, MatRef, blocked_len};
pub use norm::Norm;
pub use real::RealFft;
pub use sample::Sample;
pub use shape::{MAX_LEN, MAX_RANK, Shape};
pub use vector::VectorImage;
#[cfg(feature = "gpu")]
pub use {calls::Direction, shape::Geometry};
