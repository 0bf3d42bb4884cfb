//! SPE programs, and the arithmetic that they share.
//!
//! # Safety
//!
//! Passes work through raw views, because their input and output may be the same memory. Every
//! unsafe function here has one contract: each view reaches all that the plan says the function
//! touches, no other thread writes that memory meanwhile (nor reads the output), memory that is
//! accessed as registers is aligned for them, and the CPU has the instructions of the register type `V`.

mod bluestein;
pub mod butterfly;
mod chain;
pub mod complex;
mod compound;
mod convolver;
mod costs;
mod cuts;
mod factors;
mod filter;
mod gains;
mod gathered;
mod lanes;
mod line;
mod listed;
pub mod matmul;
mod pfa;
mod pfftc;
mod pipeline;
mod planner;
mod points;
mod real;
pub mod roots;
mod rows;
mod schedule;
mod strip;
mod table;
mod tour;
mod transpose;
mod trips;
mod turn;

pub use convolver::Stream;
pub use factors::next_fast_len;
pub use filter::{Bins, Response, plan_filter};
pub use line::Small;
pub use pfa::{Steps, Variant};
pub use pfftc::Thesis;
pub use planner::{packed, plan};
pub use points::Points;
pub use real::{Short, plan_real};
pub use schedule::{Batch, Host, Schedule};
pub use table::{Memory, ask_for, table};
pub use tour::Axis;
