//! Many short real rows, each in a lane of its own, where a bin's mirror image is just another element.

use std::fmt;
use std::sync::Arc;

use num_complex::Complex;

use super::tangle::butterfly;
use crate::eib::Prefetch;
use crate::kernels::complex::Cx;
use crate::kernels::line::{Line, width_abreast};
use crate::kernels::pfa::LaneFft;
use crate::kernels::points::{Output, Rows};
use crate::kernels::roots::Roots;
use crate::kernels::rows::{load_rows, store_rows};
use crate::kernels::schedule::Batch;
use crate::kernels::strip::Strip;
use crate::kernels::table::bytes_of;
use crate::simd::{Real, Vector, WithVector};

/// Plans both directions for rows of twice this many samples.
pub struct Plan(pub usize);

impl<T: Real> WithVector<T> for Plan {
    type Output = [Arc<dyn Line<T>>; 2];

    unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
        let (half, roots) = (self.0, Roots::new(4 * self.0));
        [false, true].map(|is_inverse| {
            Arc::new(Abreast::<V> {
                // SAFETY: the caller's promise.
                fft: unsafe { LaneFft::of(half) },
                is_inverse,
                twiddles: (1..=half / 2).map(|k| roots.power(2 * k + half)).collect(),
                in_order: (0..=half as u32).collect(),
            }) as _
        })
    }
}

struct Abreast<V: Vector> {
    fft: LaneFft<V>,
    is_inverse: bool,
    twiddles: Vec<Complex<V::Real>>,
    /// The places of the bins.
    in_order: Vec<u32>,
}

impl<V: Vector> Abreast<V> {
    /// Between a strip of points and one of bins. An inverse leaves its points exchanged.
    unsafe fn tangle<const INVERSE: bool>(&self, points: Strip<V>, bins: Strip<V>, scale: V::Real) {
        let (half, places) =
            (self.len(), if INVERSE { &self.in_order } else { &self.fft.places }.as_ptr());
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let (scale, zero) = (V::splat(scale), V::splat(Real::nearest(0.0)));
                    for column in 0..points.columns {
                        let point = |k: usize| points.column(column).add(*places.add(k) as usize);
                        let bin = |k: usize| bins.column(column).add(k);
                        if INVERSE {
                            let (first, last) = ((*bin(0)).re, (*bin(half)).re);
                            *point(0) = Cx { re: first - last, im: first + last }.scaled(scale);
                        } else {
                            let Cx { re, im } = *point(0);
                            *bin(0) = Cx { re: (re + im) * scale, im: zero };
                            *bin(half) = Cx { re: (re - im) * scale, im: zero };
                        }
                        for (k, &w) in (1..).zip(&self.twiddles) {
                            if INVERSE {
                                let y = butterfly::<V, true>(
                                    [*bin(k), *bin(half - k)],
                                    Cx::splat(w),
                                    scale,
                                );
                                (*point(half - k), *point(k)) =
                                    (y[1].exchanged(), y[0].exchanged());
                            } else {
                                let halved = scale * scale.constant(0.5);
                                let y = butterfly::<V, false>(
                                    [*point(k), *point(half - k)],
                                    Cx::splat(w),
                                    halved,
                                );
                                (*bin(half - k), *bin(k)) = (y[1], y[0]);
                            }
                        }
                    }
                },
            );
        }
    }

    fn strip_reals(&self) -> usize {
        Strip::<V>::reals(self.len() + 1, width_abreast::<V>(self.len()))
    }
}

impl<V: Vector> Line<V::Real> for Abreast<V> {
    fn len(&self) -> usize {
        self.fft.len()
    }

    fn lens(&self) -> [usize; 2] {
        super::lens(self.len(), self.is_inverse)
    }

    fn scratch(&self) -> usize {
        2 * self.strip_reals()
    }

    fn table_bytes(&self) -> usize {
        self.fft.table_bytes() + bytes_of(&self.twiddles) + bytes_of(&self.in_order)
    }

    fn abreast(&self) -> usize {
        V::LANES
    }

    unsafe fn transform(
        &self,
        batch: &Batch<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let (half, width) = (self.len(), width_abreast::<V>(self.len()));
        let scale = batch.scale.unwrap_or(Real::nearest(1.0));
        for part in (0..batch.count).step_by(width).map(|first| batch.part(first, width)) {
            let (count, from, rows) = (part.count, part.inputs(), part.outputs().rows);
            let points = Strip::<V>::new(scratch, half, count);
            let bins = Strip::new(scratch.wrapping_add(self.strip_reals()), half + 1, count);
            // SAFETY: the module's contract.
            unsafe {
                if self.is_inverse {
                    load_rows(from, count, half + 1, bins, ahead);
                    self.tangle::<true>(points, bins, scale);
                    self.fft.run(None, points, None, count, ahead);
                    let rows = Rows { start: rows.start.exchanged(), ..rows };
                    store_rows(
                        points,
                        &self.fft.places,
                        count,
                        Output { rows, scale: None },
                        ahead,
                    );
                } else {
                    load_rows(from, count, half, points, ahead);
                    self.fft.run(None, points, None, count, ahead);
                    self.tangle::<false>(points, bins, scale);
                    store_rows(bins, &self.in_order, count, Output { rows, scale: None }, ahead);
                }
            }
        }
    }
}

impl<V: Vector> fmt::Display for Abreast<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pairs of samples ({}, {} lines abreast)", self.fft.recipe, V::LANES)
    }
}
