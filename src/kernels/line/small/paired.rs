//! The line that is a square of whole points: as many vectors as each has points.

use super::{Code, Small};
use crate::Result;
use crate::kernels::butterfly::{Pairs, dft, factors, unrolled, weighed};
use crate::kernels::lanes::code_for;
use crate::kernels::line::riffled::riffled;
use crate::kernels::roots::Roots;
use crate::simd::Vector;

/// # Safety
///
/// The CPU has `V`'s instructions.
pub unsafe fn plan<V: Vector>() -> Result<Small<V::Real>> {
    let side = V::LANES / 2;
    let (n, roots) = (side * side, Roots::new(side * side));
    let code = code_for!([Code<V::Real>; 2]: R = side, [4, 8] if 2 * R == V::LANES, [run::<V, R, false>, run::<V, R, true>]);
    // SAFETY: the caller's promise.
    unsafe {
        let table: Vec<V> = (1..side).flat_map(|k| factors(|i| roots.power(k * i % n))).collect();
        Small::new(n, code, &table, format!("{side} by {side}, in registers"))
    }
}

unsafe fn run<V: Vector, const R: usize, const INVERSE: bool>(
    plan: &Small<V::Real>,
    from: *const V::Real,
    to: *mut V::Real,
    scale: V::Real,
) {
    let twiddles = plan.table::<[V; 2]>();
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                let mut x = [V::load(from); 32];
                dft::<_, R>(
                    #[inline(always)]
                    |j| Pairs::<V, INVERSE>(V::load(from.add(j * V::LANES))),
                    #[inline(always)]
                    |k, Pairs(y)| x[k] = y,
                );
                unrolled!(k in 1..=15, R => x[k] = weighed::<V, INVERSE>([x[k]; 2], *twiddles.add(k - 1), None));
                let x = riffled::<V, R, false>(x);
                dft::<_, R>(
                    #[inline(always)]
                    |j| Pairs::<V, INVERSE>(x[j]),
                    #[inline(always)]
                    |k, Pairs(y)| {
                        if INVERSE { y * V::splat(scale) } else { y }.store(to.add(k * V::LANES))
                    },
                );
            },
        );
    }
}
