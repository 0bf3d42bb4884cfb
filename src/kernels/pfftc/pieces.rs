//! The trips of the default schedule, and how each is cut into pieces.

use super::{Batch, Kernel};
use crate::eib::{Arena, Prefetch};
use crate::kernels::points::{Output, Points, Rows};
use crate::kernels::trips::{Trip, Window};
use crate::simd::Real;

/// Short transforms travel together, in pieces of about this many bytes.
pub const PIECE_BYTES: usize = 8 << 10;

/// A batch and its arithmetic.
#[derive(Clone, Copy)]
pub struct Work<'a, T> {
    pub kernel: &'a dyn Kernel<T>,
    pub batch: Batch<T>,
}

impl<'a, T: Real> Work<'a, T> {
    /// Transform number `index`, by way of `grid`.
    pub fn problem(self, index: usize, grid: &Arena) -> Problem<'a, T> {
        let (recipe, Batch { input, output, scale, .. }) = (self.kernel.recipe(), self.batch);
        let first = index * recipe.points();
        Problem {
            kernel: self.kernel,
            next: (index + 1 < self.batch.count).then(|| input.offset(first + recipe.points())),
            streaming: self.batch.count > 1,
            input: Rows { start: input.offset(first), stride: recipe.rows * recipe.parts },
            grid: Rows {
                start: Points::interleaved(grid.start().cast()),
                stride: recipe.pitch() * recipe.parts,
            },
            output: Output {
                rows: Rows { start: output.offset(first), stride: recipe.len },
                scale,
            },
        }
    }
}

/// The one trip of short transforms.
pub struct Whole<'a, T> {
    work: Work<'a, T>,
    n: usize,
    per_piece: usize,
}

impl<'a, T: Real> Whole<'a, T> {
    pub fn new(work: Work<'a, T>) -> Self {
        let n = work.kernel.recipe().points();
        Self { work, n, per_piece: PIECE_BYTES.div_ceil(n * 2 * size_of::<T>()) }
    }

    fn count(&self, piece: usize) -> usize {
        self.per_piece.min(self.work.batch.count - piece * self.per_piece)
    }

    fn window(&self, array: Points<T>, piece: usize) -> Window<T> {
        Window::flat(array.offset(piece * self.per_piece * self.n), self.count(piece) * self.n)
    }
}

impl<T: Real> Trip<T> for Whole<'_, T> {
    const NAME: &'static str = "transform";

    fn pieces(&self) -> usize {
        self.work.batch.count.div_ceil(self.per_piece)
    }

    fn scratch(&self) -> usize {
        2 * self.work.kernel.recipe().grid_points()
    }

    fn source(&self, piece: usize) -> Window<T> {
        self.window(self.work.batch.input, piece)
    }

    fn target(&self, piece: usize) -> Window<T> {
        self.window(self.work.batch.output, piece)
    }

    unsafe fn compute(
        &self,
        piece: usize,
        from: Rows<T>,
        to: Rows<T>,
        scratch: *mut T,
        ahead: &mut Prefetch,
    ) {
        let batch = Batch {
            count: self.count(piece),
            input: from.start,
            output: to.start,
            ..self.work.batch
        };
        // SAFETY: the module's contract.
        unsafe { self.work.kernel.transform(&batch, scratch, ahead) }
    }
}

/// One long transform, and the grid between its two trips.
#[derive(Clone, Copy)]
pub struct Problem<'a, T> {
    kernel: &'a dyn Kernel<T>,
    input: Rows<T>,
    grid: Rows<T>,
    output: Output<T>,
    /// The input of the next transform, if there is one.
    next: Option<Points<T>>,
    /// Whether the transform is one of many, and so probably not in the cache.
    streaming: bool,
}

impl<T: Real> Problem<'_, T> {
    /// Prefetches share `piece` of `pieces` of a transform's points. Strips and bands are scattered,
    /// and memory is far faster in address order, so each trip fetches what the next one will need.
    fn prefetch(
        &self,
        array: Option<Points<T>>,
        piece: usize,
        pieces: usize,
        ahead: &mut Prefetch,
    ) {
        let share = self.kernel.recipe().points() / pieces;
        if let Some(array) = array.filter(|_| self.streaming) {
            Window::flat(array.offset(piece * share), share).prefetch(ahead);
        }
    }
}

/// The first trip: each strip of the input becomes a row of the grid.
pub struct Strips<'a, T>(pub Problem<'a, T>);

impl<T: Real> Trip<T> for Strips<'_, T> {
    const NAME: &'static str = "solve";

    fn pieces(&self) -> usize {
        self.0.kernel.recipe().rows
    }

    fn source(&self, strip: usize) -> Window<T> {
        let recipe = self.0.kernel.recipe();
        Window {
            at: self.0.input.offset(strip * recipe.parts),
            rows: recipe.len,
            len: recipe.parts,
        }
    }

    fn target(&self, strip: usize) -> Window<T> {
        let Problem { kernel, grid, .. } = self.0;
        let len = kernel.recipe().len * kernel.recipe().parts;
        Window { at: grid.offset(kernel.row_of(strip) * grid.stride), rows: 1, len }
    }

    fn look_ahead(&self, strip: usize, ahead: &mut Prefetch) {
        self.0.prefetch(Some(self.0.output.rows.start), strip, self.pieces(), ahead);
    }

    unsafe fn compute(
        &self,
        _: usize,
        from: Rows<T>,
        to: Rows<T>,
        _: *mut T,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe { self.0.kernel.solve_strip(from, to.start.planes[0], ahead) }
    }
}

/// The second trip: each band of the grid becomes a band of the output, and is used up.
pub struct Bands<'a, T>(pub Problem<'a, T>);

impl<T: Real> Trip<T> for Bands<'_, T> {
    const NAME: &'static str = "combine";

    fn pieces(&self) -> usize {
        self.0.kernel.recipe().len / self.0.kernel.recipe().band
    }

    fn source(&self, band: usize) -> Window<T> {
        let recipe = self.0.kernel.recipe();
        let len = recipe.band * recipe.parts;
        Window { at: self.0.grid.offset(band * len), rows: recipe.rows, len }
    }

    fn target(&self, band: usize) -> Window<T> {
        let recipe = self.0.kernel.recipe();
        Window {
            at: self.0.output.rows.offset(band * recipe.band),
            rows: recipe.rows * recipe.parts,
            len: recipe.band,
        }
    }

    fn look_ahead(&self, band: usize, ahead: &mut Prefetch) {
        self.0.prefetch(self.0.next, band, self.pieces(), ahead);
    }

    unsafe fn compute(
        &self,
        band: usize,
        from: Rows<T>,
        rows: Rows<T>,
        _: *mut T,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe { self.0.kernel.combine_band(band, from, Output { rows, ..self.0.output }, ahead) }
    }
}
