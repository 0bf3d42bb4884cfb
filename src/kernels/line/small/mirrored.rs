//! [`dense`](super::dense) for long odd sub-problems. Frequencies `k` and `len - k` are the sum and the
//! difference of the same cosine and sine terms, which halves the arithmetic and the table.

use std::mem::MaybeUninit;

use super::dense::apart;
use super::{Code, Small};
use crate::Result;
use crate::kernels::butterfly::{Pairs, dft, factors, mirrored, unrolled, weighed};
use crate::kernels::lanes::code_for;
use crate::kernels::roots::Roots;
use crate::simd::{Vector, opaque};

/// The largest radix.
pub const MOST: usize = 2;

/// The first frequencies of the two vectors of a round. They make enough sums to fill the pipes.
#[inline(always)]
fn firsts<V: Vector>(round: usize, len: usize) -> [usize; 2] {
    let (first, last) = (1 + round * V::LANES, len / 2 + 1 - V::LANES / 2);
    [first.min(last), (first + V::LANES / 2).min(last)]
}

/// Plans sub-problems of `len` points, which is odd and more than the lanes, and a butterfly of `radix`.
///
/// # Safety
///
/// The CPU has `V`'s instructions.
pub unsafe fn plan<V: Vector>(len: usize, radix: usize) -> Result<Small<V::Real>> {
    let (n, roots, mut table) = (len * radix, Roots::new(len * radix), Vec::<V>::new());
    // For each round: the cosines and sines of points 1 to `len / 2`, then the twiddles of its four vectors.
    for firsts in (0..(len / 2).div_ceil(V::LANES)).map(|round| firsts::<V>(round, len)) {
        for (j, first) in (1..=len / 2).flat_map(|j| firsts.map(|first| (j, first))) {
            let root = |i: usize| roots.power::<V::Real>(j * radix * (first + i) % n);
            let parts: [[_; 8]; 2] = [
                std::array::from_fn(|i| [root(i).re; 2]),
                std::array::from_fn(|i| [-root(i).im; 2]),
            ];
            // SAFETY: the caller's promise, and no register has more lanes.
            table.extend(parts.map(|part| unsafe { V::load(part.as_ptr().cast()) }));
        }
        for first in firsts.into_iter().flat_map(|first| [first, image::<V>(first, len)]) {
            // SAFETY: the caller's promise.
            table.extend(
                (1..radix)
                    .flat_map(|r| unsafe { factors::<V>(|i| roots.power(r * (first + i) % n)) }),
            );
        }
    }
    let code = code_for!([Code<V::Real>; 2]: R = radix, [1, 2] if V::IS_TUNED, [run::<V, R, false>, run::<V, R, true>]);
    let name = format!("{radix} × the mirrored sum of {len}, {} wide", V::LANES);
    // SAFETY: the caller's promise.
    unsafe { Small::new(n, code, &table, name) }
}

/// The lowest frequency of a vector's mirror image.
#[inline(always)]
fn image<V: Vector>(first: usize, len: usize) -> usize {
    len + 1 - first - V::LANES / 2
}

unsafe fn run<V: Vector, const R: usize, const INVERSE: bool>(
    plan: &Small<V::Real>,
    from: *const V::Real,
    to: *mut V::Real,
    scale: V::Real,
) {
    let (len, mut table) = (plan.n / R, plan.table::<[V; 2]>().cast_mut());
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                let mut room = MaybeUninit::uninit();
                let from = apart::<V>(from, to, plan.n, &mut room);
                let scaled = std::convert::identity(
                    #[inline(always)]
                    |Pairs(y): Pairs<V, INVERSE>| if INVERSE { y * V::splat(scale) } else { y },
                );
                let (start, zero) = (
                    [V::load_pair(from), V::load_pair(from.add(2 * (R - 1)))],
                    V::splat(scale).constant(0.0),
                );
                for round in 0..(len / 2).div_ceil(V::LANES) {
                    let (mut totals, mut cosines, mut sines) = (start, [start; 2], [[zero; 2]; 2]);
                    for j in 1..len / 2 + 1 {
                        unrolled!(r in 0..R => {
                            let (a, b) = (V::load_pair(from.add(2 * (j * R + r))), V::load_pair(from.add(2 * ((len - j) * R + r))));
                            let (sum, difference, [low, high]) = (a + b, a - b, [*table, *table.add(1)]);
                            totals[r] = totals[r] + sum;
                            (cosines[0][r], sines[0][r]) = (sum.mul_add(low[0], cosines[0][r]), difference.mul_add(low[1], sines[0][r]));
                            (cosines[1][r], sines[1][r]) = (sum.mul_add(high[0], cosines[1][r]), difference.mul_add(high[1], sines[1][r]));
                        });
                        table = opaque(table.add(2));
                    }
                    dft::<_, R>(
                        #[inline(always)]
                        |r| Pairs(totals[r]),
                        #[inline(always)]
                        |k, y| scaled(y).store_pair(to.add(2 * k * len)),
                    );
                    unrolled!(vector in 0..4 => {
                        let (first, side) = (firsts::<V>(round, len)[vector / 2], vector % 2);
                        let first = if side == 0 { first } else { image::<V>(first, len) };
                        dft::<_, R>(
                            #[inline(always)]
                            |r| {
                                let Pairs::<V, INVERSE>(y) = mirrored(Pairs(cosines[vector / 2][r]), Pairs(sines[vector / 2][r]))[side];
                                let y = if side == 0 { y } else { y.reversed().pairs_swapped() };
                                Pairs(if r == 0 { y } else { weighed::<V, INVERSE>([y; 2], *table.add(r - 1), None) })
                            },
                            #[inline(always)]
                            |k, y| scaled(y).store(to.add(2 * (first + k * len))),
                        );
                        table = table.add(R - 1);
                    });
                }
            },
        );
    }
}
