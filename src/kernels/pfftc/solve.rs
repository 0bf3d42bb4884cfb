//! Solve: transforming the sub-problems of a strip side by side, in place.

use super::Pfftc;
use crate::eib::Prefetch;
use crate::kernels::lanes::{Elements, Grid, Pass, radices, with_radix};
use crate::kernels::points::{Layout, Rows, specialise};
use crate::simd::Vector;

impl<V: Vector, const P: usize> Pfftc<V, P> {
    /// Partitions and solves the strip `from` into the row `to`.
    pub(super) unsafe fn solve(
        &self,
        from: Rows<V::Real>,
        to: Elements<V, P>,
        ahead: &mut Prefetch,
    ) {
        let (len, first) = (self.recipe.len, &mut *ahead);
        // SAFETY: the module's contract.
        unsafe {
            with_radix!(R = self.recipe.solve[0], [4, 8, 16], {
                if const { R < 16 || V::REGISTERS == 32 } {
                    specialise!(V, rows from, self.partition::<R>(len, from, to, first));
                } else {
                    unreachable!("no recipe starts so on this back end");
                }
            });
            let mut twiddles = &self.solve_twiddles[..];
            for pass in self.recipe.solve_passes() {
                let grid = Grid { start: to, pitch: pass.len };
                pass.run(twiddles, grid, ahead);
                twiddles = &twiddles[pass.twiddles()..];
            }
        }
    }

    /// [`solve`](Self::solve) with every bound a constant, for a strip of `LEN` points.
    #[inline(always)]
    pub(super) unsafe fn solve_short<const LEN: usize>(
        &self,
        from: Rows<V::Real>,
        to: Elements<V, P>,
        ahead: &mut Prefetch,
    ) {
        macro_rules! pass {
            ($index:literal) => {
                const { Pass::of(radices(LEN, V::REGISTERS), $index) }
            };
            ($index:literal, $twiddles:expr) => {
                if const { pass!($index).radix > 1 } {
                    let grid = Grid { start: to, pitch: pass!($index).len };
                    with_radix!(R = const { pass!($index).radix }, [4, 8], {
                        pass!($index).butterflies::<V, P, R>($twiddles, grid, ahead);
                    });
                }
            };
        }
        const { assert!(radices(LEN, V::REGISTERS).len() <= 3) };
        // SAFETY: the module's contract.
        unsafe {
            with_radix!(
                R = const { pass!(0).radix },
                [4, 8, 16],
                self.partition::<R>(LEN, from, to, ahead)
            );
            pass!(1, &self.solve_twiddles);
            pass!(2, &self.solve_twiddles[pass!(1).twiddles()..]);
        }
    }
}
