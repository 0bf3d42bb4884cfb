//! The method for rows of one vector, where choosing and starting tiles would take most of the time, or too few
//! sums would wait for themselves.

use std::ops::Range;

use super::matrix::{Grid, Product};
use super::tile::{Tile, vectors_of};
use crate::kernels::butterfly::unrolled;
use crate::simd::{Real, Vector, opaque};

/// The rows that go together, and the partial sums of a lone one.
pub const SUMS: usize = 4;

/// The next rows.
#[derive(Clone, Copy)]
struct Strip<'a, T> {
    product: &'a Product<T>,
    a: Grid<T>,
    b: Grid<T>,
    c: Grid<T>,
    width: usize,
}

/// Computes some rows of `c`. Each matrix is one grid, and the rows of `b` and `c` have no gaps.
#[inline(always)]
pub unsafe fn multiply<V: Vector>(product: &Product<V::Real>, rows: Range<usize>) {
    // SAFETY: the module's contract.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                let [a, c] = [product.a.grid, product.c.grid].map(|grid| grid.from(rows.start, 0));
                let [_, width, k] = product.shape();
                let mut strip = Strip { product, a, b: product.b.grid, c, width };
                for _ in 0..rows.len() / SUMS {
                    strip.store(strip.sums::<V, SUMS>(k));
                }
                for _ in 0..rows.len() % SUMS {
                    strip.store([strip.lone::<V>()]);
                }
            },
        );
    }
}

impl<T: Real> Strip<'_, T> {
    /// The sums of the first terms of `R` rows.
    #[inline(always)]
    unsafe fn sums<V: Vector<Real = T>, const R: usize>(mut self, terms: usize) -> [V; R] {
        // SAFETY: the module's contract.
        unsafe {
            let mut tile = Tile::<V, R, 1>::new(
                #[inline(always)]
                |row| V::splat(*self.a.at(row, 0)),
                [V::load_first(self.b.start, self.width)],
            );
            for _ in 1..terms {
                self.advance();
                tile.add(
                    0..R,
                    #[inline(always)]
                    |row| V::splat(*self.a.at(row, 0)),
                    [V::load_first(self.b.start, self.width)],
                );
            }
            vectors_of(
                #[inline(always)]
                |row| tile.0[row][0],
            )
        }
    }

    /// The whole sum of one row. If all rows are lone, it is made of partial sums.
    #[inline(always)]
    unsafe fn lone<V: Vector<Real = T>>(mut self) -> V {
        let [m, _, k] = self.product.shape();
        // SAFETY: the module's contract.
        unsafe {
            if m >= SUMS || k < 4 * SUMS {
                return self.sums::<V, 1>(k)[0];
            }
            let mut sums = [V::splat(T::nearest(-0.0)); SUMS];
            for _ in 0..(k - 1) / SUMS {
                unrolled!(i in 0..SUMS => {
                    sums[i] = V::splat(*self.a.start).mul_add(V::load_first(self.b.start, self.width), sums[i]);
                    self.advance();
                });
            }
            (sums[0] + sums[1]) + (sums[2] + sums[3]) + self.sums::<V, 1>((k - 1) % SUMS + 1)[0]
        }
    }

    #[inline(always)]
    fn advance(&mut self) {
        (self.a.start, self.b.start) = (opaque(self.a.at(0, 1)), opaque(self.b.at(1, 0)));
    }

    /// Puts sums into `c`, and moves down past their rows.
    #[inline(always)]
    unsafe fn store<V: Vector<Real = T>, const R: usize>(&mut self, mut sums: [V; R]) {
        let (&Product { alpha, beta, .. }, Self { c, width, .. }) = (self.product, *self);
        // SAFETY: the module's contract.
        unsafe {
            unrolled!(row in 0..R => sums[row] = sums[row] * V::splat(alpha));
            if beta != T::nearest(0.0) {
                unrolled!(row in 0..R => sums[row] = V::splat(beta).mul_add(V::load_first(c.at(row, 0), width), sums[row]));
            }
            unrolled!(row in 0..R => sums[row].store_first(c.at(row, 0), width));
        }
        (self.a.start, self.c.start) = (opaque(self.a.at(R, 0)), opaque(c.at(R, 0)));
    }
}
