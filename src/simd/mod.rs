//! One vocabulary of vector operations, and a back end of it for each instruction set.
//!
//! # Lane order
//!
//! A back end may keep consecutive points in its lanes in any order that suits its shuffles (AVX2
//! holds 0 1 4 5 2 3 6 7). Kernels never see that order: points enter and leave registers through
//! [`Vector::unzip`] and [`Vector::zip`] or the two `to_…_order` methods.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod define;
mod memory;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

use std::fmt::Debug;
use std::ops::{Add, Mul, Neg, Sub};

pub use backend::{Simd, WithVector};
pub use memory::{copy_past_the_cache, opaque, prefetch};
pub use portable::Portable;

/// `f32` or `f64`.
pub(crate) trait Real:
    bytemuck::Pod
    + Debug
    + PartialEq
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + backend::Native
{
    /// The nearest value to `x`.
    fn nearest(x: f64) -> Self;
    /// The same value.
    fn widen(self) -> f64;
}

impl Real for f32 {
    #[inline(always)]
    fn nearest(x: f64) -> Self {
        x as f32
    }

    fn widen(self) -> f64 {
        self.into()
    }
}

impl Real for f64 {
    #[inline(always)]
    fn nearest(x: f64) -> Self {
        x
    }

    fn widen(self) -> f64 {
        self
    }
}

/// Lane-wise arithmetic: all that a butterfly may use.
///
/// These are safe because holding a value proves that the CPU has its instructions.
pub trait Arithmetic: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// `x` in every lane.
    fn constant(self, x: f64) -> Self;
    /// `self * b + c`
    fn mul_add(self, b: Self, c: Self) -> Self;
    /// `self * b - c`
    fn mul_sub(self, b: Self, c: Self) -> Self;
    /// `c - self * b`
    fn neg_mul_add(self, b: Self, c: Self) -> Self;

    /// `self + b`, to the bit, but on the pipes that multiply if those that add are the bottleneck.
    #[inline(always)]
    fn add_on_multiplier(self, b: Self) -> Self {
        self + b
    }
}

/// A register of `LANES` reals.
///
/// # Safety
///
/// Every unsafe method needs a CPU with the back end's instructions, which [`Simd::with_vector`]
/// establishes, and pointers that are valid for the elements named. None needs more alignment than
/// that of one real.
pub trait Vector: Arithmetic + Send + Sync + 'static {
    /// The type of one lane.
    type Real: Real;
    /// The lanes in a register: 4, 8 or 16, or 1 where nothing is transposed.
    const LANES: usize;
    /// The vector registers that the instruction set has.
    const REGISTERS: usize;
    /// The longest lane FFT that is worth code of its own, with constant bounds.
    const SHORT: usize = 128;
    /// The bit that a whole transpose trades first. The others follow from the highest down.
    const FIRST_TRADE: u32 = Self::LANES.ilog2().saturating_sub(1);

    /// The lane that holds point `i`.
    #[inline(always)]
    fn lane_of(i: usize) -> usize {
        i
    }

    /// Calls `body` in a function of its own that may use the back end's instructions. `body`, and
    /// all that it calls, must be `#[inline(always)]`, or each instruction becomes a call.
    unsafe fn enter(body: impl FnOnce());
    /// `x` in every lane.
    unsafe fn splat(x: Self::Real) -> Self;

    /// The real and the imaginary parts of the interleaved points in `self` and `other`.
    fn unzip(self, other: Self) -> [Self; 2];
    /// Undoes [`unzip`](Self::unzip).
    fn zip(self, other: Self) -> [Self; 2];
    /// The same points, last first.
    fn reversed(self) -> Self;

    /// One step of a transpose: trades bit `bit` of the lane's number for the choice between the two
    /// registers. Taking every bit from the highest down transposes `LANES` registers. With two bits
    /// to go, the bits traded so far are in the order that [`load_quarter`](Self::load_quarter) gives.
    #[inline(always)]
    fn trade(self, other: Self, _bit: u32) -> [Self; 2] {
        self.zip(other)
    }

    /// Undoes [`trade`](Self::trade).
    #[inline(always)]
    fn trade_back(self, other: Self, _bit: u32) -> [Self; 2] {
        self.unzip(other)
    }

    /// [`trade`](Self::trade) of two registers in memory, where the loads may do some of the work.
    #[inline(always)]
    fn load_traded(a: &Self, b: &Self, bit: u32) -> [Self; 2] {
        a.trade(*b, bit)
    }

    /// The same for [`trade_back`](Self::trade_back).
    #[inline(always)]
    fn load_traded_back(a: &Self, b: &Self, bit: u32) -> [Self; 2] {
        a.trade_back(*b, bit)
    }

    /// Puts consecutive points in lane order.
    #[inline(always)]
    fn to_lane_order(self) -> Self {
        self
    }

    /// Undoes [`to_lane_order`](Self::to_lane_order).
    #[inline(always)]
    fn to_memory_order(self) -> Self {
        self
    }

    /// Reads `LANES` reals.
    #[inline(always)]
    unsafe fn load(from: *const Self::Real) -> Self {
        // SAFETY: the trait's contract.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    /// Reads `LANES / 4` reals and repeats them four times.
    #[inline(always)]
    unsafe fn load_quarter(from: *const Self::Real) -> Self {
        // SAFETY: the trait's contract. Back ends wider than 4 replace this.
        unsafe { Self::splat(*from) }
    }

    /// Writes `LANES` reals.
    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Real) {
        // SAFETY: the trait's contract.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
}
