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
#[cfg(any(feature = "model", feature = "gpu"))]
mod spu;

use std::fmt::Debug;
use std::ops::{Add, Mul, Neg, Sub};

pub use backend::{Register, Simd, WithVector};
pub use memory::{copy_past_the_cache, opaque, prefetch};
pub use portable::Portable;
#[cfg(feature = "model")]
pub use spu::rehearsal;
#[cfg(any(feature = "model", feature = "gpu"))]
pub use spu::{Spu, tape};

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
    /// Whether the register is worth code that only saves time. The portable one and half of one are not.
    const IS_TUNED: bool = true;
    /// The bits of the steps of a whole transpose, in order.
    const CROSSINGS: [u32; 4] = [1, 0, 2, 3];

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
    /// Each even lane in the place of the odd one after it, and the other way round.
    fn pairs_swapped(self) -> Self;

    /// The pairs of lanes of `self` and of `other`, in turn. This knows no lane order.
    #[inline(always)]
    fn zip_pairs(self, other: Self) -> [Self; 2] {
        let (a, b) = (pairs(&self), pairs(&other));
        // SAFETY: `self` proves the instruction set. Back ends wider than 4 replace this.
        unsafe {
            [Self::load([a[0], b[0]].as_ptr().cast()), Self::load([a[1], b[1]].as_ptr().cast())]
        }
    }

    /// Undoes [`zip_pairs`](Self::zip_pairs).
    #[inline(always)]
    fn unzip_pairs(self, other: Self) -> [Self; 2] {
        self.zip_pairs(other)
    }

    /// `x` in the even lanes and `-x` in the odd ones.
    #[inline(always)]
    fn alternating(self, x: f64) -> Self {
        let [a, b] = [Self::Real::nearest(x), Self::Real::nearest(-x)];
        // SAFETY: `self` proves the instruction set, and no register has more lanes.
        unsafe { Self::load([a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b].as_ptr()) }
    }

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

    /// A step of a whole transpose, which takes the registers whose numbers differ in `bit`. Between the
    /// steps of [`CROSSINGS`](Self::CROSSINGS), lanes may be in any order that makes them cheap.
    #[inline(always)]
    fn cross(self, other: Self, bit: u32) -> [Self; 2] {
        self.trade(other, bit)
    }

    /// The first such step, of two registers in memory.
    #[inline(always)]
    fn load_crossed(a: &Self, b: &Self) -> [Self; 2] {
        a.cross(*b, Self::CROSSINGS[0])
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

    /// Reads 1 to `LANES` reals. The other lanes are zeros.
    #[inline(always)]
    unsafe fn load_first(from: *const Self::Real, count: usize) -> Self {
        // SAFETY: the trait's contract. Back ends wider than 4 replace this.
        unsafe {
            if count == Self::LANES {
                return Self::load(from);
            }
            let lane = |i| if i < count { *from.add(i) } else { Self::Real::nearest(0.0) };
            Self::load([*from, lane(1), lane(2), lane(3)].as_ptr())
        }
    }

    /// Reads `LANES / 4` reals and repeats them four times.
    #[inline(always)]
    unsafe fn load_quarter(from: *const Self::Real) -> Self {
        // SAFETY: the trait's contract. Back ends wider than 4 replace this.
        unsafe { Self::splat(*from) }
    }

    /// Reads two reals and repeats them.
    #[inline(always)]
    unsafe fn load_pair(from: *const Self::Real) -> Self {
        // SAFETY: the trait's contract.
        unsafe { Self::splat(*from).zip(Self::splat(*from.add(1)))[0] }
    }

    /// Reads each pair of lanes from a place of its own, which is counted in pairs.
    #[inline(always)]
    unsafe fn gather_pairs(from: *const Self::Real, places: [i32; 8]) -> Self {
        let mut all = [[Self::Real::nearest(0.0); 2]; 8];
        // SAFETY: the trait's contract.
        unsafe {
            for (pair, place) in all.iter_mut().zip(places).take(Self::LANES / 2) {
                *pair = *from.cast::<[_; 2]>().wrapping_offset(place as isize);
            }
            Self::load(all.as_ptr().cast())
        }
    }

    /// Undoes [`gather_pairs`](Self::gather_pairs).
    #[inline(always)]
    unsafe fn scatter_pairs(self, to: *mut Self::Real, places: [i32; 8]) {
        for (pair, place) in pairs(&self).iter().zip(places) {
            let (from, to) = (pair.as_ptr(), to.wrapping_offset(2 * place as isize));
            // SAFETY: the trait's contract. Copied as bytes, two `f32` would pass through an integer register.
            unsafe {
                match size_of_val(pair) {
                    8 => to.cast::<f64>().write_unaligned(from.cast::<f64>().read_unaligned()),
                    _ => to.copy_from_nonoverlapping(from, 2),
                }
            }
        }
    }

    /// Writes the first two lanes.
    #[inline(always)]
    unsafe fn store_pair(self, to: *mut Self::Real) {
        // SAFETY: the trait's contract.
        unsafe { to.copy_from_nonoverlapping((&raw const self).cast(), 2) }
    }

    /// Writes the first 1 to `LANES` lanes. It goes by pieces, as AVX2's masked store is microcode on some cores.
    #[inline(always)]
    unsafe fn store_first(self, to: *mut Self::Real, count: usize) {
        let lanes = (&raw const self).cast::<Self::Real>();
        // SAFETY: the trait's contract. Back ends wider than 8 replace this.
        unsafe {
            if count == Self::LANES {
                return self.store(to);
            }
            for len in [4, 2, 1] {
                if len < Self::LANES && count & len != 0 {
                    let done = count & (Self::LANES - 2 * len);
                    to.add(done).copy_from_nonoverlapping(lanes.add(done), len);
                }
            }
        }
    }

    /// Writes `LANES` reals.
    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Real) {
        // SAFETY: the trait's contract.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
}

#[inline(always)]
fn pairs<V: Vector>(vector: &V) -> &[[V::Real; 2]] {
    // SAFETY: a vector is its lanes.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(vector).cast(), V::LANES / 2) }
}
