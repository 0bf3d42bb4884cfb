//! Multiplying points by a table, one entry each.

use std::mem::MaybeUninit;

use num_complex::Complex;

use super::complex::Cx;
use super::points::{Layout, Output, Points, Rows, specialise};
use super::strip::{gather, scatter};
use crate::Result;
use crate::eib::Arena;
use crate::simd::{Real, Simd, Vector, WithVector};

/// `points` rounded up so that what follows them is aligned for any vector.
pub fn aligned(points: usize) -> usize {
    points.next_multiple_of(16)
}

type Apply<T> = unsafe fn(&Gains<T>, Points<T>, Option<*const T>, Output<T>);

/// The table, in the vector format of one back end.
pub struct Gains<T> {
    table: Arena,
    len: usize,
    apply: Apply<T>,
}

impl<T: Real> Gains<T> {
    /// The `len` gains that `fill` writes.
    pub fn new(
        len: usize,
        simd: Simd,
        fill: impl FnOnce(&mut [Complex<T>]) -> Result<()>,
    ) -> Result<Self> {
        struct Vectorize<'a>(&'a Arena);

        impl<T: Real> WithVector<T> for Vectorize<'_> {
            type Output = Apply<T>;

            unsafe fn run<V: Vector<Real = T>>(self) -> Apply<T> {
                let (start, count) =
                    (self.0.start().cast::<Cx<V>>(), self.0.bytes() / size_of::<Cx<V>>());
                // SAFETY: the caller's promise, and the arena is aligned and holds whole vectors.
                unsafe {
                    V::enter(
                        #[inline(always)]
                        || {
                            for at in (0..count).map(|i| start.add(i)) {
                                *at = Points::interleaved(at.cast()).load();
                            }
                        },
                    );
                }
                Gains::apply_with::<V>
            }
        }

        let table = Arena::of::<Complex<T>>(aligned(len))?;
        // SAFETY: the arena is new, initialised and that long.
        fill(unsafe { std::slice::from_raw_parts_mut(table.start().cast(), len) })?;
        Ok(Self { apply: simd.with_vector(usize::MAX, Vectorize(&table)), table, len })
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
    }

    /// Sets `to` to `from` times the gains, plus any interleaved `addends`, which are padded to a
    /// whole vector. `to` may be the same memory as either.
    pub unsafe fn apply(&self, from: Points<T>, addends: Option<*const T>, to: Output<T>) {
        // SAFETY: the module's contract.
        unsafe { (self.apply)(self, from, addends, to) }
    }

    unsafe fn apply_with<V: Vector<Real = T>>(
        &self,
        from: Points<T>,
        addends: Option<*const T>,
        to: Output<T>,
    ) {
        let (gains, len, from) =
            (self.table.start().cast::<Cx<V>>(), self.len, Rows { start: from, stride: 1 });
        // SAFETY: the module's contract.
        unsafe {
            specialise!(V, output to, {
                let (whole, rest) = (len / V::LANES, len % V::LANES);
                let product = std::convert::identity(
                    #[inline(always)]
                    |x: Cx<V>, i: usize| match (x.times(*gains.add(i)), addends) {
                        (y, Some(at)) => y + Points::interleaved(at).offset(i * V::LANES).load(),
                        (y, None) => y,
                    },
                );
                for i in 0..whole {
                    to.store(to.rows.start.offset(i * V::LANES), product(from.row(i * V::LANES).load(), i));
                }
                if rest > 0 {
                    let (mut last, first) = (MaybeUninit::uninit(), whole * V::LANES);
                    gather(rest, |i| from.row(first + i), last.as_mut_ptr());
                    scatter(&product(last.assume_init(), whole), rest, to, |i| to.rows.start.offset(first + i));
                }
            });
        }
    }
}
