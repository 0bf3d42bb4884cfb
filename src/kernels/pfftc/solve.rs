//! Solve: transforming the sub-problems of a strip side by side, in place.

use num_complex::Complex;

use super::Pfftc;
use super::recipe::{Recipe, radices, solve_pass};
use crate::eib::Prefetch;
use crate::kernels::lanes::{Elements, Grid, with_radix};
use crate::kernels::points::{Layout, Rows, specialise};
use crate::kernels::roots::Roots;
use crate::simd::{Real, Vector};

/// The twiddles of all passes of a strip, in the order of use.
pub fn twiddles<T: Real>(recipe: &Recipe, roots: &Roots) -> Vec<Complex<T>> {
    let mut table = Vec::with_capacity(recipe.len);
    for pass in recipe.solve_passes() {
        for k in 0..pass.len {
            table.extend((1..pass.radix).map(|j| roots.get::<T>(j * k, pass.len * pass.radix)));
        }
    }
    table
}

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
            with_radix!(R = self.recipe.solve[0], [1, 2, 4, 8, 16], {
                if const { Self::starts_with(R) } {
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

    /// Whether a recipe can start with `radix`. No code is compiled for the others.
    const fn starts_with(radix: usize) -> bool {
        match radix {
            1 | 2 => P == 1,
            16 => V::REGISTERS == 32,
            _ => true,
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
                const { solve_pass(radices(LEN, V::REGISTERS), $index) }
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
                [1, 2, 4, 8, 16],
                self.partition::<R>(LEN, from, to, ahead)
            );
            pass!(1, &self.solve_twiddles);
            pass!(2, &self.solve_twiddles[pass!(1).twiddles()..]);
        }
    }
}
