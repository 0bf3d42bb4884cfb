//! Panels: columns of `b`, as many as a tile has, where they lie or packed in a local store.

use super::copy::fetch;
use super::matrix::{Area, Grid, Matrix};
use super::tile::vectors;
use crate::simd::{Real, Vector};

/// Added to a pitch in the local store, because strides of 4 KiB collide in L1.
pub const PAD_BYTES: usize = 64;

/// The columns of a whole tile, and so of a panel.
pub const fn panel<V: Vector>() -> usize {
    vectors::<V>() * V::LANES
}

/// `count` neighbouring panels of `width` columns. The first is number `index`, and starts at `column`.
#[derive(Clone, Copy)]
pub struct Run {
    index: usize,
    pub column: usize,
    pub count: usize,
    pub width: usize,
}

/// Cuts columns into whole panels, and up to two others. A rest that fills no
/// vector takes one from the panel before it.
#[inline(always)]
pub fn cut<V: Vector>(columns: usize) -> impl Iterator<Item = Run> + Clone {
    let (panel, lanes) = (panel::<V>(), V::LANES);
    let (whole, rest) = (columns / panel, columns % panel);
    let lender = usize::from(whole > 0 && (1..lanes).contains(&rest));
    let (count, last) = (whole - lender, rest + lender * lanes);
    [
        Run { index: 0, column: 0, count, width: panel },
        Run { index: count, column: count * panel, count: lender, width: panel - lanes },
        Run { index: whole, column: columns - last, count: usize::from(last > 0), width: last },
    ]
    .into_iter()
    .filter(|run| run.count > 0)
}

/// The panels of some rows and columns of `b`.
#[derive(Clone, Copy)]
pub struct Panels<T> {
    grid: Grid<T>,
    /// In the local store, the distance between panels.
    pitch: Option<usize>,
}

impl<T: Real> Panels<T> {
    /// The panels of a grid whose rows have no gaps, where they lie.
    #[inline(always)]
    pub fn in_place(grid: Grid<T>) -> Self {
        Self { grid, pitch: None }
    }

    /// The panels of a run, as the columns of a grid.
    #[inline(always)]
    pub fn of(self, run: Run) -> Grid<T> {
        let (first, step) = self.pitch.map_or((run.column, run.width), |it| (run.index * it, it));
        Grid { start: self.grid.start.wrapping_add(first), steps: [self.grid.steps[0], step as _] }
    }

    /// Copies an area of `b` to `to`.
    pub unsafe fn pack<V: Vector<Real = T>>(b: &Matrix<T>, area: &Area, to: *mut T) -> Self {
        let ([rows, columns], panel) = (area, panel::<V>());
        let pitch = rows.len() * panel + PAD_BYTES / size_of::<T>();
        let panels = Self { grid: Grid::row_major(to, panel), pitch: Some(pitch) };
        // SAFETY: the module's contract.
        unsafe {
            for run in cut::<V>(columns.len()) {
                let (first, to) = (columns.start + run.column, panels.of(run));
                match b.rows(area) {
                    Some(from) if run.width == panel => {
                        deal::<V>(from, rows.len(), run.count, to);
                    }
                    _ => (0..run.count).for_each(|i| {
                        let area =
                            [rows.clone(), first + i * run.width..first + (i + 1) * run.width];
                        fetch::<V>(b, &area, Grid::row_major(to.at(0, i), panel));
                    }),
                }
            }
        }
        panels
    }
}

/// Deals out rows to `count` whole panels, reading in the order of memory.
unsafe fn deal<V: Vector>(from: Grid<V::Real>, rows: usize, count: usize, to: Grid<V::Real>) {
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                for row in 0..rows {
                    for index in 0..count {
                        let (from, to) =
                            (from.at(row, 0).add(index * panel::<V>()), to.at(row, index));
                        for column in (0..vectors::<V>()).map(|vector| vector * V::LANES) {
                            V::load(from.add(column)).store(to.add(column));
                        }
                    }
                }
            },
        );
    }
}
