//! Whole transforms in one trip: partition, solve and combine, one after the other.

use super::combine::Band;
use super::recipe::Recipe;
use super::{Batch, Kernel, Pfftc};
use crate::eib::Prefetch;
use crate::kernels::lanes::{Elements, Grid, code_for};
use crate::kernels::line::is_fanned;
use crate::kernels::points::{Output, Rows};
use crate::simd::Vector;

pub type Transform<V, const P: usize> =
    unsafe fn(&Pfftc<V, P>, &Batch<<V as Vector>::Real>, Elements<V, P>, &mut Prefetch);

impl<V: Vector, const P: usize> Pfftc<V, P> {
    /// Transforms any batch.
    pub(super) unsafe fn transform_any(
        &self,
        batch: &Batch<V::Real>,
        scratch: Elements<V, P>,
        ahead: &mut Prefetch,
    ) {
        let Recipe { rows, len, .. } = self.recipe;
        let grid = Grid { start: scratch, pitch: self.recipe.pitch() };
        for index in 0..batch.count {
            let input = Rows { start: batch.inputs().row(index), stride: rows * P };
            let output = Rows { start: batch.outputs().rows.row(index), stride: len };
            // SAFETY: the module's contract.
            unsafe {
                for strip in 0..rows {
                    self.solve(input.offset(strip * P), grid.row(self.row_of(strip)), ahead);
                }
                self.combine(0, grid, Output { rows: output, scale: batch.scale }, ahead);
            }
        }
    }

    /// The best way to run an unscaled forward, and an inverse, transform of interleaved data.
    pub(super) fn shortcuts(elements: usize) -> [Transform<V, P>; 2] {
        if !V::IS_TUNED || is_fanned(size_of::<V>()) || !(8..=128).contains(&elements) {
            return [Self::transform_any; 2];
        }
        code_for!([Transform<V, P>; 2]: LEN = elements, [8, 16, 32, 64, 128] if V::IS_TUNED && !is_fanned(size_of::<V>()), {
            [Self::transform_short::<LEN, false>, Self::transform_short::<LEN, true>]
        })
    }

    /// The arithmetic of [`transform_any`](Self::transform_any) for one strip of `LEN` elements,
    /// with every bound a constant. Between passes this short, finding the next one would cost up
    /// to a fifth of the time.
    unsafe fn transform_short<const LEN: usize, const INVERSE: bool>(
        &self,
        batch: &Batch<V::Real>,
        scratch: Elements<V, P>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let (twiddles, band) = (&self.bands[0], Band { rows: 1, len: LEN });
                    let (input, Output { rows: output, scale }) = batch.usual::<INVERSE>();
                    let (input, output) =
                        (Rows { stride: P, ..input }, Rows { stride: LEN, ..output });
                    let grid = Grid { start: scratch, pitch: LEN };
                    for index in 0..batch.count {
                        self.solve_short::<LEN>(
                            input.offset(index * batch.strides[0]),
                            scratch,
                            ahead,
                        );
                        Self::merge_columns(twiddles, band, grid, ahead);
                        Self::merge_lanes(
                            twiddles,
                            band,
                            grid,
                            Output { rows: output.offset(index * batch.strides[1]), scale },
                            ahead,
                        );
                    }
                },
            );
        }
    }
}
