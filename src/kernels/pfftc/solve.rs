//! Solve: transforming the sub-problems of a strip side by side, in place.

use super::Pfftc;
use crate::eib::Prefetch;
use crate::kernels::lanes::{Elements, Grid, with_radix};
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
}
