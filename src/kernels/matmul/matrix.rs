//! Where the elements of a product lie.

use std::ops::Range;

use crate::simd::Real;

/// The side of a block, in the block layout and on the DMA bus.
pub const BLOCK: usize = 64;

/// Evenly spaced elements: the steps from one row to the next, and from one column to the next.
#[derive(Clone, Copy, Debug)]
pub struct Grid<T> {
    pub start: *mut T,
    pub steps: [isize; 2],
}

impl<T> Grid<T> {
    #[inline(always)]
    pub fn row_major(start: *mut T, pitch: usize) -> Self {
        Self { start, steps: [pitch as isize, 1] }
    }

    #[inline(always)]
    pub fn at(&self, row: usize, column: usize) -> *mut T {
        self.start.wrapping_offset(row as isize * self.steps[0] + column as isize * self.steps[1])
    }

    /// The grid that starts at an element of this one.
    #[inline(always)]
    pub fn from(self, row: usize, column: usize) -> Self {
        Self { start: self.at(row, column), ..self }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { steps: [self.steps[1], self.steps[0]], ..self }
    }
}

/// Some rows and some columns.
pub type Area = [Range<usize>; 2];

/// A matrix in main memory or a local store. The step along a side of one element is 1.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<T> {
    /// All of it, or in the block layout its first block.
    pub grid: Grid<T>,
    pub shape: [usize; 2],
    /// In the block layout, the steps from one block to the next.
    pub leaps: Option<[isize; 2]>,
}

// SAFETY: a matrix only names memory. Whoever follows its pointer is bound by the module's contract.
unsafe impl<T: Sync> Sync for Matrix<T> {}

impl<T: Copy> Matrix<T> {
    #[inline(always)]
    pub fn new(Grid { start, steps }: Grid<T>, shape: [usize; 2]) -> Self {
        let step = |side: usize| if shape[side] > 1 { steps[side] } else { 1 };
        Self { grid: Grid { start, steps: [step(0), step(1)] }, shape, leaps: None }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        let Self { grid, shape: [rows, columns], leaps } = self;
        Self { grid: grid.transposed(), shape: [columns, rows], leaps: leaps.map(|[a, b]| [b, a]) }
    }

    #[inline(always)]
    pub fn whole(&self) -> Area {
        [0..self.shape[0], 0..self.shape[1]]
    }

    /// The grid that starts at an element. In the block layout it ends with that element's block.
    #[inline(always)]
    pub fn from(&self, row: usize, column: usize) -> Grid<T> {
        let Some(steps) = self.leaps else { return self.grid.from(row, column) };
        let start = Grid { steps, ..self.grid }.at(row / BLOCK, column / BLOCK);
        Grid { start, ..self.grid }.from(row % BLOCK, column % BLOCK)
    }

    /// The area, which is not empty, if it is one grid.
    #[inline(always)]
    pub fn plain(&self, [rows, columns]: &Area) -> Option<Grid<T>> {
        let is_in_a_block = |side: &Range<usize>| side.start / BLOCK == (side.end - 1) / BLOCK;
        (self.leaps.is_none() || is_in_a_block(rows) && is_in_a_block(columns))
            .then(|| self.from(rows.start, columns.start))
    }

    /// The area, if it is one grid whose rows have no gaps.
    #[inline(always)]
    pub fn rows(&self, area: &Area) -> Option<Grid<T>> {
        self.plain(area).filter(|grid| grid.steps[1] == 1)
    }
}

/// `c = alpha · a · b + beta · c`. The shapes agree, and no element of `c` shares its place with
/// another element of any of the three.
#[derive(Clone, Copy)]
pub struct Product<T> {
    pub alpha: T,
    pub a: Matrix<T>,
    pub b: Matrix<T>,
    pub beta: T,
    pub c: Matrix<T>,
}

impl<T: Real> Product<T> {
    /// The factor of `c` when the terms from `first` on are added to it.
    #[inline(always)]
    pub fn beta_from(&self, first: usize) -> T {
        if first == 0 { self.beta } else { T::nearest(1.0) }
    }

    /// The rows and the columns of `c`, and the terms of each sum.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 3] {
        [self.c.shape[0], self.c.shape[1], self.a.shape[1]]
    }

    /// The same sums, with the roles of rows and columns exchanged.
    #[inline(always)]
    pub fn transposed(&self) -> Self {
        Self { a: self.b.transposed(), b: self.a.transposed(), c: self.c.transposed(), ..*self }
    }
}

/// `range` in runs of `len`, and a shorter rest.
#[inline(always)]
pub fn runs(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let run = move |start: usize| {
        (start < range.end).then(|| start..range.end.min(start.saturating_add(len)))
    };
    std::iter::successors(run(range.start), move |last| run(last.end))
}
