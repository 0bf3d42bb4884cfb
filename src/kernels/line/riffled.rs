//! The shortest lines abreast, if they are packed.
//!
//! A perfect shuffle moves the point at place `i` to `2i`, modulo one less than their number. Repeated
//! once for each doubling of the points in a register, it transposes that many rows of any length, where a
//! square would take as many shuffles for a short row as for a whole one.

use crate::kernels::butterfly::{Pairs, dft, unrolled};
use crate::kernels::costs::Costs;
use crate::kernels::lanes::code_for;
use crate::kernels::schedule::Batch;
use crate::simd::{Real, Vector, WithVector};

/// Code for whole groups of lines of one length.
pub struct Riffled<T> {
    n: usize,
    /// The lines in a group.
    pub lanes: usize,
    /// Forward, and a scaled inverse.
    code: [Code<T>; 2],
}

/// It takes the input, the output, a count of groups and the scale.
type Code<T> = unsafe fn(*const T, *mut T, usize, T);

/// Whether a kind of register has code for lines of `n` points.
pub const fn has_code(n: usize, is_tuned: bool, registers: usize) -> bool {
    is_tuned && Costs::of(registers).has_code(n, false) && n * rounds(n) <= registers
}

/// Plans lines of this length, if there is code for them.
pub struct Plan(pub usize);

impl<T: Real> WithVector<T> for Plan {
    type Output = Option<Riffled<T>>;

    unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
        let Self(n) = self;
        has_code(n, V::IS_TUNED, V::REGISTERS).then(|| Riffled {
            n,
            lanes: V::LANES / 2 * rounds(n),
            code: code_for!([Code<T>; 2]: N = n, [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] if has_code(N, V::IS_TUNED, V::REGISTERS), [run::<V, N, false>, run::<V, N, true>]),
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
        let (groups, scale) = (batch.count / self.lanes, batch.scale.unwrap_or(T::nearest(1.0)));
        // SAFETY: the module's contract.
        unsafe {
            self.code[usize::from(is_inverse)](
                batch.input.planes[0],
                batch.output.planes[0],
                groups,
                scale,
            )
        };
        groups * self.lanes
    }
}

/// The butterflies that go together. A perfect shuffle needs an even number of vectors.
const fn rounds(n: usize) -> usize {
    1 + n % 2
}

/// One perfect shuffle of the points of such lines, or `BACK`, its inverse.
#[inline(always)]
fn riffle<V: Vector, const N: usize, const BACK: bool>(x: &[V; 32]) -> [V; 32] {
    let (mut y, half) = (*x, N * rounds(N) / 2);
    unrolled!(i in 0..=15, N * rounds(N) / 2 => if BACK {
        [y[i], y[half + i]] = x[2 * i].unzip_pairs(x[2 * i + 1]);
    } else {
        [y[2 * i], y[2 * i + 1]] = x[i].zip_pairs(x[half + i]);
    });
    y
}

/// Transposes packed lines of `N` points, so that each vector has one point of several, or `BACK`.
#[inline(always)]
pub fn riffled<V: Vector, const N: usize, const BACK: bool>(mut x: [V; 32]) -> [V; 32] {
    unrolled!(_bit in 0..(V::LANES / 2 * rounds(N)).ilog2() as usize => x = riffle::<V, N, BACK>(&x));
    x
}

unsafe fn run<V: Vector, const N: usize, const INVERSE: bool>(
    from: *const V::Real,
    to: *mut V::Real,
    groups: usize,
    scale: V::Real,
) {
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                for first in (0..groups).map(|group| group * N * rounds(N) * V::LANES) {
                    let (from, to) = (from.add(first), to.add(first));
                    let mut x = [V::load(from); 32];
                    unrolled!(i in 0..=15, N * rounds(N) / 2 => {
                        [x[2 * i], x[2 * i + 1]] = from.cast::<[V; 2]>().add(i).read_unaligned();
                    });
                    let x = riffled::<V, N, false>(x);
                    let mut y = x;
                    unrolled!(round in 0..rounds(N) => dft::<_, N>(
                        #[inline(always)]
                        |j| Pairs::<V, INVERSE>(x[j * rounds(N) + round]),
                        #[inline(always)]
                        |k, Pairs(z)| y[k * rounds(N) + round] = if INVERSE { z * V::splat(scale) } else { z },
                    ));
                    let y = riffled::<V, N, true>(y);
                    unrolled!(i in 0..=15, N * rounds(N) / 2 => {
                        y[2 * i].store(to.add(2 * i * V::LANES));
                        y[2 * i + 1].store(to.add((2 * i + 1) * V::LANES));
                    });
                }
            },
        );
    }
}
