//! Roots of unity, from which every twiddle table is filled.

use std::f64::consts::TAU;

use num_complex::Complex;

use super::complex::Cx;
use super::points::Points;
use crate::simd::{Real, Vector};

/// The `n`th roots of unity, for a power of two `n`.
///
/// Only the first octant is computed, in `f64`. That is where the angle's own rounding matters
/// least, and it makes the symmetries exact.
pub struct Roots<T> {
    n: usize,
    /// exp(-2πi k/n) for the first quadrant.
    quadrant: Vec<Complex<T>>,
}

impl<T: Real> Roots<T> {
    pub fn new(n: usize) -> Self {
        let n = n.max(8);
        let mut quadrant = vec![bytemuck::Zeroable::zeroed(); n / 4 + 1];
        for k in 0..=n / 8 {
            let (sin, cos) = (TAU * k as f64 / n as f64).sin_cos();
            quadrant[n / 4 - k] = Complex::new(T::nearest(sin), T::nearest(-cos));
            quadrant[k] = Complex::new(T::nearest(cos), T::nearest(-sin));
        }
        Self { n, quadrant }
    }

    /// exp(-2πi k/of), where `of` divides `n` and `k < of`.
    #[inline]
    pub fn get(&self, k: usize, of: usize) -> Complex<T> {
        let k = k << (self.n.ilog2() - of.ilog2());
        let Complex { re, im } = self.quadrant[k & (self.n / 4 - 1)];
        match k >> (self.n.ilog2() - 2) {
            0 => Complex::new(re, im),
            1 => Complex::new(im, -re),
            2 => Complex::new(-re, -im),
            _ => Complex::new(-im, re),
        }
    }

    /// Roots `first`, `first + step` and so on of `of`, as the twiddles of neighbouring points.
    ///
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn vector<V: Vector<Real = T>>(
        &self,
        first: usize,
        step: usize,
        of: usize,
    ) -> Cx<V> {
        let mut roots = [self.quadrant[0]; 16];
        for (lane, root) in roots[..V::LANES].iter_mut().enumerate() {
            *root = self.get(first + lane * step, of);
        }
        // SAFETY: `roots` has `LANES` points, and the caller promises the rest.
        unsafe { Points::interleaved(roots.as_ptr().cast()).load() }
    }
}
