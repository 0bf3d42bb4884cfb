//! Copies between layouts: into a local store and back, and from one matrix to another.

use std::ops::Range;

use super::matrix::{Area, BLOCK, Grid, Matrix, runs};
use crate::kernels::butterfly::unrolled;
use crate::kernels::strip::first_of;
use crate::kernels::transpose::transposed;
use crate::simd::{Real, Vector, opaque};

/// Copies `rows` by `columns` elements.
pub unsafe fn copy<V: Vector>(from: Grid<V::Real>, to: Grid<V::Real>, [rows, columns]: [usize; 2]) {
    // Rows are the lines that lie closest together in the target.
    let is_by_columns = to.steps[0].abs() < to.steps[1].abs() || columns == 1;
    let (from, to, rows, columns) = if is_by_columns {
        (from.transposed(), to.transposed(), columns, rows)
    } else {
        (from, to, rows, columns)
    };
    let (lanes, fills_vectors) = (V::LANES, to.steps[1] == 1 && columns >= V::LANES);
    // SAFETY: the module's contract. A last vector that would not be full moves back.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                if fills_vectors && from.steps[1] == 1 {
                    for row in 0..rows {
                        copy_row::<V>(from.at(row, 0), to.at(row, 0), columns);
                    }
                } else if fills_vectors && from.steps[0] == 1 && rows >= lanes {
                    for column in (0..columns.div_ceil(lanes)).map(|j| first_of::<V>(j, columns)) {
                        for row in (0..rows.div_ceil(lanes)).map(|i| first_of::<V>(i, rows)) {
                            transpose_square::<V>(from.from(row, column), to.from(row, column));
                        }
                    }
                } else if columns < rows {
                    pairs(columns, rows).for_each(|(j, i)| *to.at(i, j) = *from.at(i, j));
                } else {
                    pairs(rows, columns).for_each(|(i, j)| *to.at(i, j) = *from.at(i, j));
                }
            },
        );
    }
}

/// Copies at least a vector of elements.
#[inline(always)]
unsafe fn copy_row<V: Vector>(from: *mut V::Real, to: *mut V::Real, len: usize) {
    let (mut from, mut at) = (from, to);
    // SAFETY: the module's contract. Without `opaque`, the loop would become a call.
    unsafe {
        let (last, end) = (V::load(from.add(len - V::LANES)), to.add(len - V::LANES));
        while at < end {
            V::load(from).store(at);
            (from, at) = (from.add(V::LANES), opaque(at.add(V::LANES)));
        }
        last.store(end);
    }
}

#[inline(always)]
fn pairs(outer: usize, inner: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..outer).flat_map(move |i| (0..inner).map(move |j| (i, j)))
}

/// Copies a square whose columns are vectors to one whose rows are.
#[inline(always)]
unsafe fn transpose_square<V: Vector>(from: Grid<V::Real>, to: Grid<V::Real>) {
    // SAFETY: the module's contract. Taking the vectors in lane order leaves the lanes in memory's.
    unsafe {
        let rows = transposed(
            #[inline(always)]
            |j| V::load(from.at(0, V::lane_of(j))),
        );
        rows[0].store(to.start);
        unrolled!(i in 1..=15, V::LANES => rows[i].store(to.at(i, 0)));
    }
}

/// The parts of `range` within each block.
fn by_blocks(range: Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone {
    let blocks = runs(range.start / BLOCK * BLOCK..range.end, BLOCK);
    blocks.map(move |block| block.start.max(range.start)..block.end)
}

/// Calls `visit(corner, shape)` for the part of an area within each block.
fn each_block([rows, columns]: &Area, mut visit: impl FnMut([usize; 2], [usize; 2])) {
    for rows in by_blocks(rows.clone()).take_while(|_| !columns.is_empty()) {
        for columns in by_blocks(columns.clone()) {
            visit([rows.start, columns.start], [rows.len(), columns.len()]);
        }
    }
}

/// Calls `visit(part, its place in near, shape)` for each grid that an area of `far` consists of.
#[inline(always)]
fn beside<T: Copy>(
    far: &Matrix<T>,
    area @ [rows, columns]: &Area,
    near: Grid<T>,
    visit: impl Fn(Grid<T>, Grid<T>, [usize; 2]),
) {
    match far.plain(area) {
        Some(grid) => visit(grid, near, [rows.len(), columns.len()]),
        None => each_block(area, |[i, j], shape| {
            visit(far.from(i, j), near.from(i - rows.start, j - columns.start), shape);
        }),
    }
}

/// Copies an area of a matrix to the start of a grid.
pub unsafe fn fetch<V: Vector>(from: &Matrix<V::Real>, area: &Area, to: Grid<V::Real>) {
    // SAFETY: the module's contract.
    beside(from, area, to, |far, near, shape| unsafe { copy::<V>(far, near, shape) });
}

/// Undoes [`fetch`].
pub unsafe fn put_back<V: Vector>(from: Grid<V::Real>, to: &Matrix<V::Real>, area: &Area) {
    // SAFETY: the module's contract.
    beside(to, area, from, |far, near, shape| unsafe { copy::<V>(near, far, shape) });
}

/// Copies a matrix to another of its shape. Going block by block keeps a transpose in the cache.
pub unsafe fn convert<V: Vector>(from: &Matrix<V::Real>, to: &Matrix<V::Real>) {
    // SAFETY: the module's contract.
    each_block(&to.whole(), |[i, j], shape| unsafe {
        copy::<V>(from.from(i, j), to.from(i, j), shape);
    });
}

/// Multiplies a matrix by `factor`. A factor of 0 also clears what is not finite.
pub unsafe fn scale<T: Real>(matrix: &Matrix<T>, factor: T) {
    let [rows, columns] = matrix.grid.steps.map(isize::abs);
    let matrix = if rows < columns { matrix.transposed() } else { *matrix };
    each_block(&matrix.whole(), |[i, j], [rows, columns]| {
        let block = matrix.from(i, j);
        for x in pairs(rows, columns).map(|(i, j)| block.at(i, j)) {
            // SAFETY: the module's contract.
            unsafe { *x = if factor == T::zeroed() { T::zeroed() } else { factor * *x } }
        }
    });
}
