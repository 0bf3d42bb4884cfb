//! Multiplying points by a table, one entry each.

use num_complex::Complex;

use super::complex::Cx;
use super::points::{Layout, Output, Points, Rows, specialise};
use crate::Result;
use crate::eib::Arena;
use crate::simd::{Real, Simd, Vector, WithVector};

/// `points` rounded up so that what follows them is aligned for any vector.
pub fn aligned(points: usize) -> usize {
    points.next_multiple_of(16)
}

/// The table, in the vector format of one back end.
///
/// Its methods pass through *work arrays* of interleaved points.
pub struct Gains<T> {
    table: Arena,
    len: usize,
    code: Code<T>,
}

type Terms<'a, T> = [(&'a Gains<T>, *const T); 2];

struct Code<T> {
    apply: unsafe fn(&Gains<T>, Points<T>, *mut T),
    mix: unsafe fn(Terms<T>, Output<T>),
}

impl<T: Real> Gains<T> {
    /// The `len` gains that `fill` writes. They are at least 16, and so fill any vector.
    pub fn new(
        len: usize,
        simd: Simd,
        fill: impl FnOnce(&mut [Complex<T>]) -> Result<()>,
    ) -> Result<Self> {
        struct Vectorize<'a>(&'a Arena, usize);

        impl<T: Real> WithVector<T> for Vectorize<'_> {
            type Output = Code<T>;

            unsafe fn run<V: Vector<Real = T>>(self) -> Code<T> {
                let (start, len) = (self.0.start().cast::<Cx<V>>(), self.1);
                // SAFETY: the caller's promise, and the arena is aligned and holds whole vectors.
                unsafe {
                    V::enter(
                        #[inline(always)]
                        || {
                            let (points, whole) =
                                (Points::interleaved(start.cast()), (len - 1) / V::LANES);
                            *start.add(whole) = points.offset(len - V::LANES).load();
                            for i in 0..whole {
                                *start.add(i) = points.offset(i * V::LANES).load();
                            }
                        },
                    );
                }
                Code { apply: apply::<V>, mix: mix::<V> }
            }
        }

        assert!(len >= 16);
        let mut table = Arena::of::<Complex<T>>(aligned(len))?;
        fill(&mut table.as_mut_slice()[..len])?;
        Ok(Self { code: simd.with_widest(Vectorize(&table, len)), table, len })
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
    }

    /// Sets a work array to `from` times the gains. It may be the same memory.
    pub unsafe fn apply(&self, from: Points<T>, work: *mut T) {
        // SAFETY: the module's contract.
        unsafe { (self.code.apply)(self, from, work) }
    }

    /// Sets `to` to the sum of two work arrays, each with its real and imaginary parts exchanged and
    /// then times its gains. Those have the same length and back end.
    pub unsafe fn mix(terms: Terms<T>, to: Output<T>) {
        // SAFETY: the module's contract.
        unsafe { (terms[0].0.code.mix)(terms, to) }
    }
}

/// Stores `value(i, first)` for each vector `i` of `len` points, which starts at point `first`.
#[inline(always)]
unsafe fn store_all<V: Vector>(
    len: usize,
    to: Output<V::Real>,
    value: impl Fn(usize, usize) -> Cx<V>,
) {
    let whole = (len - 1) / V::LANES;
    // SAFETY: the module's contract.
    unsafe {
        for i in 1..whole {
            to.store(to.rows.start.offset((i - 1) * V::LANES), value(i - 1, (i - 1) * V::LANES));
        }
        // The last vector overlaps the one before, so both are read before either is written.
        let before = whole.saturating_sub(1);
        let last = [value(before, before * V::LANES), value(whole, len - V::LANES)];
        to.store(to.rows.start.offset(before * V::LANES), last[0]);
        to.store(to.rows.start.offset(len - V::LANES), last[1]);
    }
}

unsafe fn apply<V: Vector>(gains: &Gains<V::Real>, from: Points<V::Real>, work: *mut V::Real) {
    let (table, from) = (gains.table.start().cast::<Cx<V>>(), Rows { start: from, stride: 1 });
    // SAFETY: the module's contract.
    unsafe {
        specialise!(V, rows from, store_all(
            gains.len,
            Output::flat(Points::interleaved(work), None),
            #[inline(always)]
            |i, first| from.start.offset(first).load::<V>().times(*table.add(i)),
        ));
    }
}

unsafe fn mix<V: Vector>([a, b]: Terms<V::Real>, to: Output<V::Real>) {
    let [a_table, b_table] = [a, b].map(|(gains, _)| gains.table.start().cast::<Cx<V>>());
    // SAFETY: the module's contract.
    unsafe {
        specialise!(V, output to, store_all(
            a.0.len,
            to,
            #[inline(always)]
            |i, first| {
                let x = Points::interleaved(a.1).exchanged().offset(first).load::<V>();
                let y = Points::interleaved(b.1).exchanged().offset(first).load::<V>();
                x.times(*a_table.add(i)) + y.times(*b_table.add(i))
            },
        ));
    }
}
