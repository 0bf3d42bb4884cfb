//! The register tile: sums for a few rows of a few vectors, which never leave their registers.

use std::ops::Range;

use crate::kernels::butterfly::unrolled;
use crate::simd::{Arithmetic, Vector};

/// The most rows of a tile.
pub const ROWS: usize = 6;

/// The most vectors in a row. The sums take three quarters of the registers, and the factors the rest.
pub const fn vectors<V: Vector>() -> usize {
    V::REGISTERS / 8
}

/// The sums of `R` rows of `C` vectors.
pub struct Tile<V, const R: usize, const C: usize>(pub [[V; C]; R]);

impl<V: Arithmetic, const R: usize, const C: usize> Tile<V, R, C> {
    /// Starts each sum with `a(row) · b[column]`.
    #[inline(always)]
    pub fn new(a: impl Fn(usize) -> V, b: [V; C]) -> Self {
        let mut sums = [b; R];
        unrolled!(row in 0..R => sums[row] = vectors_of(#[inline(always)] |column| a(row) * b[column]));
        Self(sums)
    }

    /// Adds `a(row) · b[column]` to each sum of some rows.
    #[inline(always)]
    pub fn add(&mut self, rows: Range<usize>, a: impl Fn(usize) -> V, b: [V; C]) {
        unrolled!(row in 0..R => if rows.contains(&row) {
            let (a, sums) = (a(row), self.0[row]);
            self.0[row] = vectors_of(#[inline(always)] |column| a.mul_add(b[column], sums[column]));
        });
    }
}

/// `from_fn`, but sure to be inlined and unrolled.
#[inline(always)]
pub fn vectors_of<V: Copy, const C: usize>(vector: impl Fn(usize) -> V) -> [V; C] {
    let mut all = [vector(0); C];
    unrolled!(column in 0..C => if column > 0 { all[column] = vector(column) });
    all
}

/// Work that is compiled for each size of tile.
pub trait Tiled<V: Vector> {
    unsafe fn run<const R: usize, const C: usize>(&self);

    /// Runs with a tile of 1 to [`ROWS`] rows of 1 to [`vectors`] vectors.
    #[inline(always)]
    unsafe fn run_with(&self, rows: usize, columns: usize) {
        // SAFETY: the module's contract.
        unsafe {
            match columns {
                1 => self.run_rows::<1>(rows),
                3 if const { vectors::<V>() >= 3 } => self.run_rows::<3>(rows),
                4 if const { vectors::<V>() >= 4 } => self.run_rows::<4>(rows),
                _ => self.run_rows::<2>(rows),
            }
        }
    }

    #[inline(always)]
    unsafe fn run_rows<const C: usize>(&self, rows: usize) {
        // SAFETY: the module's contract.
        unsafe {
            match rows {
                1 => self.run::<1, C>(),
                2 => self.run::<2, C>(),
                3 => self.run::<3, C>(),
                4 => self.run::<4, C>(),
                5 => self.run::<5, C>(),
                _ => self.run::<ROWS, C>(),
            }
        }
    }
}

/// Cuts `rows` into strips, and gives the first row, the height and the count of up to `most` equal ones
/// at a time. The rows are spread evenly, since a low tile has too few sums to hide their latency.
#[inline(always)]
pub fn strips(rows: usize, most: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let count = rows.div_ceil(ROWS);
    let height = if count >= ROWS { ROWS } else { rows.div_ceil(count.max(1)) };
    let high = count - (count * height - rows);
    let mut done = 0;
    std::iter::from_fn(move || {
        let (end, own) =
            if done < high { (high, height) } else { (count, height.saturating_sub(1)) };
        let (row, together) = (done * height - done.saturating_sub(high), most.min(end - done));
        done += together;
        (together > 0).then_some((row, own, together))
    })
}
