//! One butterfly, with a point in each register.

use super::{Code, Small};
use crate::Result;
use crate::kernels::butterfly::{Pairs, dft};
use crate::kernels::lanes::code_for;
use crate::simd::Vector;

/// The longest such line.
pub const MAX_LEN: usize = 16;

/// # Safety
///
/// The CPU has `V`'s instructions.
pub unsafe fn plan<V: Vector>(n: usize) -> Result<Small<V::Real>> {
    let code = code_for!([Code<V::Real>; 2]: N = n,
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] if V::LANES == 4,
        [run::<V, N, false>, run::<V, N, true>]
    );
    // SAFETY: the caller's promise.
    unsafe { Small::new::<V>(n, code, &[], "one butterfly".into()) }
}

unsafe fn run<V: Vector, const N: usize, const INVERSE: bool>(
    _: &Small<V::Real>,
    from: *const V::Real,
    to: *mut V::Real,
    scale: V::Real,
) {
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                dft::<_, N>(
                    #[inline(always)]
                    |j| Pairs::<V, INVERSE>(V::load_pair(from.add(2 * j))),
                    #[inline(always)]
                    |k, Pairs(y)| {
                        if INVERSE { y * V::splat(scale) } else { y }.store_pair(to.add(2 * k))
                    },
                );
            },
        );
    }
}
