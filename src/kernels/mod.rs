//! SPE programs, and the arithmetic that they share.
//!
//! # Safety
//!
//! Passes work through raw views, because their input and output may be the same memory. Every
//! unsafe function here has one contract: each view reaches all that the plan says the function
//! touches, no other thread writes that memory meanwhile (nor reads the output), and buffers in the
//! vector format are aligned as a local store is. A pass exists only if its CPU features do.

mod butterfly;
mod complex;
mod lanes;
pub mod pfftc;
mod pipeline;
mod points;
mod roots;
mod trips;

pub use points::Points;
