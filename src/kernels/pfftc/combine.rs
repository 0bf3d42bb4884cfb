//! Combine: making one transform of the solved sub-problems, with no further communication.
//!
//! Rows merge first, lane by lane. That leaves `P` sub-problems in the lanes of each element, and
//! two radix-4 passes merge those. Each first trades the lane bits that it is about to merge for
//! bits of the frequency, so the transpose is spread over both and neither spills a register. When
//! the second is done, lanes hold neighbouring frequencies and are stored in natural order.

use std::mem::MaybeUninit;

use num_complex::Complex;

use super::Pfftc;
use super::recipe::Recipe;
use crate::eib::Prefetch;
use crate::kernels::complex::Cx;
use crate::kernels::lanes::{Elements, Grid};
use crate::kernels::pipeline::Pipeline;
use crate::kernels::points::{Layout, Output, Points, specialise};
use crate::kernels::roots::Roots;
use crate::kernels::table::bytes_of;
use crate::simd::Vector;

/// The twiddles of one band, each table in the order of use.
pub struct Twiddles<V: Vector> {
    rows: Vec<Complex<V::Real>>,
    /// For each twiddle, a quarter of a vector of real parts, then one of imaginary parts.
    quarters: Vec<V::Real>,
    last: Vec<Cx<V>>,
}

impl<V: Vector> Twiddles<V> {
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(recipe: &Recipe, band: usize, roots: &Roots) -> Self {
        let (n, columns) = (recipe.points(), band * recipe.band..(band + 1) * recipe.band);
        // The frequencies of the band in a transform of `rows` rows, `step` apart.
        let frequencies = |rows: usize, step: usize| {
            let columns = columns.clone().step_by(step);
            (0..rows).flat_map(move |row| columns.clone().map(move |k| row * recipe.len + k))
        };
        let mut table = Self { rows: Vec::new(), quarters: Vec::new(), last: Vec::new() };
        for pass in recipe.merge_passes() {
            let of = pass.radix * pass.span * recipe.len;
            for k in frequencies(pass.span, 1) {
                table.rows.extend((1..pass.radix).map(|j| roots.get::<V::Real>(j * k, of)));
            }
        }
        table.quarters.reserve_exact(6 * recipe.rows * recipe.band);
        for k in frequencies(recipe.rows, V::LANES).flat_map(|k| k..k + 4) {
            for j in 1..4 {
                let quarter =
                    (k..k + V::LANES).step_by(4).map(|k| roots.get::<V::Real>(j * k, n / 4));
                table.quarters.extend(quarter.clone().map(|w| w.re));
                table.quarters.extend(quarter.map(|w| w.im));
            }
        }
        let rows = recipe.rows * (recipe.parts / 4);
        table.last.reserve_exact(3 * rows * recipe.band / V::LANES);
        for k in frequencies(rows, V::LANES) {
            // SAFETY: the caller's promise.
            table.last.extend((1..4).map(|j| unsafe { roots.vector(j * k, j) }));
        }
        table
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.rows) + bytes_of(&self.quarters) + bytes_of(&self.last)
    }
}

/// The size of a band.
#[derive(Clone, Copy)]
pub struct Band {
    pub rows: usize,
    pub len: usize,
}

impl<V: Vector, const P: usize> Pfftc<V, P> {
    /// A quarter of the lanes.
    const QUARTER: usize = V::LANES.div_ceil(4);

    /// Combines band number `band`, which is overwritten on the way. Row `r` of `to`
    /// is the band's columns of the frequencies from `r * len`.
    pub(super) unsafe fn combine(
        &self,
        band: usize,
        from: Grid<V, P>,
        to: Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        let (twiddles, mut used) = (&self.bands[band], 0);
        let band = Band { rows: self.recipe.rows, len: self.recipe.band };
        // SAFETY: the module's contract.
        unsafe {
            for pass in self.recipe.merge_passes() {
                pass.run(&twiddles.rows[used..], from, ahead);
                used += pass.twiddles();
            }

            let first = &mut *ahead;
            V::enter(
                #[inline(always)]
                move || Self::merge_columns(twiddles, band, from, first),
            );
            specialise!(V, output to, Self::merge_lanes(twiddles, band, from, to, ahead));
        }
    }

    /// Merges 16 sub-problems into 4, in place. In each group of `LANES` elements, vector `i` of a
    /// butterfly is column `i / QUARTER` of an element `4 * (i % QUARTER)` further on.
    #[inline(always)]
    pub(super) unsafe fn merge_columns(
        twiddles: &Twiddles<V>,
        band: Band,
        grid: Grid<V, P>,
        ahead: &mut Prefetch,
    ) {
        let q = Self::QUARTER;
        let vector = |at: Elements<V, P>, i: usize| at.at(4 * (i % q), i / q);
        let mut w = twiddles.quarters.as_ptr();
        let mut spare = MaybeUninit::<[Cx<V>; 16]>::uninit();
        // SAFETY: the module's contract.
        unsafe {
            let mut open = Pipeline::new(
                Elements::new(spare.as_mut_ptr().cast()),
                #[inline(always)]
                |at, k, y| *vector(at, k) = y,
            );
            for row in 0..band.rows {
                for group in 0..band.len / V::LANES {
                    ahead.step::<V>(V::LANES * Elements::<V, P>::BYTES);
                    for first in 0..4 {
                        let at = grid.row(row).offset(group * V::LANES + first);
                        let vectors = [vector(at, 0), vector(at, 1), vector(at, 2), vector(at, 3)];
                        let x = match V::LANES {
                            16 => open.load_transposed(vectors, 3),
                            8 => open.load_pairs(vectors, Some(2)),
                            _ => open.load_pairs(vectors, None),
                        };
                        let twiddle = w;
                        open.begin(
                            at,
                            x,
                            #[inline(always)]
                            |j| Cx {
                                re: V::load_quarter(twiddle.add(2 * j * q)),
                                im: V::load_quarter(twiddle.add(2 * j * q + q)),
                            },
                        );
                        w = w.add(6 * q);
                    }
                }
            }
            open.drain();
        }
    }

    /// Merges the last 4 sub-problems, and stores the result.
    #[inline(always)]
    pub(super) unsafe fn merge_lanes(
        twiddles: &Twiddles<V>,
        band: Band,
        grid: Grid<V, P>,
        to: Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        let leg = P / 4 * band.rows * to.rows.stride;
        let mut w = twiddles.last.as_ptr();
        // SAFETY: the module's contract.
        unsafe {
            // The first butterfly overwrites the zeros.
            let mut open = Pipeline::new(
                to.rows.start,
                #[inline(always)]
                |at: Points<V::Real>, k, y| {
                    to.store(at.offset(k * leg), y);
                },
            );
            // Output `i` of the pass before lies where that pass found its vector `i`.
            for i in 0..P / 4 {
                let (first, column) = (4 * (i % Self::QUARTER), i / Self::QUARTER);
                for row in 0..band.rows {
                    let mut from = grid.row(row).offset(first);
                    let mut at = to.rows.row(i * band.rows + row);
                    for _ in 0..band.len / V::LANES {
                        ahead.step::<V>(4 * size_of::<Cx<V>>());
                        let vector = |k| from.at(k, column);
                        let x =
                            open.load_transposed([vector(0), vector(1), vector(2), vector(3)], 1);
                        open.begin(
                            at,
                            x,
                            #[inline(always)]
                            move |j| *w.add(j),
                        );
                        (from, at, w) = (from.offset(V::LANES), at.offset(V::LANES), w.add(3));
                    }
                }
            }
            open.drain();
        }
    }
}
