//! The method for very few columns: each element is a dot product, with its terms in the lanes.

use super::copy::fetch;
use super::matrix::{Area, Grid, Matrix, Product, runs};
use super::tile::{Tile, Tiled, strips, vectors, vectors_of};
use crate::kernels::butterfly::unrolled;
use crate::simd::{Real, Vector};

/// A tile of `c`, from some rows of `a` and of the transpose of `b`. Neither has gaps in a row.
struct Dots<'a, T> {
    alpha: T,
    a: Grid<T>,
    b: Grid<T>,
    beta: T,
    c: &'a Matrix<T>,
    corner: [usize; 2],
    depth: usize,
}

impl<V: Vector> Tiled<V> for Dots<'_, V::Real> {
    #[inline(always)]
    unsafe fn run<const R: usize, const C: usize>(&self) {
        let Self { alpha, a, b, beta, c, corner: [i, j], depth } = *self;
        // Only −0 leaves every sum as it is.
        let (zero, whole) = (Real::nearest(-0.0), depth / V::LANES * V::LANES);
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let mut tile = Tile::<V, R, C>([[V::splat(zero); C]; R]);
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
                    let mut sums = [[zero; C]; R];
                    unrolled!(row in 0..R => sums[row] = vectors_of(#[inline(always)] |column| total(tile.0[row][column])));
                    for (row, sums) in sums.into_iter().enumerate() {
                        for (column, sum) in sums.into_iter().enumerate() {
                            let rest =
                                (whole..depth).map(|term| *a.at(row, term) * *b.at(column, term));
                            let new = alpha * rest.fold(sum, |sum, term| sum + term);
                            let to = c.from(i + row, j + column).start;
                            *to = if beta == zero { new } else { new + beta * *to };
                        }
                    }
                },
            );
        }
    }
}

/// The sum of the lanes.
#[inline(always)]
fn total<V: Vector>(mut lanes: V) -> V::Real {
    unrolled!(bit in 0..V::LANES.ilog2() as usize => {
        let [low, high] = lanes.trade(lanes, bit as u32);
        lanes = low + high;
    });
    // SAFETY: a vector starts with its first lane.
    unsafe { *(&raw const lanes).cast() }
}

/// Computes an area of `c`, `depth` terms at a time. `a` is one grid, with no gaps in a row, and
/// `scratch` holds `depth` rows of `b`.
pub unsafe fn multiply<V: Vector>(
    product: &Product<V::Real>,
    depth: usize,
    [rows, columns]: &Area,
    scratch: *mut V::Real,
) {
    let Product { alpha, a, b, c, .. } = product;
    let b = b.transposed();
    for terms in runs(0..a.shape[1], depth) {
        let beta = product.beta_from(terms.start);
        let area = [columns.clone(), terms.clone()];
        let b = b.rows(&area).unwrap_or_else(|| {
            let copy = Grid::row_major(scratch, depth);
            // SAFETY: the module's contract.
            unsafe { fetch::<V>(&b, &area, copy) };
            copy
        });
        for (row, height, _) in strips(rows.len(), 1) {
            let row = rows.start + row;
            for some in runs(columns.clone(), vectors::<V>()) {
                let dots = Dots {
                    alpha: *alpha,
                    a: a.from(row, terms.start),
                    b: b.from(some.start - columns.start, 0),
                    beta,
                    c,
                    corner: [row, some.start],
                    depth: terms.len(),
                };
                // SAFETY: the module's contract.
                unsafe { Tiled::<V>::run_with(&dots, height, some.len()) };
            }
        }
    }
}
