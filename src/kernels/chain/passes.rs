//! The passes whose butterflies take whole vectors, and whose twiddles are broadcast.

use std::convert::identity;
use std::ops::Range;

use num_complex::Complex;

use super::{Passes, Wrap};
use crate::eib::Prefetch;
use crate::kernels::butterfly::{dft, twiddled};
use crate::kernels::complex::Cx;
use crate::kernels::points::{Layout, Points};
use crate::simd::{Arithmetic, Vector};

/// A butterfly with twiddles before it, or on the way `BACK` behind it.
#[inline(always)]
pub fn butterfly<V: Arithmetic, const R: usize, const BACK: bool>(
    load: impl Fn(usize) -> Cx<V>,
    twiddle: impl Fn(usize) -> Cx<V>,
    store: impl Fn(usize, Cx<V>),
) {
    if const { BACK } {
        dft::<_, R>(
            load,
            #[inline(always)]
            |k, y| store(k, if k == 0 { y } else { y.times(twiddle(k - 1)) }),
        );
    } else {
        dft::<_, R>(twiddled(load, twiddle), store);
    }
}

/// Splits some blocks of `len` points in four, or on the way `BACK` joins them.
#[inline(always)]
pub unsafe fn split<V: Vector, const BACK: bool>(
    twiddles: &[Complex<V::Real>],
    len: usize,
    blocks: Range<usize>,
    work: *mut Cx<V>,
    ahead: &mut Prefetch,
) {
    let (leg, columns) = (len / 4 / V::LANES, 16 / V::LANES);
    // SAFETY: the module's contract.
    unsafe {
        for block in blocks {
            let w = twiddles.as_ptr().add(3 * block);
            let w = [Cx::splat(*w), Cx::splat(*w.add(1)), Cx::splat(*w.add(2))];
            let mut first = work.add(4 * leg * block);
            for _ in 0..leg / columns {
                // These passes do all the prefetching, and a typical chain has four.
                ahead.step::<V>(5 * columns * size_of::<Cx<V>>());
                for _ in 0..columns {
                    butterfly::<V, 4, BACK>(
                        #[inline(always)]
                        |j| *first.add(j * leg),
                        #[inline(always)]
                        |j| w[j],
                        #[inline(always)]
                        |k, y| *first.add(k * leg) = y,
                    );
                    first = first.add(1);
                }
            }
        }
    }
}

impl<V: Vector> Passes<V> {
    /// The pass between a signal and a work array.
    pub(super) unsafe fn outermost<const BACK: bool>(
        &self,
        signal: Points<V::Real>,
        work: *mut Cx<V>,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            match (self.radices[0], self.wrap) {
                (4, Wrap::Cyclic) => self.cross::<4, BACK, true>(signal, work),
                (_, Wrap::Cyclic) => self.cross::<8, BACK, true>(signal, work),
                (4, Wrap::RightAngle) => self.cross::<4, BACK, false>(signal, work),
                (_, Wrap::RightAngle) => unreachable!("a real convolution has a power of four"),
            }
        }
    }

    unsafe fn cross<const R: usize, const BACK: bool, const CYCLIC: bool>(
        &self,
        signal: Points<V::Real>,
        work: *mut Cx<V>,
    ) {
        let (leg, w) = (self.order.len() / R / V::LANES, self.twiddles[0].as_ptr());
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let layout = if CYCLIC { Layout::Interleaved } else { Layout::Split };
                    let signal = Points { layout, ..signal };
                    for i in 0..leg {
                        let at = |j: usize| signal.offset((i + j * leg) * V::LANES);
                        let load = identity(
                            #[inline(always)]
                            |j: usize| if BACK { *work.add(i + j * leg) } else { at(j).load() },
                        );
                        let store = identity(
                            #[inline(always)]
                            |k: usize, y| {
                                if BACK {
                                    at(k).exchanged().store(y)
                                } else {
                                    *work.add(i + k * leg) = y
                                }
                            },
                        );
                        if const { CYCLIC } {
                            dft::<_, R>(load, store);
                        } else {
                            butterfly::<V, R, BACK>(
                                load,
                                #[inline(always)]
                                |j| Cx::splat(*w.add(j)),
                                store,
                            );
                        }
                    }
                },
            );
        }
    }
}
