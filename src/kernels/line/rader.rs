//! Rader's algorithm. Modulo a prime, every index but 0 is a power of one generator, and in that
//! order the transform is a cyclic convolution.

use std::fmt;
use std::sync::Arc;

use num_complex::Complex;

use super::Line;
use crate::Result;
use crate::eib::{Arena, Prefetch};
use crate::kernels::gains::{Gains, aligned};
use crate::kernels::points::{Layout, Output, Points, specialise};
use crate::kernels::roots::Roots;
use crate::kernels::schedule::Batch;
use crate::kernels::table::bytes_of;
use crate::simd::{Portable, Real, Simd, Vector};

pub struct Rader<T> {
    inner: Arc<dyn Line<T>>,
    /// The powers of the generator.
    order: Vec<u32>,
    /// Which power each index from 1 is. A store whose address is looked up can hold later loads back.
    logarithms: Vec<u32>,
    /// The spectrum of the roots in the opposite order.
    gains: Gains<T>,
}

/// The powers of the least generator modulo a `prime`.
fn generated(prime: u32) -> Vec<u32> {
    let powers =
        |base| std::iter::successors(Some(1), move |&x| Some(x * base % prime).filter(|&x| x != 1));
    let mut orbits = (2..prime).map(|base| powers(base).collect::<Vec<_>>());
    orbits.find(|orbit| orbit.len() as u32 == prime - 1).expect("every prime has a generator")
}

impl<T: Real> Rader<T> {
    pub fn new(inner: Arc<dyn Line<T>>, simd: Simd) -> Result<Self> {
        let (len, scratch) = (inner.len(), Arena::of::<T>(inner.scratch())?);
        let (order, roots) = (generated(len as u32 + 1), Roots::new(len + 1));
        let gains = Gains::<T>::new(len, simd, |gains| {
            for (q, gain) in gains.iter_mut().enumerate() {
                *gain = roots.power(order[(len - q) % len] as usize);
            }
            let batch = Batch::in_place(Points::interleaved(gains.as_mut_ptr().cast()), 1, len);
            // SAFETY: the batch and the scratch have the sizes that the line needs.
            unsafe { inner.transform(&batch, scratch.start().cast(), &mut Prefetch::default()) };
            // These are Gauss sums, whose size is known exactly. That halves their squared error.
            for (k, gain) in gains.iter_mut().enumerate() {
                let z = Complex::new(gain.re.widen(), gain.im.widen());
                let z = if k == 0 {
                    -Complex::ONE
                } else {
                    z * ((len + 1) as f64 / z.norm_sqr()).sqrt()
                };
                *gain = Complex::new(T::nearest(z.re / len as f64), T::nearest(z.im / len as f64));
            }
            Ok(())
        })?;
        let mut logarithms = vec![0; len];
        (0..).zip(&order).for_each(|(q, &index)| logarithms[index as usize - 1] = q);
        Ok(Self { inner, order, logarithms, gains })
    }
}

impl<T: Real> Line<T> for Rader<T> {
    fn len(&self) -> usize {
        self.order.len() + 1
    }

    fn scratch(&self) -> usize {
        2 * aligned(self.order.len()) + self.inner.scratch()
    }

    fn table_bytes(&self) -> usize {
        self.inner.table_bytes() + 2 * bytes_of(&self.order) + self.gains.bytes()
    }

    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch) {
        let (len, order) = (self.order.len(), &self.order[..]);
        let points = scratch;
        let (work, scratch) =
            (Points::interleaved(scratch), scratch.wrapping_add(2 * aligned(len)));
        let inner = Batch::in_place(work, 1, len);
        let plus = |a: Complex<T>, b: Complex<T>| Complex::new(a.re + b.re, a.im + b.im);
        for index in 0..batch.count {
            let (from, to) = (batch.part(index, 1).inputs(), batch.part(index, 1).outputs());
            // SAFETY: the module's contract.
            unsafe {
                let first = from.start.get();
                specialise!(Portable<T, 1>, rows from, for (q, &j) in order.iter().enumerate() {
                    Points::interleaved(points).offset(q).set(from.start.offset(j as usize).get());
                });
                self.inner.transform(&inner, scratch, ahead);
                let sum = plus(first, work.get());
                self.gains.apply(work, points);
                // A constant in the spectrum's first bin reaches every output.
                work.set(plus(first, work.get()));
                // A second forward transform inverts, and leaves the powers in the order of the input.
                self.inner.transform(&inner, scratch, ahead);
                to.set(to.rows.start, sum);
                specialise!(Portable<T, 1>, output to, for (k, &q) in (1..).zip(&self.logarithms) {
                    to.set(to.rows.start.offset(k), Points::interleaved(points).offset(q as usize).get());
                });
            }
        }
    }
}

impl<T> fmt::Display for Rader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rader, by transforms of {} ({})", self.order.len(), self.inner)
    }
}
