//! One short line by the definition, with neighbouring frequencies in the lanes. It takes n²
//! operations, but fills the registers whatever the length, and is a single pass.

use std::fmt;

use num_complex::Complex;

use super::Line;
use crate::eib::Prefetch;
use crate::kernels::butterfly::mirrored;
use crate::kernels::complex::Cx;
use crate::kernels::points::{Layout, Output, Rows, specialise};
use crate::kernels::roots::Roots;
use crate::kernels::schedule::Batch;
use crate::kernels::table::bytes_of;
use crate::simd::Vector;

pub struct Dense<V: Vector> {
    n: usize,
    /// For each two vectors of the frequencies up to n/2, and each input from 1 up to n/2: the
    /// conjugate roots. Two make enough independent sums to fill the pipes.
    roots: Vec<[Cx<V>; 2]>,
}

impl<V: Vector> Dense<V> {
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(n: usize) -> Self {
        let (half, roots) = (n / 2, Roots::new(n));
        // SAFETY: the caller's promise.
        let vector = |j: usize, first: usize| unsafe {
            Cx::from_lanes(|i| roots.power((n - j) * (first + i) % n))
        };
        let terms = (0..=half).step_by(2 * V::LANES).flat_map(|k| (1..=half).map(move |j| (j, k)));
        Self { n, roots: terms.map(|(j, k)| [vector(j, k), vector(j, k + V::LANES)]).collect() }
    }

    /// The vectors of frequencies up to n/2.
    fn vectors(&self) -> usize {
        (self.n / 2 + 1).div_ceil(2 * V::LANES) * 2
    }

    /// Sets `pairs` to the sum and the difference of inputs `j` and `n - j`, from 1 on.
    #[inline(always)]
    unsafe fn pair(&self, from: Rows<V::Real>, pairs: *mut [Complex<V::Real>; 2]) {
        for j in 1..=self.n / 2 {
            // SAFETY: the module's contract.
            unsafe {
                let a = from.start.offset(j).get();
                let b = if 2 * j < self.n {
                    from.start.offset(self.n - j).get()
                } else {
                    bytemuck::Zeroable::zeroed()
                };
                *pairs.add(j - 1) = [
                    Complex::new(a.re + b.re, a.im + b.im),
                    Complex::new(a.re - b.re, a.im - b.im),
                ];
            }
        }
    }

    /// Sets `results` to vectors of outputs `k` and `n - k`.
    #[inline(always)]
    unsafe fn sum(
        &self,
        first: Complex<V::Real>,
        pairs: *const [Complex<V::Real>; 2],
        results: *mut [Cx<V>; 2],
    ) {
        let (half, mut roots) = (self.n / 2, self.roots.as_ptr());
        // SAFETY: the module's contract.
        unsafe {
            for vector in (0..self.vectors()).step_by(2) {
                let mut sums =
                    [[Cx::<V>::splat(first), Cx::splat(bytemuck::Zeroable::zeroed())]; 2];
                for j in 0..half {
                    let [sum, difference] =
                        [Cx::splat((*pairs.add(j))[0]), Cx::splat((*pairs.add(j))[1])];
                    for ([cosines, sines], root) in sums.iter_mut().zip(&*roots) {
                        (*cosines, *sines) =
                            (sum.mul_add(root.re, *cosines), difference.mul_add(root.im, *sines));
                    }
                    roots = roots.add(1);
                }
                *results.add(vector) = mirrored(sums[0][0], sums[0][1]);
                *results.add(vector + 1) = mirrored(sums[1][0], sums[1][1]);
            }
        }
    }

    #[inline(always)]
    unsafe fn spread(&self, results: *const [Cx<V>; 2], to: Output<V::Real>) {
        // SAFETY: the module's contract.
        unsafe {
            let point =
                |k: usize, side: usize| Cx::lane(&(*results.add(k / V::LANES))[side], k % V::LANES);
            to.set(to.rows.start, point(0, 0));
            for k in 1..=self.n / 2 {
                to.set(to.rows.start.offset(self.n - k), point(k, 1));
                to.set(to.rows.start.offset(k), point(k, 0));
            }
        }
    }
}

impl<V: Vector> Line<V::Real> for Dense<V> {
    fn len(&self) -> usize {
        self.n
    }

    fn scratch(&self) -> usize {
        4 * V::LANES * self.vectors() + 2 * self.n
    }

    fn table_bytes(&self) -> usize {
        bytes_of(&self.roots)
    }

    unsafe fn transform(&self, batch: &Batch<V::Real>, scratch: *mut V::Real, _: &mut Prefetch) {
        let results = scratch.cast::<[Cx<V>; 2]>();
        let pairs = results.wrapping_add(self.vectors()).cast();
        for index in 0..batch.count {
            let (from, to) = (batch.part(index, 1).inputs(), batch.part(index, 1).outputs());
            // SAFETY: the module's contract.
            unsafe {
                specialise!(V, rows from, {
                    self.pair(from, pairs);
                    self.sum(from.start.get(), pairs, results);
                });
                specialise!(V, output to, self.spread(results, to));
            }
        }
    }
}

impl<V: Vector> fmt::Display for Dense<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the plain sum, {} wide", V::LANES)
    }
}
