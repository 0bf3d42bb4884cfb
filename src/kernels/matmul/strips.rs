//! The general method. Panels of `b` wait in the local store, and strips of `a` pass over them.

use std::ops::Range;

use super::copy::{fetch, put_back};
use super::matrix::{Area, Grid, Matrix, Product, runs};
use super::panels::{PAD_BYTES, Panels, cut, panel};
use super::recipe::Strips;
use super::tile::{ROWS, Tiled, strips};
use super::tiling::Tiling;
use crate::kernels::cuts::Cuts;
use crate::simd::{Real, Vector};

/// The rows of `a` and `c` that are copied at once, if tiles cannot work on them where they lie.
const BAND: usize = 4 * ROWS;

/// How an area uses the local store: what is copied there, and how many columns fit at once.
struct Store<T> {
    a: Option<Grid<T>>,
    b: Option<*mut T>,
    c: Option<*mut T>,
    /// The rows of a band.
    height: usize,
    cuts: Cuts,
}

impl<T: Real> Store<T> {
    #[inline(always)]
    fn new<V: Vector<Real = T>>(
        Product { a, c, .. }: &Product<T>,
        recipe: Strips,
        area @ [rows, columns]: &Area,
        scratch: *mut [T],
    ) -> Self {
        let (Strips { depth, packs_a, .. }, pad) = (recipe, PAD_BYTES / size_of::<T>());
        let (packs_b, stages_c) = (recipe.packs_b, c.rows(area).is_none());
        let height = if packs_a || stages_c { BAND } else { rows.len() };
        // The copy of `a` lies as `a` does, so that nothing is transposed.
        let a_pitch = depth.next_multiple_of(pad) + pad;
        let a_len = if packs_a { BAND * a_pitch } else { 0 };
        let a_copy = match a.grid.steps[1] {
            1 => Grid::row_major(scratch.cast(), a_pitch),
            _ => Grid::row_major(scratch.cast(), BAND).transposed(),
        };
        let b_rows = if packs_b { depth + pad.div_ceil(panel::<V>()) } else { 0 };
        let each = b_rows + if stages_c { height } else { 0 };
        let (room, panel) = (scratch.len() - a_len, panel::<V>());
        let cuts = if (columns.len() + panel).saturating_mul(each) <= room {
            Cuts::whole(columns.len())
        } else {
            // The last cut may be a panel wider than asked for.
            Cuts::new(columns.len(), panel, each, room - each * panel)
        };
        let b_copy = scratch.cast::<T>().wrapping_add(a_len);
        let b_len = b_rows * cuts.widest().next_multiple_of(panel);
        let c_len = (each - b_rows) * cuts.widest().next_multiple_of(V::LANES);
        assert!(b_len + c_len <= room, "a recipe leaves room for two panels");
        let c_copy = b_copy.wrapping_add(b_len);
        let (a, b, c) =
            (packs_a.then_some(a_copy), packs_b.then_some(b_copy), stages_c.then_some(c_copy));
        Self { a, b, c, height, cuts }
    }

    /// The panels of an area of `b`, which are packed if they belong here.
    #[inline(always)]
    unsafe fn panels<V: Vector<Real = T>>(&self, b: &Matrix<T>, area: &Area) -> Panels<T> {
        match self.b {
            // SAFETY: the module's contract.
            Some(copy) => unsafe { Panels::pack::<V>(b, area, copy) },
            None => Panels::in_place(b.from(area[0].start, area[1].start)),
        }
    }

    /// The same for a band of `a`.
    #[inline(always)]
    unsafe fn band<V: Vector<Real = T>>(&self, a: &Matrix<T>, area: &Area) -> Grid<T> {
        // SAFETY: the module's contract.
        let copy = self.a.inspect(|&copy| unsafe { fetch::<V>(a, area, copy) });
        copy.unwrap_or_else(|| a.from(area[0].start, area[1].start))
    }
}

/// Computes an area of `c`, with `scratch` from a local store.
#[inline(always)]
pub unsafe fn multiply<V: Vector>(
    product @ Product { a, b, c, .. }: &Product<V::Real>,
    recipe: Strips,
    area @ [rows, columns]: &Area,
    scratch: *mut [V::Real],
) {
    let k = product.shape()[2];
    let is_whole =
        !recipe.packs_a && !recipe.packs_b && k <= recipe.depth && columns.len() <= recipe.width;
    // SAFETY: the module's contract.
    unsafe {
        if let Some(c) = c.rows(area).filter(|_| is_whole) {
            let panels = Panels::in_place(b.grid.from(0, columns.start));
            let grids = [a.grid.from(rows.start, 0), c];
            return tile::<V>(product, recipe, grids, panels, 0..k, [rows.len(), columns.len()]);
        }
        for rows in runs(rows.clone(), recipe.height) {
            through_the_store::<V>(product, recipe, &[rows, columns.clone()], scratch);
        }
    }
}

unsafe fn through_the_store<V: Vector>(
    product @ Product { c, .. }: &Product<V::Real>,
    recipe: Strips,
    area @ [rows, columns]: &Area,
    scratch: *mut [V::Real],
) {
    let (store, k) = (Store::new::<V>(product, recipe, area, scratch), product.shape()[2]);
    for (first, width) in store.cuts.all() {
        let columns = columns.start + first..columns.start + first + width;
        let staged = store.c.map(|copy| Grid::row_major(copy, width.next_multiple_of(V::LANES)));
        // A lone band of `c` stays in the store for all terms.
        let stays = rows.len() <= store.height;
        for terms in runs(0..k, recipe.depth) {
            let is_fetched = product.beta_from(terms.start) != Real::nearest(0.0)
                && (!stays || terms.start == 0);
            for some in runs(columns.clone(), recipe.width) {
                let staged = staged.map(|grid| grid.from(0, some.start - columns.start));
                // SAFETY: the module's contract.
                unsafe {
                    let panels = store.panels::<V>(&product.b, &[terms.clone(), some.clone()]);
                    for band in runs(rows.clone(), store.height) {
                        let a = store.band::<V>(&product.a, &[band.clone(), terms.clone()]);
                        let grids = [a, staged.unwrap_or_else(|| c.from(band.start, some.start))];
                        let (shape, area) = ([band.len(), some.len()], [band, some.clone()]);
                        if let Some(copy) = staged.filter(|_| is_fetched) {
                            fetch::<V>(c, &area, copy);
                        }
                        tile::<V>(product, recipe, grids, panels, terms.clone(), shape);
                        if let Some(copy) = staged.filter(|_| !stays || terms.end == k) {
                            put_back::<V>(copy, c, &area);
                        }
                    }
                }
            }
        }
    }
}

/// Covers a grid of `c` with tiles, which sum some terms.
#[inline(always)]
unsafe fn tile<V: Vector>(
    product: &Product<V::Real>,
    recipe: Strips,
    [a, c]: [Grid<V::Real>; 2],
    panels: Panels<V::Real>,
    terms: Range<usize>,
    [rows, width]: [usize; 2],
) {
    let ahead = recipe.prefetches.then(|| Grid { steps: [a.steps[0], 4], ..a.from(ROWS, 0) });
    // Strips go together if they have one kind of tile, or are few enough to stay in the cache.
    let is_uniform = width <= panel::<V>() || width.is_multiple_of(panel::<V>());
    for (row, height, count) in strips(rows, if is_uniform { usize::MAX } else { 4 }) {
        for run in cut::<V>(width) {
            let tiling = Tiling {
                alpha: product.alpha,
                a: a.from(row, 0),
                b: panels.of(run),
                beta: product.beta_from(terms.start),
                c: c.from(row, run.column),
                depth: terms.len(),
                counts: [count, run.count],
                width: run.width,
                ahead: ahead.map(|ahead| ahead.from(row, 0)),
            };
            // SAFETY: the module's contract.
            unsafe { Tiled::<V>::run_with(&tiling, height, run.width.div_ceil(V::LANES)) };
        }
    }
}
