//! Roots of unity, from which every twiddle table is filled.

use std::f64::consts::FRAC_PI_4;

use num_complex::Complex;

use super::complex::Cx;
use super::table::table;
use crate::Result;
use crate::simd::{Real, Vector};

/// exp(-2πi k/n), for `k < n`, to within an ulp. The same on every platform.
///
/// The angle is folded into the first octant in whole numbers. That is where its own rounding
/// matters least, and it makes the symmetries exact.
pub const fn root(k: usize, n: usize) -> Complex<f64> {
    let (eighths, n) = (8 * k as u64, n as u64);
    let (octant, rest) = (eighths / n, eighths % n);
    let folded = if octant % 2 == 0 { rest } else { n - rest };
    let angle = folded as f64 / n as f64 * FRAC_PI_4;
    let (cos, sin) = (1.0 + series(angle, 0), angle + angle * series(angle, 1));
    let (cos, sin) = if octant.div_ceil(2) % 2 == 0 { (cos, sin) } else { (sin, cos) };
    Complex::new(
        if matches!(octant, 2..6) { -cos } else { cos },
        if octant < 4 { -sin } else { sin },
    )
}

/// cos(x) − 1, or with `odd` set, sin(x)/x − 1, by Taylor's series.
const fn series(x: f64, odd: u32) -> f64 {
    let (mut sum, mut power) = (0.0, 18 + odd);
    while power > odd {
        sum = (1.0 + sum) * (x * x * (-1.0 / (power * (power - 1)) as f64));
        power -= 2;
    }
    sum
}

/// The `n`th roots of unity, each the product of two from tables of about √n.
pub struct Roots {
    n: usize,
    shift: u32,
    coarse: Vec<Complex<f64>>,
    /// Less 1, so that the product is a small correction and adds next to no error.
    fine: Vec<Complex<f64>>,
}

impl Roots {
    /// For a line that fits in a local store. The tables then take a few KiB.
    pub fn new(n: usize) -> Self {
        Self::of_any(n).expect("there is memory for small tables")
    }

    pub fn of_any(n: usize) -> Result<Self> {
        // The fine angles stay within an octant, and the axes are among the coarse roots.
        let shift = (n.ilog2() / 2).min(n.ilog2().saturating_sub(3));
        let fine = (0..1usize << shift).map(|k| {
            Complex::new(series(8.0 * FRAC_PI_4 * (k as f64 / n as f64), 0), root(k, n).im)
        });
        let coarse = (0..n).step_by(1 << shift).map(|k| root(k, n));
        Ok(Self { n, shift, coarse: table(coarse.len(), coarse)?, fine: table(fine.len(), fine)? })
    }

    /// exp(-2πi k/n), for `k < n`.
    #[inline]
    pub fn power<T: Real>(&self, k: usize) -> Complex<T> {
        let coarse = self.coarse[k >> self.shift];
        let Complex { re, im } = coarse + coarse * self.fine[k & ((1 << self.shift) - 1)];
        Complex::new(T::nearest(re), T::nearest(im))
    }

    /// exp(-2πi k/of), where `of` divides `n` and `k < of`.
    #[inline]
    pub fn get<T: Real>(&self, k: usize, of: usize) -> Complex<T> {
        self.power(k * (self.n / of))
    }

    /// Roots `first`, `first + step` and so on of `n`, as the twiddles of neighbouring points.
    ///
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn vector<V: Vector>(&self, first: usize, step: usize) -> Cx<V> {
        // SAFETY: the caller's promise.
        unsafe { Cx::from_lanes(|lane| self.power(first + lane * step)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_agree_with_the_standard_library_and_are_exact_on_the_axes() {
        for n in [1, 2, 3, 7, 8, 9, 100, 1009, 4096] {
            let roots = Roots::new(n);
            for k in 0..n {
                let turns = if 2 * k > n { (n - k) as f64 } else { -(k as f64) } / n as f64;
                let expected = Complex::cis(std::f64::consts::TAU * turns);
                assert!((roots.power::<f64>(k) - expected).norm() < 7e-16, "{k}/{n}");
            }
        }
        assert_eq!(Roots::new(4096).get::<f64>(1, 4), Complex::new(0.0, -1.0));
    }
}
