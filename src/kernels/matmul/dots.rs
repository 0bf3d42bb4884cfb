//! The method for very few columns: each element is a dot product, with its terms in the lanes.

use super::copy::fetch;
use super::matrix::{Area, Grid, Product, runs};
use super::tile::{Tile, Tiled, strips, vectors, vectors_of};
use crate::kernels::butterfly::unrolled;
use crate::simd::{Real, Vector, opaque};

/// The most terms that are summed at once.
const DEPTH: usize = 4096;

/// Tiles of `c` under each other, from rows of `a` and of the transpose of `b`. Neither has gaps in a row.
struct Dots<T> {
    alpha: T,
    a: Grid<T>,
    b: Grid<T>,
    beta: T,
    c: Grid<T>,
    depth: usize,
    count: usize,
}

impl<V: Vector> Tiled<V> for Dots<V::Real> {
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

impl<T: Real> Dots<T> {
    #[inline(always)]
    unsafe fn all<V: Vector<Real = T>, const R: usize, const C: usize>(&self) {
        let Self { alpha, mut a, b, beta, mut c, depth, count } = *self;
        let whole = (depth - 1) / V::LANES * V::LANES;
        // SAFETY: the module's contract.
        unsafe {
            // Sums start with the last terms. Their spare lanes get −0, as only that leaves any sum as it is.
            let ones = V::load_first([T::nearest(1.0); 16].as_ptr(), depth - whole);
            let signs = ones + ones - V::splat(T::nearest(1.0));
            let last: [V; C] = vectors_of(
                #[inline(always)]
                |column| V::load_first(b.at(column, 0).add(whole), depth - whole) * signs,
            );
            for _ in 0..count {
                let mut tile = Tile::<V, R, C>::new(
                    #[inline(always)]
                    |row| V::load_first(a.at(row, 0).add(whole), depth - whole),
                    last,
                );
                for term in (0..whole).step_by(V::LANES) {
                    tile.add(
                        0..R,
                        #[inline(always)]
                        |row| V::load(a.at(row, 0).add(term)),
                        vectors_of(
                            #[inline(always)]
                            |column| V::load(b.at(column, 0).add(term)),
                        ),
                    );
                }
                let (totals, mut to) = (Totals::of(&tile, alpha), c);
                unrolled!(row in 0..R => {
                    for column in 0..C {
                        let (new, at) = (totals.get(row * C + column), to.at(0, column));
                        match beta == T::nearest(0.0) {
                            true => *at = new,
                            false => V::splat(beta).mul_add(V::splat(*at), V::splat(new)).store_first(at, 1),
                        }
                    }
                    to.start = opaque(to.at(1, 0));
                });
                (a.start, c) = (opaque(a.at(R, 0)), to);
            }
        }
    }
}

/// The sums across the lanes of a tile's vectors, by a transpose that adds the two results of each step.
struct Totals<V>([V; 32]);

impl<V: Vector> Totals<V> {
    #[inline(always)]
    unsafe fn of<const R: usize, const C: usize>(tile: &Tile<V, R, C>, factor: V::Real) -> Self {
        let mut all = Self([tile.0[0][0]; 32]);
        all.0[..R * C].copy_from_slice(tile.0.as_flattened());
        unrolled!(step in 0..V::LANES.ilog2() as usize => all.halve((R * C).div_ceil(1 << step), V::CROSSINGS[step]));
        // SAFETY: the module's contract.
        unrolled!(i in 0..(R * C).div_ceil(V::LANES) => all.0[i] = all.0[i] * unsafe { V::splat(factor) });
        all
    }

    #[inline(always)]
    fn halve(&mut self, count: usize, bit: u32) {
        unrolled!(i in 0..=15, 12 => if 2 * i < count {
            let [low, high] = self.0[2 * i].cross(self.0[(2 * i + 1).min(count - 1)], bit);
            self.0[i] = low + high;
        });
    }

    #[inline(always)]
    fn get(&self, index: usize) -> V::Real {
        let mut row = 0;
        unrolled!(step in 0..V::LANES.ilog2() as usize => row |= (index >> step & 1) << V::CROSSINGS[step]);
        // SAFETY: a vector is its lanes.
        unsafe { *(&raw const self.0[index / V::LANES]).cast::<V::Real>().add(V::lane_of(row)) }
    }
}

/// Computes an area of `c`. That and `a` are each one grid, and `a` has no gaps in a row.
pub unsafe fn multiply<V: Vector>(
    product @ Product { a, b, c, .. }: &Product<V::Real>,
    [rows, columns]: &Area,
    scratch: *mut V::Real,
) {
    let b = b.transposed();
    for terms in runs(0..a.shape[1], DEPTH) {
        let area = [columns.clone(), terms.clone()];
        let b = b.rows(&area).unwrap_or_else(|| {
            let copy = Grid::row_major(scratch, terms.len().next_multiple_of(V::LANES));
            // SAFETY: the module's contract.
            unsafe { fetch::<V>(&b, &area, copy) };
            copy
        });
        // If they are needed again, rows must still be in the cache.
        let most = if columns.len() <= vectors::<V>() { usize::MAX } else { 1 + 256 / terms.len() };
        for (row, height, count) in strips(rows.len(), most) {
            for some in runs(columns.clone(), vectors::<V>()) {
                let dots = Dots {
                    alpha: product.alpha,
                    a: a.grid.from(rows.start + row, terms.start),
                    b: b.from(some.start - columns.start, 0),
                    beta: product.beta_from(terms.start),
                    c: c.grid.from(rows.start + row, some.start),
                    depth: terms.len(),
                    count,
                };
                // SAFETY: the module's contract.
                unsafe { Tiled::<V>::run_with(&dots, height, some.len()) };
            }
        }
    }
}
