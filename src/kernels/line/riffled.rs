//! The shortest lines abreast, if they are packed.
//!
//! A perfect shuffle moves the real at place `i` to `2i`, modulo one less than their number. Repeated
//! once for each bit of the lanes, it transposes `LANES` rows of any length, where a square would take
//! as many shuffles for a short row as for a whole one.

use crate::kernels::butterfly::{dft, unrolled};
use crate::kernels::complex::Cx;
use crate::kernels::lanes::code_for;
use crate::kernels::schedule::Batch;
use crate::simd::{Real, Vector, WithVector};

/// Code for whole vectors of lines of one length.
pub struct Riffled<T> {
    n: usize,
    pub lanes: usize,
    /// Forward, and a scaled inverse.
    code: [Code<T>; 2],
}

/// It takes the input, the output, a count of vectors and the scale.
type Code<T> = unsafe fn(*const T, *mut T, usize, T);

/// The longest such line.
pub const MAX_LEN: usize = 8;

/// Plans lines of this length, if there is code for them.
pub struct Plan(pub usize);

impl<T: Real> WithVector<T> for Plan {
    type Output = Option<Riffled<T>>;

    unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
        let Self(n) = self;
        (V::IS_TUNED && (2..=MAX_LEN).contains(&n)).then(|| Riffled {
            n,
            lanes: V::LANES,
            code: code_for!([Code<T>; 2]: N = n, [2, 3, 4, 5, 6, 7, 8] if V::IS_TUNED, [run::<V, N, false>, run::<V, N, true>]),
        })
    }
}

impl<T: Real> Riffled<T> {
    /// Transforms as many of the batch's first lines as it can, and returns their number.
    #[inline]
    pub unsafe fn transform(&self, batch: &Batch<T>) -> usize {
        let Some(is_inverse) = batch.usual_direction().filter(|_| batch.strides == [self.n; 2])
        else {
            return 0;
        };
        let (vectors, scale) = (batch.count / self.lanes, batch.scale.unwrap_or(T::nearest(1.0)));
        // SAFETY: the module's contract.
        unsafe {
            self.code[usize::from(is_inverse)](
                batch.input.planes[0],
                batch.output.planes[0],
                vectors,
                scale,
            )
        };
        vectors * self.lanes
    }
}

/// One perfect shuffle of `2 * N` vectors in memory's order, or `BACK`, its inverse.
#[inline(always)]
fn riffle<V: Vector, const N: usize, const BACK: bool>(x: [V; 16]) -> [V; 16] {
    let mut y = x;
    unrolled!(i in 0..N => if BACK {
        let [even, odd] = x[2 * i].unzip(x[2 * i + 1]);
        (y[i], y[N + i]) = (even.to_memory_order(), odd.to_memory_order());
    } else {
        [y[2 * i], y[2 * i + 1]] = x[i].to_lane_order().zip(x[N + i].to_lane_order());
    });
    y
}

unsafe fn run<V: Vector, const N: usize, const INVERSE: bool>(
    from: *const V::Real,
    to: *mut V::Real,
    vectors: usize,
    scale: V::Real,
) {
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                for first in (0..vectors).map(|vector| vector * 2 * N * V::LANES) {
                    let (from, to) = (from.add(first), to.add(first));
                    let mut x = [V::load(from); 16];
                    unrolled!(i in 1..=15, 2 * N => x[i] = V::load(from.add(i * V::LANES)));
                    unrolled!(_bit in 0..V::LANES.ilog2() as usize => x = riffle::<V, N, false>(x));
                    let mut y = x;
                    dft::<_, N>(
                        #[inline(always)]
                        |j| {
                            if INVERSE {
                                Cx { re: x[2 * j + 1], im: x[2 * j] }
                            } else {
                                Cx { re: x[2 * j], im: x[2 * j + 1] }
                            }
                        },
                        #[inline(always)]
                        |k, z| {
                            let z = if INVERSE { z.scaled(V::splat(scale)).exchanged() } else { z };
                            (y[2 * k], y[2 * k + 1]) = (z.re, z.im);
                        },
                    );
                    unrolled!(_bit in 0..V::LANES.ilog2() as usize => y = riffle::<V, N, true>(y));
                    y[0].store(to);
                    unrolled!(i in 1..=15, 2 * N => y[i].store(to.add(i * V::LANES)));
                }
            },
        );
    }
}
