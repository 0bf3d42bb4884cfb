//! The general method. Panels of `b` wait in the local store, and strips of `a` pass over them.

use super::copy::{fetch, put_back};
use super::matrix::{Area, Grid, Product, runs};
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
        let is_narrow = columns.len() < V::LANES;
        let (packs_b, stages_c) =
            (recipe.packs_b || is_narrow, c.rows(area).is_none() || is_narrow);
        let height = match (packs_a, stages_c) {
            (false, false) => rows.len(),
            (false, true) if is_narrow => 8 * BAND,
            _ => BAND,
        };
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
        let cuts = if is_narrow || (columns.len() + panel).saturating_mul(each) <= room {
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
}

/// Computes an area of `c`, with `scratch` from a local store.
pub unsafe fn multiply<V: Vector>(
    product: &Product<V::Real>,
    recipe: Strips,
    area @ [rows, columns]: &Area,
    scratch: *mut [V::Real],
) {
    let store = Store::new::<V>(product, recipe, area, scratch);
    for (first, width) in store.cuts.all() {
        let columns = columns.start + first..columns.start + first + width;
        for terms in runs(0..product.shape()[2], recipe.depth) {
            let (b, b_area) = (&product.b, [terms.clone(), columns.clone()]);
            // SAFETY: the module's contract.
            unsafe {
                let panels = match store.b {
                    Some(copy) => Panels::pack::<V>(b, &b_area, copy),
                    None => Panels::in_place(b.from(terms.start, columns.start)),
                };
                for band in runs(rows.clone(), store.height) {
                    let areas = [[band.clone(), terms.clone()], [band, columns.clone()]];
                    multiply_band::<V>(product, recipe, &store, panels, &areas);
                }
            }
        }
    }
}

/// Adds an area of `a` times the panels to an area of `c`.
#[inline(always)]
unsafe fn multiply_band<V: Vector>(
    product @ Product { alpha, a, c, .. }: &Product<V::Real>,
    recipe: Strips,
    store: &Store<V::Real>,
    panels: Panels<V::Real>,
    [a_area @ [rows, terms], c_area @ [_, columns]]: &[Area; 2],
) {
    let (beta, width) = (product.beta_from(terms.start), columns.len().max(V::LANES));
    let staged = store.c.map(|copy| Grid::row_major(copy, width.next_multiple_of(V::LANES)));
    let a_grid = store.a.unwrap_or_else(|| a.from(rows.start, terms.start));
    let c_grid = staged.unwrap_or_else(|| c.from(rows.start, columns.start));
    let ahead = recipe.prefetches.then(|| {
        let Grid { start, steps: [down, across] } = a.from(rows.start + ROWS, terms.start);
        Grid { start, steps: [down, 4 * across] }
    });
    // SAFETY: the module's contract.
    unsafe {
        if let Some(copy) = store.a {
            fetch::<V>(a, a_area, copy);
        }
        if staged.is_some() && beta != Real::nearest(0.0) {
            fetch::<V>(c, c_area, c_grid);
        }
        // Strips go together if they have one kind of tile, or are few enough to stay in the cache.
        let most = if width.is_multiple_of(panel::<V>()) { usize::MAX } else { 4 };
        for (row, height, count) in strips(rows.len(), most) {
            for run in cut::<V>(width) {
                let tiling = Tiling {
                    alpha: *alpha,
                    a: a_grid.from(row, 0),
                    b: panels.of(run),
                    beta,
                    c: c_grid.from(row, run.column),
                    depth: terms.len(),
                    counts: [count, run.count],
                    width: run.width,
                    ahead: ahead.map(|ahead| ahead.from(row, 0)),
                };
                Tiled::<V>::run_with(&tiling, height, run.width.div_ceil(V::LANES));
            }
        }
        if staged.is_some() {
            put_back::<V>(c_grid, c, c_area);
        }
    }
}
