//! A fan of one group or two, and one more butterfly.

use super::{Code, Small};
use crate::Result;
use crate::kernels::butterfly::dft;
use crate::kernels::complex::Cx;
use crate::kernels::lanes::code_for;
use crate::kernels::line::fanned::{butterflies, can_fan, twiddles};
use crate::kernels::points::{Output, Points};
use crate::kernels::roots::Roots;
use crate::kernels::strip::second_half;
use crate::simd::Vector;

/// Whether there is code for a fan of `radix` over `len` columns.
pub const fn fits(radix: usize, len: usize, lanes: usize) -> bool {
    let is_common = !matches!(radix, 3 | 11 | 13);
    can_fan(radix, lanes) && is_common && (2 * len == lanes || len == lanes && radix != 14)
}

/// # Safety
///
/// The CPU has `V`'s instructions.
pub unsafe fn plan<V: Vector>(n: usize, radix: usize) -> Result<Small<V::Real>> {
    let (len, roots) = (n / radix, Roots::new(n));
    macro_rules! code {
        ($($len:literal)*) => {
            match len {
                $($len => code_for!([Code<V::Real>; 2]: R = radix, [4, 5, 6, 7, 8, 9, 10, 12, 14, 15, 16] if fits(R, $len, V::LANES), {
                    [run::<V, R, $len, false>, run::<V, R, $len, true>]
                }),)*
                _ => unreachable!("the length fits"),
            }
        };
    }
    let code = code!(2 4 8 16);
    // SAFETY: the caller's promise.
    unsafe {
        let table: Vec<V> =
            (0..len).map(|j| twiddles(&roots, radix, j)).flat_map(|w| [w.re, w.im]).collect();
        Small::new(n, code, &table, format!("a fan of {radix}, then {len}, in registers"))
    }
}

unsafe fn run<V: Vector, const R: usize, const LEN: usize, const INVERSE: bool>(
    plan: &Small<V::Real>,
    from: *const V::Real,
    to: *mut V::Real,
    scale: V::Real,
) {
    let twiddles = plan.table::<Cx<V>>();
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                let low = butterflies::<V, R, INVERSE>(from, LEN);
                let high = if LEN == V::LANES {
                    butterflies::<V, R, INVERSE>(from.add(V::LANES), LEN)
                } else {
                    low
                };
                let to = Points::interleaved(to);
                let to = if INVERSE {
                    Output::flat(to.exchanged(), Some(scale))
                } else {
                    Output::flat(to, None)
                };
                dft::<_, LEN>(
                    #[inline(always)]
                    |j| match j {
                        0 => low[0],
                        _ => if 2 * j < V::LANES { low[j] } else { high[j - V::LANES / 2] }
                            .times(*twiddles.add(j)),
                    },
                    #[inline(always)]
                    |k, y| {
                        to.rows.start.offset(k * R).store_halves(to.scaled(y), second_half::<V>(R))
                    },
                );
            },
        );
    }
}
