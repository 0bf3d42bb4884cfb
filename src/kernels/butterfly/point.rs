//! What a butterfly needs of the complex numbers that it works on, and the two forms that have it.

use std::ops::{Add, Sub};

use num_complex::Complex;

use crate::kernels::complex::Cx;
use crate::simd::{Arithmetic, Vector};

/// Some complex numbers, side by side. All factors are constants.
pub trait Point: Copy + Add<Output = Self> + Sub<Output = Self> {
    /// `self * c`
    fn times_constant(self, c: f64) -> Self;

    /// `self ± b * c`
    fn spread(self, b: Self, c: f64) -> [Self; 2];

    /// `self ∓ i * b * c`
    fn spread_turned(self, b: Self, c: f64) -> [Self; 2];

    /// `self ± b`
    #[inline(always)]
    fn plus_minus(self, b: Self) -> [Self; 2] {
        [self + b, self - b]
    }
}

/// `a ± b * c`
#[inline(always)]
fn spread<V: Arithmetic>(a: V, b: V, c: f64) -> [V; 2] {
    if c == 1.0 {
        return [a + b, a - b];
    }
    let c = a.constant(c);
    [b.mul_add(c, a), b.neg_mul_add(c, a)]
}

impl<V: Arithmetic> Point for Cx<V> {
    #[inline(always)]
    fn times_constant(self, c: f64) -> Self {
        self.scaled(self.re.constant(c))
    }

    #[inline(always)]
    fn spread(self, b: Self, c: f64) -> [Self; 2] {
        let ([re0, re1], [im0, im1]) = (spread(self.re, b.re, c), spread(self.im, b.im, c));
        [Cx { re: re0, im: im0 }, Cx { re: re1, im: im1 }]
    }

    #[inline(always)]
    fn spread_turned(self, b: Self, c: f64) -> [Self; 2] {
        let ([re0, re1], [im1, im0]) = (spread(self.re, b.im, c), spread(self.im, b.re, c));
        [Cx { re: re0, im: im0 }, Cx { re: re1, im: im1 }]
    }
}

/// Half a vector of points as callers have them, each real part beside its imaginary part; or if
/// `EXCHANGED`, the other way round. A quarter turn costs a shuffle, but a butterfly takes half the
/// registers.
#[derive(Clone, Copy)]
pub struct Pairs<V, const EXCHANGED: bool>(pub V);

impl<V: Vector, const EXCHANGED: bool> Add for Pairs<V, EXCHANGED> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl<V: Vector, const EXCHANGED: bool> Sub for Pairs<V, EXCHANGED> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl<V: Vector, const EXCHANGED: bool> Point for Pairs<V, EXCHANGED> {
    #[inline(always)]
    fn times_constant(self, c: f64) -> Self {
        Self(self.0 * self.0.constant(c))
    }

    #[inline(always)]
    fn spread(self, b: Self, c: f64) -> [Self; 2] {
        let [plus, minus] = spread(self.0, b.0, c);
        [Self(plus), Self(minus)]
    }

    #[inline(always)]
    fn spread_turned(self, b: Self, c: f64) -> [Self; 2] {
        let (b, c) = (b.0.pairs_swapped(), b.0.alternating(if EXCHANGED { -c } else { c }));
        [Self(b.mul_add(c, self.0)), Self(b.neg_mul_add(c, self.0))]
    }
}

/// Half a vector of roots, in the form that [`weighed`] takes.
///
/// # Safety
///
/// The CPU has `V`'s instructions.
pub unsafe fn factors<V: Vector>(root: impl Fn(usize) -> Complex<V::Real>) -> [V; 2] {
    let roots: [_; 8] = std::array::from_fn(root);
    // SAFETY: the caller's promise, and no register has more lanes.
    [roots.map(|w| [w.re, w.re]), roots.map(|w| [-w.im, w.im])]
        .map(|part| unsafe { V::load(part.as_ptr().cast()) })
}

/// `a` times the real parts of some roots, plus `b` times their imaginary parts, plus any `sum`.
#[inline(always)]
pub fn weighed<V: Vector, const EXCHANGED: bool>(
    [a, b]: [V; 2],
    [re, im]: [V; 2],
    sum: Option<V>,
) -> V {
    let (b, sum) =
        (b.pairs_swapped(), if let Some(sum) = sum { a.mul_add(re, sum) } else { a * re });
    if EXCHANGED { b.neg_mul_add(im, sum) } else { b.mul_add(im, sum) }
}
