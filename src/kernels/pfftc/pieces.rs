//! A transform too long for a local store, in two trips: strips are solved into a grid in main
//! memory, and bands are combined from it.

use std::fmt;
use std::sync::Arc;

use super::{Kernel, kernel};
use crate::eib::Prefetch;
use crate::kernels::points::{Output, Rows};
use crate::kernels::schedule::Batch;
use crate::kernels::trips::{Passage, Piece, Trip, Window};
use crate::simd::{Real, Simd};

/// The trips of one transform of `n` points, and the points of the grid between them.
pub fn two_trips<T: Real>(n: usize, simd: Simd) -> ([Box<dyn Trip<T>>; 2], usize) {
    let kernel = kernel(n, true, simd);
    let grid = kernel.recipe().grid_points();
    ([Half::Solve, Half::Combine].map(|half| Box::new(Pieces(half, kernel.clone())) as _), grid)
}

#[derive(Clone, Copy, PartialEq)]
enum Half {
    /// Each strip of the input becomes a row of the grid.
    Solve,
    /// Each band of the grid becomes a band of the output, and is used up.
    Combine,
}

struct Pieces<T>(Half, Arc<dyn Kernel<T>>);

impl<T: Real> Trip<T> for Pieces<T> {
    fn name(&self) -> &'static str {
        if self.0 == Half::Solve { "solve" } else { "combine" }
    }

    fn pieces(&self, _count: usize) -> usize {
        let recipe = self.1.recipe();
        if self.0 == Half::Solve { recipe.rows } else { recipe.len / recipe.band }
    }

    fn scratch(&self) -> usize {
        0
    }

    fn table_bytes(&self) -> usize {
        if self.0 == Half::Solve { self.1.table_bytes() } else { 0 }
    }

    fn piece(&self, batch: &Batch<T>, key: usize) -> Piece<T> {
        let recipe = self.1.recipe();
        let (parts, rows, len, band) = (recipe.parts, recipe.rows, recipe.len, recipe.band);
        let window = |start, stride, rows, len| Window { at: Rows { start, stride }, rows, len };
        let (Batch { input, output, .. }, pitch) = (*batch, recipe.pitch() * parts);
        let (source, target) = match self.0 {
            Half::Solve => (
                window(input.offset(key * parts), rows * parts, len, parts),
                Window::flat(output.offset(self.1.row_of(key) * pitch), len * parts),
            ),
            Half::Combine => (
                window(input.offset(key * band * parts), pitch, rows, band * parts),
                window(output.offset(key * band), len, rows * parts, band),
            ),
        };
        Piece { source, target, key }
    }

    /// Strips and bands are scattered, and memory is far faster in address order. So each trip
    /// fetches, share by share, what the next one will need.
    fn look_ahead(
        &self,
        passage: &Passage<T>,
        index: usize,
        _: Option<&Piece<T>>,
        ahead: &mut Prefetch,
    ) {
        let share = self.1.len() / self.pieces(1);
        if let Some(array) = passage.later {
            Window::flat(array.offset(index * share), share).prefetch(ahead);
        }
    }

    unsafe fn compute(
        &self,
        piece: &Piece<T>,
        from: Rows<T>,
        to: Output<T>,
        _: *mut T,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            match self.0 {
                Half::Solve => self.1.solve_strip(from, to.rows.start.planes[0], ahead),
                Half::Combine => self.1.combine_band(piece.key, from, to, ahead),
            }
        }
    }
}

impl<T> fmt::Display for Pieces<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Half::Solve => self.1.fmt(f),
            Half::Combine => write!(f, "combined in bands of {}", self.1.recipe().band),
        }
    }
}
