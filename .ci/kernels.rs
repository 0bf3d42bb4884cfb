//! The tests of the kernels as one program, so that `.ci/full` lowers AVX-512 only once.

#![allow(clippy::duplicate_mod, reason = "each has the common module")]

#[path = "../tests/convolve.rs"]
mod convolve;
#[path = "../tests/fft.rs"]
mod fft;
#[path = "../tests/filter.rs"]
mod filter;
#[path = "../tests/hosts.rs"]
mod hosts;
#[path = "../tests/lengths.rs"]
mod lengths;
#[path = "../tests/matmul.rs"]
mod matmul;
#[path = "../tests/properties.rs"]
mod properties;
#[path = "../tests/real.rs"]
mod real;
#[path = "../tests/shapes.rs"]
mod shapes;
#[path = "../tests/steps.rs"]
mod steps;
#[path = "../tests/thesis.rs"]
mod thesis;
