//! The arithmetic of the thesis's combination stage.

use std::ops::Range;

use crate::kernels::butterfly::{dft, twiddled};
use crate::kernels::complex::Cx;
use crate::kernels::lanes::with_radix;
use crate::kernels::points::{Layout, Output, Rows, specialise};
use crate::kernels::roots::Roots;
use crate::simd::{Real, Simd, Vector, WithVector};

/// Combines whole sub-problems that arrive as split arrays.
pub trait Butterflies<T>: Send + Sync {
    /// The columns that make one vector. Bounds of a band are multiples of it.
    fn lanes(&self) -> usize;

    /// Combines `columns`. Row `p` of `from` is those columns of sub-problem `p`.
    unsafe fn run(&self, columns: Range<usize>, from: Rows<T>, to: Output<T>);
}

/// One twiddled pass of radix `partitions`, with neighbouring frequencies in lanes.
struct Explicit<V> {
    partitions: usize,
    twiddles: Vec<Cx<V>>,
}

/// Plans the combination of `partitions` sub-problems into `n` points.
pub fn plan<T: Real>(n: usize, partitions: usize, simd: Simd) -> Box<dyn Butterflies<T>> {
    struct Plan {
        n: usize,
        partitions: usize,
    }

    impl<T: Real> WithVector<T> for Plan {
        type Output = Box<dyn Butterflies<T>>;

        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            let Self { n, partitions } = self;
            let (roots, mut twiddles) = (Roots::new(n), Vec::with_capacity(n / V::LANES));
            for k in (0..n / partitions).step_by(V::LANES) {
                // SAFETY: the caller's promise.
                twiddles.extend((1..partitions).map(|j| unsafe { roots.vector::<V>(j * k, j) }));
            }
            Box::new(Explicit { partitions, twiddles })
        }
    }

    simd.with_widest(Plan { n, partitions })
}

impl<V: Vector> Butterflies<V::Real> for Explicit<V> {
    fn lanes(&self) -> usize {
        V::LANES
    }

    unsafe fn run(&self, columns: Range<usize>, from: Rows<V::Real>, to: Output<V::Real>) {
        // SAFETY: the module's contract.
        with_radix!(R = self.partitions, [4, 8, 16], unsafe {
            let twiddles = &self.twiddles.as_chunks::<{ R - 1 }>().0
                [columns.start / V::LANES..columns.end / V::LANES];
            let (rows, scale) = (to.rows, Some(to.scale.unwrap_or(Real::nearest(1.0))));
            specialise!(V, rows rows, {
                let to = Output { rows, scale };
                let from = from.assume(Layout::Split);
                for (group, w) in twiddles.iter().enumerate() {
                    let k = group * V::LANES;
                    let inputs = twiddled(
                        #[inline(always)] |j: usize| from.row(j).offset(k).load(),
                        #[inline(always)] |j: usize| w[j],
                    );
                    dft::<_, R>(inputs, #[inline(always)] |j, y| to.store(to.rows.row(j).offset(k), y));
                }
            })
        })
    }
}
