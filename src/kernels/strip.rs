//! Strips: transforms side by side in a local store, and the ways in and out that only move data.

use super::complex::Cx;
use super::points::{Layout, Output, Points, Rows, specialise};
use crate::simd::Vector;

/// `columns` arrays of complex vectors, `pitch` vectors apart. Each lane of a column holds one
/// transform.
#[derive(Clone, Copy)]
pub struct Strip<V> {
    pub start: *mut Cx<V>,
    pub pitch: usize,
    pub columns: usize,
}

impl<V: Vector> Strip<V> {
    /// The strip at `reals` for `width` transforms of `len` points.
    #[inline(always)]
    pub fn new(reals: *mut V::Real, len: usize, width: usize) -> Self {
        debug_assert!(reals.cast::<V>().is_aligned());
        // An odd pitch keeps the columns out of each other's cache sets.
        Self { start: reals.cast(), pitch: len | 1, columns: width.div_ceil(V::LANES) }
    }

    /// The reals that such a strip takes.
    pub fn reals(len: usize, width: usize) -> usize {
        2 * (len | 1) * width.next_multiple_of(V::LANES)
    }

    #[inline(always)]
    pub fn column(self, column: usize) -> *mut Cx<V> {
        self.start.wrapping_add(column * self.pitch)
    }
}

/// The first of `width` neighbours that vector number `vector` holds. A last vector that they would
/// not fill moves back over the one before, so that no access needs a mask.
#[inline(always)]
pub fn first_of<V: Vector>(vector: usize, width: usize) -> usize {
    (vector * V::LANES).min(width.saturating_sub(V::LANES))
}

/// The point at which the second half of a vector starts. If `width` neighbours fill only half of the
/// lanes or more, that half moves back over the first.
#[inline(always)]
pub fn second_half<V: Vector>(width: usize) -> usize {
    width.min(V::LANES) - V::LANES / 2
}

/// Which of those neighbours is number `i` of a vector.
#[inline(always)]
pub fn point_in<V: Vector>(i: usize, width: usize) -> usize {
    if 2 * i < V::LANES { i } else { i - V::LANES / 2 + second_half::<V>(width) }
}

/// Whether whole vectors can move `width` neighbours.
#[inline(always)]
pub fn is_wide<V: Vector>(width: usize, layout: Layout) -> bool {
    width * layout.width() >= V::LANES
}

/// The same as [`point_in`] for any width. Lanes without a point of their own repeat the last.
#[inline(always)]
fn narrow_point<V: Vector>(i: usize, width: usize) -> usize {
    if 2 * width >= V::LANES { point_in::<V>(i, width) } else { i.min(width - 1) }
}

/// Fills a strip from `len` rows of `width` points: each column of them is a transform.
#[inline(always)]
pub unsafe fn load_columns<V: Vector>(from: Rows<V::Real>, len: usize, width: usize, to: Strip<V>) {
    for j in 0..len {
        // SAFETY: the module's contract.
        unsafe {
            if !is_wide::<V>(width, from.start.layout) {
                for i in 0..V::LANES {
                    Cx::set_lane(
                        to.start.add(j),
                        i,
                        from.row(j).offset(narrow_point::<V>(i, width)).get(),
                    );
                }
                continue;
            }
            for column in 0..to.columns {
                let at = from.row(j).offset(first_of::<V>(column, width));
                *to.column(column).add(j) = at.load_halves(second_half::<V>(width));
            }
        }
    }
}

/// Undoes [`load_columns`]. Row `k` comes from element `places[k]`.
#[inline(always)]
pub unsafe fn store_columns<V: Vector>(
    from: Strip<V>,
    places: &[u32],
    width: usize,
    to: Output<V::Real>,
) {
    for (k, &place) in places.iter().enumerate() {
        let row = to.rows.row(k);
        // SAFETY: the module's contract.
        unsafe {
            if !is_wide::<V>(width, row.layout) {
                for i in 0..V::LANES {
                    to.set(
                        row.offset(narrow_point::<V>(i, width)),
                        Cx::lane(from.start.add(place as usize), i),
                    );
                }
                continue;
            }
            for column in 0..from.columns {
                let value = to.scaled(*from.column(column).add(place as usize));
                row.offset(first_of::<V>(column, width))
                    .store_halves(value, second_half::<V>(width));
            }
        }
    }
}

/// Copies `len` points from one layout to another.
#[inline(never)]
pub unsafe fn copy_row<V: Vector>(start: Points<V::Real>, to: Output<V::Real>, len: usize) {
    let from = Rows { start, stride: 0 };
    // SAFETY: the module's contract.
    unsafe {
        specialise!(V, rows from, if len < V::LANES {
            (0..len).for_each(|i| to.set(to.rows.start.offset(i), from.start.offset(i).get()));
        } else {
            for vector in 0..len.div_ceil(V::LANES) {
                let first = first_of::<V>(vector, len);
                to.store(to.rows.start.offset(first), from.start.offset(first).load::<V>());
            }
        });
    }
}
