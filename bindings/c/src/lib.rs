//! The C interface. cbindgen makes `include/cellrt.h` of these items and their comments.
//!
//! Every function has one contract: a pointer is null, or what its name and the sizes beside it say.

#![allow(clippy::missing_safety_doc, reason = "it is the same for all")]

mod arguments;
#[cfg(feature = "cblas")]
mod blas;
mod calls;
mod plans;
mod status;
