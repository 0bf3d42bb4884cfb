//! The vector format: a complex number in each lane, real and imaginary parts in separate registers.

use std::ops::{Add, Sub};

use num_complex::Complex;

use crate::simd::{Arithmetic, Vector};

/// One complex number per lane of `V`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cx<V> {
    pub re: V,
    pub im: V,
}

impl<V: Arithmetic> Add for Cx<V> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<V: Arithmetic> Sub for Cx<V> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<V: Arithmetic> Cx<V> {
    /// `self * w`
    #[inline(always)]
    pub fn times(self, w: Self) -> Self {
        Self {
            re: self.im.neg_mul_add(w.im, self.re * w.re),
            im: self.re.mul_add(w.im, self.im * w.re),
        }
    }

    /// `self * factor`
    #[inline(always)]
    pub fn scaled(self, factor: V) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    /// `self * factor + sum`
    #[inline(always)]
    pub fn mul_add(self, factor: V, sum: Self) -> Self {
        Self { re: self.re.mul_add(factor, sum.re), im: self.im.mul_add(factor, sum.im) }
    }

    /// The real and the imaginary parts in each other's place.
    #[inline(always)]
    pub fn exchanged(self) -> Self {
        Self { re: self.im, im: self.re }
    }
}

impl<V: Vector> Cx<V> {
    /// `z` in every lane.
    ///
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    #[inline(always)]
    pub unsafe fn splat(z: Complex<V::Real>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self { re: V::splat(z.re), im: V::splat(z.im) } }
    }

    /// The vector of `LANES` neighbouring points.
    ///
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    #[inline(always)]
    pub unsafe fn from_lanes(point: impl Fn(usize) -> Complex<V::Real>) -> Self {
        let mut vector = std::mem::MaybeUninit::uninit();
        // SAFETY: the caller's promise, and every lane is set.
        unsafe {
            (0..V::LANES).for_each(|i| Self::set_lane(vector.as_mut_ptr(), i, point(i)));
            vector.assume_init()
        }
    }

    /// Point `i` of the vector at `vector`.
    ///
    /// # Safety
    ///
    /// That is readable, and `i` is below `LANES`.
    #[inline(always)]
    pub unsafe fn lane(vector: *const Self, i: usize) -> Complex<V::Real> {
        let re = vector.cast::<V::Real>().wrapping_add(V::lane_of(i));
        // SAFETY: the caller's promise.
        unsafe { Complex::new(*re, *re.add(V::LANES)) }
    }

    /// Sets point `i` of the vector at `vector`.
    ///
    /// # Safety
    ///
    /// That is writable, and `i` is below `LANES`.
    #[inline(always)]
    pub unsafe fn set_lane(vector: *mut Self, i: usize, z: Complex<V::Real>) {
        let re = vector.cast::<V::Real>().wrapping_add(V::lane_of(i));
        // SAFETY: the caller's promise.
        unsafe { (*re, *re.add(V::LANES)) = (z.re, z.im) }
    }

    /// A shuffle of two vectors, from that of their real parts and that of their imaginary parts.
    #[inline(always)]
    fn both(re: [V; 2], im: [V; 2]) -> [Self; 2] {
        [Self { re: re[0], im: im[0] }, Self { re: re[1], im: im[1] }]
    }

    #[inline(always)]
    pub fn trade(self, other: Self, bit: u32) -> [Self; 2] {
        Self::both(self.re.trade(other.re, bit), self.im.trade(other.im, bit))
    }

    #[inline(always)]
    pub fn trade_back(self, other: Self, bit: u32) -> [Self; 2] {
        Self::both(self.re.trade_back(other.re, bit), self.im.trade_back(other.im, bit))
    }

    #[inline(always)]
    pub fn cross(self, other: Self, bit: u32) -> [Self; 2] {
        Self::both(self.re.cross(other.re, bit), self.im.cross(other.im, bit))
    }

    #[inline(always)]
    pub fn load_traded(a: &Self, b: &Self, bit: u32) -> [Self; 2] {
        Self::both(V::load_traded(&a.re, &b.re, bit), V::load_traded(&a.im, &b.im, bit))
    }

    #[inline(always)]
    pub fn load_traded_back(a: &Self, b: &Self, bit: u32) -> [Self; 2] {
        Self::both(V::load_traded_back(&a.re, &b.re, bit), V::load_traded_back(&a.im, &b.im, bit))
    }

    #[inline(always)]
    pub fn load_crossed(a: &Self, b: &Self) -> [Self; 2] {
        Self::both(V::load_crossed(&a.re, &b.re), V::load_crossed(&a.im, &b.im))
    }

    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self { re: self.re.reversed(), im: self.im.reversed() }
    }
}
