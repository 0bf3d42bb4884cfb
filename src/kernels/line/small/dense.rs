//! Any length, with neighbouring frequencies in a register and nothing to transpose.
//!
//! Every `R`th point belongs to one sub-problem. Those are summed by the definition, from points that
//! are broadcast as they are loaded, and one butterfly joins them.

use std::mem::MaybeUninit;

use super::{Code, Small};
use crate::Result;
use crate::kernels::butterfly::{Pairs, dft, factors, unrolled, weighed};
use crate::kernels::lanes::code_for;
use crate::kernels::roots::Roots;
use crate::kernels::strip::first_of;
use crate::simd::{Vector, opaque};

/// The longest such line. Beyond, its table would leave L1.
pub const MAX_LEN: usize = 200;

/// The largest radix of a register that is tuned, or not.
pub const fn most(is_tuned: bool) -> usize {
    if is_tuned { 8 } else { 2 }
}

/// Plans sub-problems of `len` points, which is at least half a vector, and a butterfly of `radix`.
///
/// # Safety
///
/// The CPU has `V`'s instructions.
pub unsafe fn plan<V: Vector>(len: usize, radix: usize) -> Result<Small<V::Real>> {
    let (n, roots, half) = (len * radix, Roots::new(len * radix), V::LANES / 2);
    // For each vector of frequencies: the roots of points 1 to `len / 2`, then the twiddles.
    let mut table = Vec::<V>::new();
    for first in (0..len.div_ceil(half)).map(|vector| (vector * half).min(len - half)) {
        for j in (1..=len / 2).map(|j| j * radix).chain(1..radix) {
            // SAFETY: the caller's promise.
            table.extend(unsafe { factors::<V>(|i| roots.power(j * (first + i) % n)) });
        }
    }
    let code = code_for!([Code<V::Real>; 2]: R = radix, [1, 2, 3, 4, 5, 6, 7, 8] if R <= most(V::IS_TUNED), [run::<V, R, false>, run::<V, R, true>]);
    let name = format!("{radix} × the plain sum of {len}, {} wide", V::LANES);
    // SAFETY: the caller's promise.
    unsafe { Small::new(n, code, &table, name) }
}

/// The `n` points at `from`, or a copy in `room` if that is `to`. They are half a vector or more.
#[inline(always)]
pub unsafe fn apart<V: Vector>(
    from: *const V::Real,
    to: *const V::Real,
    n: usize,
    room: &mut MaybeUninit<[[V::Real; 2]; MAX_LEN]>,
) -> *const V::Real {
    if from != to {
        return from;
    }
    let copy = room.as_mut_ptr().cast::<V::Real>();
    for first in (0..(2 * n).div_ceil(V::LANES)).map(|vector| first_of::<V>(vector, 2 * n)) {
        // SAFETY: the module's contract.
        unsafe { V::load(from.add(first)).store(copy.add(first)) };
    }
    copy
}

unsafe fn run<V: Vector, const R: usize, const INVERSE: bool>(
    plan: &Small<V::Real>,
    from: *const V::Real,
    to: *mut V::Real,
    scale: V::Real,
) {
    let (len, mut roots, half) = (plan.n / R, plan.table::<[V; 2]>().cast_mut(), V::LANES / 2);
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                let mut room = MaybeUninit::uninit();
                let from = if len > half { apart::<V>(from, to, plan.n, &mut room) } else { from };
                let mut first = 0;
                loop {
                    let mut sums = [V::load_pair(from); R];
                    unrolled!(r in 1..=15, R => sums[r] = V::load_pair(from.add(2 * r)));
                    // Points `j` and `len - j` meet conjugate roots.
                    let (mut low, mut high) =
                        (from.add(2 * R).cast_mut(), from.add(2 * R * (len - 1)).cast_mut());
                    while low < high {
                        unrolled!(r in 0..R => {
                            let (a, b) = (V::load_pair(low.add(2 * r)), V::load_pair(high.add(2 * r)));
                            sums[r] = match R {
                                // Few sums would wait for themselves.
                                ..3 => sums[r] + weighed::<V, INVERSE>([a + b, a - b], *roots, None),
                                _ => weighed::<V, INVERSE>([a + b, a - b], *roots, Some(sums[r])),
                            };
                        });
                        (low, high, roots) =
                            (opaque(low.add(2 * R)), opaque(high.sub(2 * R)), opaque(roots.add(1)));
                    }
                    if low == high {
                        unrolled!(r in 0..R => sums[r] = V::load_pair(low.add(2 * r)).mul_add((*roots)[0], sums[r]));
                        roots = roots.add(1);
                    }
                    unrolled!(r in 1..=15, R => sums[r] = weighed::<V, INVERSE>([sums[r]; 2], *roots.add(r - 1), None));
                    let to = opaque(to.add(2 * first.min(len - half)));
                    dft::<_, R>(
                        #[inline(always)]
                        |r| Pairs::<V, INVERSE>(sums[r]),
                        #[inline(always)]
                        |k, Pairs(y)| {
                            if INVERSE { y * V::splat(scale) } else { y }.store(to.add(2 * k * len))
                        },
                    );
                    (first, roots) = (first + half, roots.add(R - 1));
                    if first >= len {
                        break;
                    }
                }
            },
        );
    }
}
