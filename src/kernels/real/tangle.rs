//! The pass between tangled points and bins.

use std::sync::Arc;

use num_complex::Complex;

use crate::Result;
use crate::kernels::complex::Cx;
use crate::kernels::points::Points;
use crate::kernels::roots::Roots;
use crate::kernels::strip::first_of;
use crate::kernels::table::{bytes_of, table};
use crate::simd::{Arithmetic, Portable, Real, Simd, Vector, WithVector};

/// Bins `k` and `half - k` from those tangled points, times twice `scale`; or for the `INVERSE` the points
/// from the bins, times `scale`. `w` is −i·exp(−2πi·k/n).
#[inline(always)]
pub fn butterfly<V: Arithmetic, const INVERSE: bool>(
    [a, b]: [Cx<V>; 2],
    w: Cx<V>,
    scale: V,
) -> [Cx<V>; 2] {
    // The sum and the difference of one and the other's conjugate.
    let sum = Cx { re: a.re + b.re, im: a.im - b.im }.scaled(scale);
    let difference = Cx { re: a.re - b.re, im: a.im + b.im };
    let turned =
        if INVERSE { difference.exchanged().times(w).exchanged() } else { difference.times(w) };
    let mirrored =
        Cx { re: turned.re.neg_mul_add(scale, sum.re), im: turned.im.mul_sub(scale, sum.im) };
    [turned.mul_add(scale, sum), mirrored]
}

/// The pass for one row of `half` points and `half + 1` bins. They may be the same memory.
pub trait Tangle<T>: Send + Sync {
    fn half(&self) -> usize;
    fn bytes(&self) -> usize;
    unsafe fn run(&self, is_inverse: bool, from: *mut T, to: *mut T, scale: T);
}

/// Those of `k` from 1 to `half / 2`. The last vector moves back over the one before.
struct Twiddles<V: Vector> {
    half: usize,
    vectors: Vec<Cx<V>>,
}

pub fn tangle<T: Real>(half: usize, simd: Simd) -> Result<Arc<dyn Tangle<T>>> {
    struct Plan(usize);
    impl<T: Real> WithVector<T> for Plan {
        type Output = Result<Arc<dyn Tangle<T>>>;
        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            let (half, roots) = (self.0, Roots::of_any(4 * self.0)?);
            let firsts = (0..).map(|vector| 1 + first_of::<V>(vector, half / 2));
            // SAFETY: the caller's promise.
            let vectors = firsts.map(|k| unsafe { roots.vector::<V>(2 * k + half, 2) });
            Ok(Arc::new(Twiddles { half, vectors: table((half / 2).div_ceil(V::LANES), vectors)? }))
        }
    }
    match half / 2 {
        // SAFETY: every CPU has the portable back end.
        ..4 => unsafe { Plan(half).run::<Portable<T, 1>>() },
        lanes => simd.with_vector(lanes, Plan(half)),
    }
}

impl<V: Vector> Tangle<V::Real> for Twiddles<V> {
    fn half(&self) -> usize {
        self.half
    }

    fn bytes(&self) -> usize {
        bytes_of(&self.vectors)
    }

    unsafe fn run(&self, is_inverse: bool, from: *mut V::Real, to: *mut V::Real, scale: V::Real) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let [from, to] = [from, to].map(|it| Points::interleaved(it));
                    let Complex { re, im } = from.get();
                    if is_inverse {
                        let top = from.offset(self.half).get().re;
                        self.mirror::<true>(from, to, scale);
                        to.set(Complex::new((re + top) * scale, (re - top) * scale));
                    } else {
                        self.mirror::<false>(from, to, scale * Real::nearest(0.5));
                        to.set(Complex::new((re + im) * scale, Real::nearest(0.0)));
                        to.offset(self.half)
                            .set(Complex::new((re - im) * scale, Real::nearest(0.0)));
                    }
                },
            );
        }
    }
}

impl<V: Vector> Twiddles<V> {
    /// The butterflies of each bin `k` from 1 on with bin `half - k`.
    #[inline(always)]
    unsafe fn mirror<const INVERSE: bool>(
        &self,
        from: Points<V::Real>,
        to: Points<V::Real>,
        scale: V::Real,
    ) {
        let (half, Some((&last, others))) = (self.half, self.vectors.split_last()) else { return };
        let high = |low: usize| half - low - (V::LANES - 1);
        // SAFETY: the module's contract.
        unsafe {
            macro_rules! pass {
                ($low:expr, $w:expr) => {{
                    let x = [
                        from.offset($low).load::<V>(),
                        from.offset(high($low)).load::<V>().reversed(),
                    ];
                    butterfly::<V, INVERSE>(x, $w, V::splat(scale))
                }};
                ($low:expr => $y:expr) => {{
                    let y = $y;
                    to.offset(high($low)).store(y[1].reversed());
                    to.offset($low).store(y[0]);
                }};
            }
            // The last vector is read before the one that it overlaps is written.
            let middle = half / 2 + 1 - V::LANES;
            let y = pass!(middle, last);
            for (low, &w) in (1..).step_by(V::LANES).zip(others) {
                pass!(low => pass!(low, w));
            }
            pass!(middle => y);
        }
    }
}
