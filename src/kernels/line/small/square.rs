//! A fan of a whole vector, and one more butterfly: a power of two that fills a square, or half of one.

use super::Small;
use crate::Result;
use crate::kernels::butterfly::dft;
use crate::kernels::complex::Cx;
use crate::kernels::line::fanned::{butterflies, twiddles};
use crate::kernels::points::{Output, Points};
use crate::kernels::roots::Roots;
use crate::simd::Vector;

pub const fn fits(n: usize, lanes: usize) -> bool {
    n == lanes * lanes || 2 * n == lanes * lanes
}

/// # Safety
///
/// The CPU has `V`'s instructions.
pub unsafe fn plan<V: Vector>(n: usize) -> Result<Small<V::Real>> {
    let (len, roots) = (n / V::LANES, Roots::new(n));
    macro_rules! code {
        ($($radix:literal by $($len:literal)*),*) => {
            match len {
                $($($len if const { V::LANES == $radix } => [run::<V, $radix, $len, false>, run::<V, $radix, $len, true>],)*)*
                _ => unreachable!("the length fits"),
            }
        };
    }
    let code: [super::Code<V::Real>; 2] = code!(4 by 2 4, 8 by 4 8, 16 by 8 16);
    // SAFETY: the caller's promise.
    unsafe {
        let table: Vec<V> =
            (0..len).map(|j| twiddles(&roots, V::LANES, j)).flat_map(|w| [w.re, w.im]).collect();
        Small::new(n, code, &table, format!("a fan of {}, then {len}, in registers", V::LANES))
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
                let high =
                    if LEN == R { butterflies::<V, R, INVERSE>(from.add(R), LEN) } else { low };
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
                        _ => {
                            if 2 * j < R { low[j] } else { high[j - R / 2] }.times(*twiddles.add(j))
                        }
                    },
                    #[inline(always)]
                    |k, y| to.store(to.rows.start.offset(k * R), y),
                );
            },
        );
    }
}
