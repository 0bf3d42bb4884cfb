//! Strips: transforms side by side in a local store, and the ways in and out that only move data.

use super::butterfly::unrolled;
use super::complex::Cx;
use super::points::{Output, Points, Rows};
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

/// Hands `store` the rows of the transpose of a square of `LANES` vectors. `traded(i, j)` gives
/// [`Cx::trade`] of vectors `i` and `j` on bit [`Vector::FIRST_TRADE`].
///
/// Half of the rows are finished before the other half is loaded, or the square would fill every
/// register.
#[inline(always)]
fn transpose_with<V: Vector>(
    traded: impl Fn(usize, usize) -> [Cx<V>; 2],
    store: impl Fn(usize, Cx<V>),
) {
    // The rows with the first bit clear, and each row's place among them.
    let low = (1 << V::FIRST_TRADE) - 1;
    let row = move |i: usize| (i & low) | (i & !low) << 1;
    unrolled!(half in 0..2 => {
        let mut x = [traded(0, low + 1)[half]; 8];
        unrolled!(i in 0..V::LANES / 2 - 1 => x[(i + 1) % 8] = traded(row(i + 1), row(i + 1) + low + 1)[half]);
        unrolled!(level in 0..V::LANES.ilog2() as usize - 1 => {
            let step = (V::LANES / 4) >> level;
            trade_all(&mut x, step, row(step).ilog2());
        });
        unrolled!(i in 0..V::LANES / 2 => store(row(i) + half * (low + 1), x[i]));
    });
}

#[inline(always)]
fn trade_all<V: Vector>(x: &mut [Cx<V>; 8], step: usize, bit: u32) {
    unrolled!(i in 0..V::LANES / 2 => if i & step == 0 {
        [x[i], x[(i + step) % 8]] = x[i].trade(x[(i + step) % 8], bit);
    });
}

/// Transposes the square whose vectors `load` gives.
#[inline(always)]
pub fn transpose<V: Vector>(load: impl Fn(usize) -> Cx<V>, store: impl Fn(usize, Cx<V>)) {
    transpose_with(
        #[inline(always)]
        |i, j| load(i).trade(load(j), V::FIRST_TRADE),
        store,
    );
}

/// Transposes the square whose vectors lie at `at`.
#[inline(always)]
pub unsafe fn transpose_from<V: Vector>(
    at: impl Fn(usize) -> *mut Cx<V>,
    store: impl Fn(usize, Cx<V>),
) {
    transpose_with(
        #[inline(always)]
        // SAFETY: the module's contract.
        |i, j| unsafe { Cx::load_traded(&*at(i), &*at(j), V::FIRST_TRADE) },
        store,
    );
}

/// Reads up to `LANES` points one at a time, and sets the other lanes to zero. They go straight to
/// `to`, since a vector load just after scalar stores would stall.
#[inline(always)]
pub unsafe fn gather<V: Vector>(
    count: usize,
    at: impl Fn(usize) -> Points<V::Real>,
    to: *mut Cx<V>,
) {
    // SAFETY: the module's contract.
    unsafe {
        to.write_bytes(0, 1);
        (0..count).for_each(|i| Cx::set_lane(to, i, at(i).get()));
    }
}

/// Writes the first `count` lanes of a vector one at a time.
#[inline(always)]
pub unsafe fn scatter<V: Vector>(
    from: *const Cx<V>,
    count: usize,
    to: Output<V::Real>,
    at: impl Fn(usize) -> Points<V::Real>,
) {
    // SAFETY: the module's contract.
    (0..count).for_each(|i| unsafe { to.set(at(i), Cx::lane(from, i)) });
}

/// Fills a strip from `len` rows of `width` points: each column of them is a transform.
#[inline(always)]
pub unsafe fn load_columns<V: Vector>(from: Rows<V::Real>, len: usize, width: usize, to: Strip<V>) {
    // SAFETY: the module's contract.
    unsafe {
        if width < V::LANES {
            return (0..len)
                .for_each(|j| gather(width, |i| from.row(j).offset(i), to.start.add(j)));
        }
        for j in 0..len {
            for column in 0..to.columns {
                *to.column(column).add(j) = from.row(j).offset(first_of::<V>(column, width)).load();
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
            if width < V::LANES {
                scatter(from.start.add(place as usize), width, to, |i| row.offset(i));
                continue;
            }
            for column in 0..from.columns {
                let value = *from.column(column).add(place as usize);
                to.store(row.offset(first_of::<V>(column, width)), value);
            }
        }
    }
}

/// Fills a strip from `count` rows of `len` points: each row is a transform. Lanes without a row of
/// their own repeat the last, or are zero.
#[inline(always)]
pub unsafe fn load_rows<V: Vector>(from: Rows<V::Real>, count: usize, len: usize, to: Strip<V>) {
    for column in 0..to.columns {
        let (top, to) = (column * V::LANES, to.column(column));
        let (from, count) = (from.offset(top * from.stride), V::LANES.min(count - top));
        // SAFETY: the module's contract.
        unsafe {
            if len < V::LANES || count == 1 {
                (0..len).for_each(|j| gather(count, |i| from.row(i).offset(j), to.add(j)));
                continue;
            }
            for square in 0..len.div_ceil(V::LANES) {
                let first = first_of::<V>(square, len);
                transpose(
                    #[inline(always)]
                    |i| from.row(i.min(count - 1)).offset(first).load::<V>(),
                    #[inline(always)]
                    |j, x| *to.add(first + j) = x,
                );
            }
        }
    }
}

/// Undoes [`load_rows`]. Point `k` comes from element `places[k]`.
#[inline(always)]
pub unsafe fn store_rows<V: Vector>(
    from: Strip<V>,
    places: &[u32],
    count: usize,
    to: Output<V::Real>,
) {
    let len = places.len();
    for column in 0..from.columns {
        let top = column * V::LANES;
        let (to, count) = (to.offset(top * to.rows.stride), V::LANES.min(count - top));
        // SAFETY: the module's contract.
        unsafe {
            let element = |k: usize| from.column(column).add(*places.get_unchecked(k) as usize);
            if len < V::LANES || count == 1 {
                (0..len).for_each(|k| scatter(element(k), count, to, |i| to.rows.row(i).offset(k)));
                continue;
            }
            for square in 0..len.div_ceil(V::LANES) {
                let first = first_of::<V>(square, len);
                transpose_from(
                    #[inline(always)]
                    |k| element(first + k),
                    #[inline(always)]
                    |i, y| {
                        if i < count {
                            to.store(to.rows.row(i).offset(first), y)
                        }
                    },
                );
            }
        }
    }
}
