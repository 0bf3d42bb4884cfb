//! Plain arrays, for any CPU: 4 wide like the SPU's registers, or 1 wide for scalar work.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use super::{Arithmetic, Real, Vector};

/// `N` lanes that every CPU has.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Portable<T, const N: usize>(pub [T; N]);

macro_rules! lane_wise {
    ($trait:ident, $method:ident) => {
        impl<T: Real, const N: usize> $trait for Portable<T, N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    };
}

lane_wise!(Add, add);
lane_wise!(Sub, sub);
lane_wise!(Mul, mul);

impl<T: Real, const N: usize> Arithmetic for Portable<T, N> {
    #[inline(always)]
    fn constant(self, x: f64) -> Self {
        Self([T::nearest(x); N])
    }

    #[inline(always)]
    fn mul_add(self, b: Self, c: Self) -> Self {
        self * b + c
    }

    #[inline(always)]
    fn mul_sub(self, b: Self, c: Self) -> Self {
        self * b - c
    }

    #[inline(always)]
    fn neg_mul_add(self, b: Self, c: Self) -> Self {
        c - self * b
    }
}

impl<T: Real, const N: usize> Vector for Portable<T, N> {
    type Real = T;
    const LANES: usize = N;
    const REGISTERS: usize = 16;
    const IS_TUNED: bool = false;

    #[inline(never)]
    unsafe fn enter(body: impl FnOnce()) {
        body()
    }

    #[inline(always)]
    unsafe fn splat(x: T) -> Self {
        Self([x; N])
    }

    #[inline(always)]
    fn unzip(self, other: Self) -> [Self; 2] {
        let both = |i: usize| [self.0, other.0][i / N][i % N];
        [Self(from_fn(|i| both(2 * i))), Self(from_fn(|i| both(2 * i + 1)))]
    }

    #[inline(always)]
    fn reversed(self) -> Self {
        Self(from_fn(|i| self.0[N - 1 - i]))
    }

    #[inline(always)]
    fn pairs_swapped(self) -> Self {
        Self(from_fn(|i| self.0[(i ^ 1) % N]))
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        let zipped = |i: usize| [self.0, other.0][i % 2][i / 2];
        [Self(from_fn(zipped)), Self(from_fn(|i| zipped(N + i)))]
    }
}
