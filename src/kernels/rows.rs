//! Moving rows into a strip and back, so that each row is a transform in a lane of its own.
//!
//! Rows are transposed as plain reals, which also parts real from imaginary. So one loop serves every
//! layout.

use super::butterfly::unrolled;
use super::points::{Layout, Output, Rows};
use super::strip::{Strip, first_of};
use super::transpose::transposed;
use crate::eib::Prefetch;
use crate::simd::{Real, Vector};

/// An array of rows, and what their reals are in a strip.
#[derive(Clone, Copy)]
pub struct Plane<T> {
    pub start: *mut T,
    /// In reals.
    pub stride: usize,
    /// 1 if neighbouring reals are the parts of one point, and 0 if each belongs to a point of its own.
    pub paired: usize,
    /// Which part the first real is.
    pub part: usize,
}

impl<T> Plane<T> {
    fn of(Rows { start, stride }: Rows<T>) -> impl Iterator<Item = Self> {
        let (width, first) = (start.layout.width(), usize::from(start.layout == Layout::Exchanged));
        let plane = move |i| Self {
            start: start.planes[i],
            stride: stride * width,
            paired: width - 1,
            part: first + i,
        };
        (0..2 / width).map(plane)
    }

    /// The point and the part that real `at` of a row is.
    #[inline(always)]
    fn locate(self, at: usize) -> (usize, usize) {
        (at >> self.paired, (at & self.paired) ^ self.part)
    }

    /// Row `i` of a column of the strip. Those beyond `count` are the last.
    #[inline(always)]
    fn row<V: Vector>(self, column: usize, i: usize, count: usize) -> *mut T {
        self.start.wrapping_add((column * V::LANES + i).min(count - 1) * self.stride)
    }
}

impl<T: Real> Plane<T> {
    /// Sets this plane's parts of `len` points. Lanes without a row of their own repeat the last.
    pub unsafe fn load<V: Vector<Real = T>>(
        self,
        count: usize,
        len: usize,
        to: Strip<V>,
        ahead: &mut Prefetch,
    ) {
        let reals = len << self.paired;
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    for column in 0..to.columns {
                        let vector = |at: usize| {
                            let (point, part) = self.locate(at);
                            to.column(column).add(point).cast::<V>().add(part)
                        };
                        if reals < V::LANES {
                            for (at, i) in
                                (0..reals).flat_map(|at| (0..V::LANES).map(move |i| (at, i)))
                            {
                                *vector(at).cast::<T>().add(V::lane_of(i)) =
                                    *self.row::<V>(column, i, count).add(at);
                            }
                            continue;
                        }
                        for square in 0..reals.div_ceil(V::LANES) {
                            ahead.step::<V>(V::LANES * size_of::<V>());
                            let first = first_of::<V>(square, reals);
                            let x = transposed(
                                #[inline(always)]
                                |i| V::load(self.row::<V>(column, i, count).add(first)),
                            );
                            let (even, odd, step) =
                                (vector(first), vector(first + 1), 4 >> self.paired);
                            unrolled!(i in 0..V::LANES / 2 => (*even.add(i * step), *odd.add(i * step)) = (x[2 * i], x[2 * i + 1]));
                        }
                    }
                },
            );
        }
    }

    /// Undoes [`load`](Self::load), and scales. Point `k` comes from element `places[k]`.
    pub unsafe fn store<V: Vector<Real = T>>(
        self,
        from: Strip<V>,
        places: &[u32],
        count: usize,
        scale: Option<T>,
        ahead: &mut Prefetch,
    ) {
        let (reals, scale) = (places.len() << self.paired, scale.unwrap_or(T::nearest(1.0)));
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    for column in 0..from.columns {
                        let vector = |point: usize, part: usize| {
                            from.column(column)
                                .add(*places.get_unchecked(point) as usize)
                                .cast::<V>()
                                .add(part)
                        };
                        // The last row is written last, over whatever the lanes beyond it held.
                        if reals < V::LANES {
                            for (at, i) in
                                (0..reals).flat_map(|at| (0..V::LANES).rev().map(move |i| (at, i)))
                            {
                                let (point, part) = self.locate(at);
                                *self.row::<V>(column, i, count).add(at) =
                                    *vector(point, part).cast::<T>().add(V::lane_of(i)) * scale;
                            }
                            continue;
                        }
                        for square in 0..reals.div_ceil(V::LANES) {
                            ahead.step::<V>(V::LANES * size_of::<V>());
                            let first = first_of::<V>(square, reals);
                            let y = transposed(
                                #[inline(always)]
                                |i| {
                                    let (point, part) = self.locate(V::lane_of(i));
                                    *vector((first >> self.paired) + point, part) * V::splat(scale)
                                },
                            );
                            let store = std::convert::identity(
                                #[inline(always)]
                                |i: usize| {
                                    y[V::lane_of(i)]
                                        .store(self.row::<V>(column, i, count).add(first))
                                },
                            );
                            unrolled!(i in 1..=15, V::LANES => store(V::LANES - i));
                            store(0);
                        }
                    }
                },
            );
        }
    }
}

/// Fills a strip from `count` rows of `len` points.
pub unsafe fn load_rows<V: Vector>(
    from: Rows<V::Real>,
    count: usize,
    len: usize,
    to: Strip<V>,
    ahead: &mut Prefetch,
) {
    // SAFETY: the module's contract.
    Plane::of(from).for_each(|plane| unsafe { plane.load(count, len, to, ahead) });
}

/// Undoes [`load_rows`]. Point `k` comes from element `places[k]`.
pub unsafe fn store_rows<V: Vector>(
    from: Strip<V>,
    places: &[u32],
    count: usize,
    to: Output<V::Real>,
    ahead: &mut Prefetch,
) {
    // SAFETY: the module's contract.
    Plane::of(to.rows)
        .for_each(|plane| unsafe { plane.store(from, places, count, to.scale, ahead) });
}
