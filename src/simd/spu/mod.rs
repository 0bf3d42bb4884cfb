//! The recording back end: 4 wide like the SPU, with `f64` in pairs of registers.
//!
//! It computes like any other, but slowly. While its thread has a [`tape`], lanes hold the names of values
//! instead, and each operation is written down.

#[cfg(feature = "model")]
pub mod rehearsal;
pub mod tape;

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Arithmetic, Portable, Real, Vector};
use tape::{Math, Quad};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Spu<T>([T; 4]);

impl<T: Real> Spu<T> {
    #[inline(never)]
    fn math(math: Math, [a, b, c]: [Self; 3]) -> Self {
        let taped = tape::with(|tape| {
            let (mut result, inputs) = (a, [&a, &b, &c].map(|it| cast_slice::<T, Quad>(&it.0)));
            for (i, quad) in cast_slice_mut(&mut result.0).iter_mut().enumerate() {
                *quad = tape.math(math, inputs.map(|quads| quads[i]));
            }
            result
        });
        taped.unwrap_or_else(|| {
            Self(from_fn(|i| T::nearest(math.of([a, b, c].map(|it| it.0[i].widen())))))
        })
    }

    /// Lanes that have only been moved. On tape, each register of them now takes a shuffle.
    #[inline(never)]
    fn moved(Portable(mut lanes): Portable<T, 4>) -> Self {
        tape::with(|tape| {
            cast_slice_mut(&mut lanes).iter_mut().for_each(|it| *it = tape.settle(*it))
        });
        Self(lanes)
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl<T: Real> $trait for Spu<T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::math(Math::$trait, [self, other, other])
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

impl<T: Real> Arithmetic for Spu<T> {
    #[inline(always)]
    fn constant(self, x: f64) -> Self {
        Self([T::nearest(x); 4])
    }

    #[inline(always)]
    fn mul_add(self, b: Self, c: Self) -> Self {
        Self::math(Math::MulAdd, [self, b, c])
    }

    #[inline(always)]
    fn mul_sub(self, b: Self, c: Self) -> Self {
        Self::math(Math::MulSub, [self, b, c])
    }

    #[inline(always)]
    fn neg_mul_add(self, b: Self, c: Self) -> Self {
        Self::math(Math::NegMulAdd, [self, b, c])
    }
}

impl<T: Real> Vector for Spu<T> {
    type Real = T;
    const LANES: usize = 4;
    /// The most that kernels know how to use. The scheduler overlaps butterflies with the rest of the 128.
    const REGISTERS: usize = 32;
    const IS_TUNED: bool = false;

    #[inline(never)]
    unsafe fn enter(body: impl FnOnce()) {
        tape::cross(1);
        body();
        tape::cross(-1);
    }

    #[inline(always)]
    unsafe fn splat(x: T) -> Self {
        Self([x; 4])
    }

    #[inline(never)]
    fn unzip(self, other: Self) -> [Self; 2] {
        Portable(self.0).unzip(Portable(other.0)).map(Self::moved)
    }

    #[inline(never)]
    fn zip(self, other: Self) -> [Self; 2] {
        Portable(self.0).zip(Portable(other.0)).map(Self::moved)
    }

    #[inline(always)]
    fn reversed(self) -> Self {
        Self::moved(Portable(self.0).reversed())
    }

    #[inline(always)]
    fn pairs_swapped(self) -> Self {
        Self::moved(Portable(self.0).pairs_swapped())
    }
}
