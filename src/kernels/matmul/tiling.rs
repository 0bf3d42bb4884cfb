//! The inner loops: equal tiles side by side, each some rows of `a` times a panel of `b`.

use std::ops::Range;

use super::matrix::Grid;
use super::tile::{Tile, Tiled, vectors_of};
use crate::kernels::butterfly::unrolled;
use crate::simd::{Real, Vector, opaque, prefetch};

/// `counts` rows and columns of tiles.
#[derive(Clone, Copy)]
pub struct Tiling<T> {
    pub alpha: T,
    pub a: Grid<T>,
    /// Its rows are the rows of a panel, and its columns whole panels.
    pub b: Grid<T>,
    pub beta: T,
    /// Its rows have no gaps.
    pub c: Grid<T>,
    /// The terms of each sum, at least one.
    pub depth: usize,
    pub counts: [usize; 2],
    /// The columns of a tile. If they leave its last vector short, that moves back over the one before, if
    /// there is one.
    pub width: usize,
    /// What to prefetch, if the matrices are too large for the cache: every fourth term, a column on.
    /// The first tiles of a strip take a row each, and a strip starts at its own row.
    pub ahead: Option<Grid<T>>,
}

/// How sums get into `c`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Finish {
    Set,
    Add,
    Scale,
    ScaleBoth,
}

/// The factors of the next term of a tile.
#[derive(Clone, Copy)]
struct Factors<T> {
    /// Rows 0 and 3. The others are one or two strides on, which x86 addresses without arithmetic.
    a: [*mut T; 2],
    stride_bytes: isize,
    b: *mut T,
    /// From one term to the next, in `a` and in `b`.
    steps: [isize; 2],
    width: usize,
}

impl<T: Real> Factors<T> {
    #[inline(always)]
    unsafe fn a<V: Vector<Real = T>>(&self, row: usize) -> V {
        // SAFETY: the module's contract.
        unsafe { V::splat(*self.a[row / 3].byte_offset((row % 3) as isize * self.stride_bytes)) }
    }

    #[inline(always)]
    unsafe fn b<V: Vector<Real = T>, const C: usize>(&self) -> [V; C] {
        // SAFETY: the module's contract.
        vectors_of(
            #[inline(always)]
            |i| unsafe { load::<V, C>(self.b.add(column_of::<V, C>(i, self.width)), self.width) },
        )
    }

    #[inline(always)]
    fn advance(&mut self) {
        let ([low, high], [across, down]) = (self.a, self.steps);
        self.a = [opaque(low.wrapping_offset(across)), opaque(high.wrapping_offset(across))];
        self.b = opaque(self.b.wrapping_offset(down));
    }

    /// Adds the term to some rows of a tile, and moves on.
    #[inline(always)]
    unsafe fn add<V: Vector<Real = T>, const R: usize, const C: usize>(
        &mut self,
        tile: &mut Tile<V, R, C>,
        rows: Range<usize>,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            tile.add(
                rows,
                #[inline(always)]
                |row| self.a(row),
                self.b(),
            )
        };
        self.advance();
    }
}

/// Where a vector starts in a row of `C` of them.
#[inline(always)]
fn column_of<V: Vector, const C: usize>(vector: usize, width: usize) -> usize {
    if vector + 1 < C || C == 1 { vector * V::LANES } else { width - V::LANES }
}

/// One of those vectors.
#[inline(always)]
unsafe fn load<V: Vector, const C: usize>(from: *const V::Real, width: usize) -> V {
    // SAFETY: the module's contract.
    unsafe { if C == 1 { V::load_first(from, width) } else { V::load(from) } }
}

impl<V: Vector> Tiled<V> for Tiling<V::Real> {
    #[inline(always)]
    unsafe fn run<const R: usize, const C: usize>(&self) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                || self.all::<V, R, C>(),
            )
        }
    }
}

impl<T: Real> Tiling<T> {
    #[inline(always)]
    unsafe fn all<V: Vector<Real = T>, const R: usize, const C: usize>(&self) {
        let (zero, one) = (T::nearest(0.0), T::nearest(1.0));
        let finish = match (self.alpha == one, self.beta) {
            (true, beta) if beta == zero => Finish::Set,
            (true, beta) if beta == one => Finish::Add,
            (false, beta) if beta == zero => Finish::Scale,
            _ => Finish::ScaleBoth,
        };
        let ahead = self.ahead.unwrap_or(Grid { steps: [0; 2], ..self.a });
        let stride_bytes = self.a.steps[0].wrapping_mul(size_of::<T>() as isize);
        let steps = [self.a.steps[1], self.b.steps[0]];
        for row in (0..self.counts[0]).map(|strip| strip * R) {
            let a = [self.a.at(row, 0), self.a.at(row + 3, 0)];
            let mut first = Factors { a, stride_bytes, b: self.b.start, steps, width: self.width };
            let (mut c, ahead) = (self.c.from(row, 0), ahead.from(row, 0));
            for panel in 0..self.counts[1] {
                // SAFETY: the module's contract.
                unsafe { self.one::<V, R, C>(first, c, finish, ahead.from(panel.min(R - 1), 0)) };
                first.b = first.b.wrapping_offset(self.b.steps[1]);
                c.start = opaque(c.start.wrapping_add(self.width));
            }
        }
    }

    /// One tile. Sums that start from zeros, or are all stored at once, leave the multipliers idle for
    /// about 25 cycles. So the first term is a product, and half the rows finish before the others.
    #[inline(always)]
    unsafe fn one<V: Vector<Real = T>, const R: usize, const C: usize>(
        &self,
        mut factors: Factors<T>,
        c: Grid<T>,
        finish: Finish,
        mut ahead: Grid<T>,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            let mut tile = Tile::<V, R, C>::new(
                #[inline(always)]
                |row| factors.a(row),
                factors.b(),
            );
            factors.advance();
            for _ in 0..(self.depth - 1) / 4 {
                prefetch(ahead.start.cast());
                ahead.start = opaque(ahead.at(0, 1));
                unrolled!(_term in 0..4 => factors.add(&mut tile, 0..R));
            }
            self.close(&mut tile, 0..R.min(3), factors, c, finish);
            if R > 3 {
                self.close(&mut tile, 3..R, factors, c, finish);
            }
        }
    }

    /// Adds the last terms to some rows, and stores them.
    #[inline(always)]
    unsafe fn close<V: Vector<Real = T>, const R: usize, const C: usize>(
        &self,
        tile: &mut Tile<V, R, C>,
        rows: Range<usize>,
        mut factors: Factors<T>,
        c: Grid<T>,
        finish: Finish,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            unrolled!(term in 0..3 => if term < (self.depth - 1) % 4 { factors.add(tile, rows.clone()) });
            macro_rules! store {
                (|$sum:ident, $old:ident| $new:expr) => {
                    unrolled!(row in 0..R => if rows.contains(&row) {
                        store_row(tile.0[row], c.at(row, 0), factors.width, #[inline(always)] |$sum, $old| $new);
                    })
                };
            }
            match finish {
                Finish::Set => store!(|sum, _old| sum),
                Finish::Add => store!(|sum, old| sum + load::<V, C>(old, factors.width)),
                Finish::Scale => store!(|sum, _old| sum * V::splat(self.alpha)),
                Finish::ScaleBoth => store!(|sum, old| sum.mul_add(
                    V::splat(self.alpha),
                    V::splat(self.beta) * load::<V, C>(old, factors.width)
                )),
            }
        }
    }
}

/// Stores `new(sum, its place)` for each sum. All are read first, as the last two may overlap.
#[inline(always)]
unsafe fn store_row<V: Vector, const C: usize>(
    sums: [V; C],
    to: *mut V::Real,
    width: usize,
    new: impl Fn(V, *mut V::Real) -> V,
) {
    let at = |vector| to.wrapping_add(column_of::<V, C>(vector, width));
    let row: [V; C] = vectors_of(
        #[inline(always)]
        |vector| new(sums[vector], at(vector)),
    );
    // SAFETY: the module's contract.
    unrolled!(vector in 0..C => unsafe {
        if C == 1 { row[0].store_first(to, width) } else { row[vector].store(at(vector)) }
    });
}
