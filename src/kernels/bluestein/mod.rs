//! Bluestein's algorithm: any length as a convolution with a chirp.
//!
//! The convolution needs twice the length, and half of its input is zero and half of its output
//! unused. So its even and its odd frequencies are each one transform of a fast length just above
//! `n`, and the whole costs four of those, however close `n` is to the size of a cache.

mod long;

use std::fmt;
use std::sync::Arc;

use num_complex::Complex;

use super::gains::{Gains, aligned};
use super::line::Line;
use super::points::Points;
use super::roots::Roots;
use super::schedule::Batch;
use super::table::table;
use crate::Result;
use crate::eib::{Arena, Prefetch};
use crate::simd::{Real, Simd};
pub use long::Long;

/// Runs a batch of transforms of the fast length.
type Inner<'a, T> = &'a mut dyn FnMut(&Batch<T>) -> Result<()>;

struct Tables<T> {
    n: usize,
    fast_len: usize,
    /// The chirp, then times the twiddles of the odd frequencies, then times their conjugates.
    chirps: [Gains<T>; 3],
    /// The even and the odd frequencies of the conjugate chirp, conjugated: they meet exchanged points.
    spectra: [Gains<T>; 2],
}

/// The gains that `value` gives, or with a transform, their conjugate spectrum.
fn gains<T: Real>(
    len: usize,
    simd: Simd,
    value: impl Fn(usize) -> Complex<f64>,
    transform: Option<Inner<T>>,
) -> Result<Gains<T>> {
    Gains::new(len, simd, |gains| {
        for (gain, z) in gains.iter_mut().zip((0..len).map(value)) {
            *gain = Complex::new(T::nearest(z.re), T::nearest(z.im));
        }
        if let Some(transform) = transform {
            transform(&Batch::in_place(Points::interleaved(gains.as_mut_ptr().cast()), 1, len))?;
            gains.iter_mut().for_each(|gain| gain.im = -gain.im);
        }
        Ok(())
    })
}

/// The longest halves that are transformed side by side.
const ABREAST: usize = 512;

impl<T: Real> Tables<T> {
    fn new(n: usize, len: usize, simd: Simd, inner: Inner<T>) -> Result<Self> {
        let (squares, twiddles) = (Roots::of_any(2 * n)?, Roots::of_any(2 * len)?);
        let steps = (0..n)
            .scan(0, |square, j| Some(std::mem::replace(square, (*square + 2 * j + 1) % (2 * n))));
        let chirp = table(n, steps.map(|square| squares.power::<f64>(square)))?;
        let chirp = |j: usize| chirp.get(j).copied().unwrap_or_default();
        let twiddle = |j| twiddles.power::<f64>(j);
        let chirps = [
            gains(n, simd, chirp, None)?,
            gains(n, simd, |j| chirp(j) * twiddle(j), None)?,
            gains(n, simd, |j| chirp(j) * twiddle(j).conj(), None)?,
        ];
        let scale = 0.5 / len as f64;
        let spectra = [
            gains(len, simd, |j| (chirp(j) + chirp(len - j)).conj() * scale, Some(inner))?,
            gains(
                len,
                simd,
                |j| (chirp(j) - chirp(len - j)).conj() * twiddle(j) * scale,
                Some(inner),
            )?,
        ];
        Ok(Self { n, fast_len: len, chirps, spectra })
    }

    fn bytes(&self) -> usize {
        self.chirps.iter().chain(&self.spectra).map(Gains::bytes).sum()
    }

    /// The reals of working memory.
    fn work(&self) -> usize {
        4 * self.stride()
    }

    /// The points from one half to the other. A multiple of 4 KiB would collide in L1.
    fn stride(&self) -> usize {
        aligned(self.fast_len) + 48
    }

    /// The spectra pass through `spare`, if there is one, and are otherwise made in place.
    unsafe fn run(
        &self,
        batch: &Batch<T>,
        work: *mut T,
        spare: Option<*mut T>,
        inner: Inner<T>,
    ) -> Result<()> {
        let Self { n, fast_len: len, ref chirps, ref spectra } = *self;
        let halves = [work, work.wrapping_add(self.work() / 2)];
        // Short halves go side by side, so that no pass waits for the stores of the one before.
        let count = if len <= ABREAST && spare.is_none() { 2 } else { 1 };
        for one in (0..batch.count).map(|index| batch.part(index, 1)) {
            for first in (0..2).step_by(count) {
                let [here, there] = [halves[first], spare.unwrap_or(halves[first])]
                    .map(|at| Points::interleaved(at));
                let batch = Batch::in_place(here, count, self.stride());
                // SAFETY: the module's contract.
                unsafe {
                    for i in first..first + count {
                        halves[i].add(2 * n).write_bytes(0, 2 * (len - n));
                        chirps[i].apply(one.input, halves[i]);
                    }
                    inner(&Batch { output: there, ..batch })?;
                    // Between two exchanges of real and imaginary parts, a forward transform inverts.
                    for i in first..first + count {
                        let spectrum = spare.unwrap_or(halves[i]);
                        spectra[i].apply(Points::interleaved(spectrum).exchanged(), spectrum);
                    }
                    inner(&Batch { input: there, ..batch })?;
                }
            }
            // SAFETY: the module's contract.
            unsafe {
                Gains::mix([(&chirps[0], halves[0]), (&chirps[2], halves[1])], one.outputs())
            };
        }
        Ok(())
    }
}

/// Within a local store.
pub struct Short<T> {
    tables: Tables<T>,
    inner: Arc<dyn Line<T>>,
}

impl<T: Real> Short<T> {
    pub fn new(n: usize, inner: Arc<dyn Line<T>>, simd: Simd) -> Result<Self> {
        let scratch = Arena::of::<T>(inner.scratch())?;
        let tables = Tables::new(n, inner.len(), simd, &mut |batch| {
            // SAFETY: the batch is a table of that length, and the scratch is the line's size.
            unsafe { inner.transform(batch, scratch.start().cast(), &mut Prefetch::default()) };
            Ok(())
        })?;
        Ok(Self { tables, inner })
    }
}

impl<T: Real> Line<T> for Short<T> {
    fn len(&self) -> usize {
        self.tables.n
    }

    fn scratch(&self) -> usize {
        self.tables.work() + self.inner.scratch()
    }

    fn table_bytes(&self) -> usize {
        self.tables.bytes() + self.inner.table_bytes()
    }

    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        let done = unsafe {
            self.tables.run(batch, scratch, None, &mut |half| {
                self.inner.transform(half, scratch.add(self.tables.work()), ahead);
                Ok(())
            })
        };
        done.expect("a line cannot fail");
    }
}

impl<T> fmt::Display for Short<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bluestein, by transforms of {} ({})", self.tables.fast_len, self.inner)
    }
}
