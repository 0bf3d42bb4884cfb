//! Choosing how to transform a line: by estimated cycles, and never by timing.

use std::sync::Arc;

use super::Line;
use super::abreast::Abreast;
use super::estimates::{Estimate, START, estimates};
use super::fanned::Fanned;
use super::folded::Folded;
use super::rader::Rader;
use super::small::{dense, mirrored, paired, single, square};
use crate::Result;
use crate::eib::LOCAL_STORE_BYTES;
use crate::kernels::bluestein;
use crate::kernels::costs::Costs;
use crate::kernels::factors::{divisors, is_smooth, next_fast_len};
use crate::kernels::pfftc;
use crate::kernels::tour::line_cost;
use crate::simd::{Real, Simd, Vector, WithVector};

#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// PFFTC, for a power of two.
    Partitioned,
    /// One butterfly of `radix`, whose outputs take a lane each, and then the rest.
    Fanned { radix: usize, lanes: usize },
    /// Transforms of `len` points down the columns, a turn, and then the rest.
    Folded { len: usize, lanes: usize },
    /// Several lines at once, one in each lane.
    Abreast { lanes: usize },
    /// One butterfly.
    Single,
    /// A fan and one more butterfly, in registers.
    Square { radix: usize, lanes: usize },
    /// Two butterflies of half the lanes, with a transpose of whole points between them.
    Paired { lanes: usize },
    /// The definition, and one butterfly of `radix`.
    Dense { radix: usize, lanes: usize },
    /// The same, two frequencies at a time.
    Mirrored { radix: usize, lanes: usize },
    /// For a prime, a cyclic convolution of one point fewer.
    Rader(Box<Method>),
    /// For any length, a convolution by transforms of `len` points.
    Bluestein { len: usize, inner: Box<Method> },
}

fn cheapest<X>(options: impl Iterator<Item = (f64, X)>) -> Option<(f64, X)> {
    options.min_by(|a, b| a.0.total_cmp(&b.0))
}

impl Method {
    /// The best way to transform `n` points, `rows` at a time, if any might fit in a local store.
    pub fn choose<T: Real>(n: usize, rows: usize, simd: Simd) -> Option<Self> {
        let (room, lanes) = (LOCAL_STORE_BYTES / (2 * size_of::<T>()), simd.lanes::<T>(usize::MAX));
        if n >= room {
            return None;
        }
        let direct = Self::direct::<T>(n, rows, simd);
        if divisors(n).iter().all(|&d| d < 17 || !is_prime(d)) && is_smooth(n) {
            return direct.map(|(_, method)| method);
        }
        let multiply = |len: usize| Costs::on::<T>(simd).multiply * (len / lanes) as f64 + 20.0;
        let rader = is_prime(n).then(|| Self::direct::<T>(n - 1, 1, simd)).flatten().map(
            |(cost, inner)| {
                (2.0 * cost + multiply(n) + 2.5 * n as f64 + 5.0 * START, Self::Rader(inner.into()))
            },
        );
        let bluestein = (3 * n < room).then(|| {
            // Two work arrays, and a grid with its padding and a strip.
            let len = Some(convolution_len::<T>(n, simd))
                .filter(|len| len * 13 / 4 + room / 16 < room)?;
            let (cost, inner) = Self::direct::<T>(len, 1, simd)?;
            Some((
                4.0 * cost + 5.0 * multiply(n) + 4.0 * START,
                Self::Bluestein { len, inner: inner.into() },
            ))
        });
        let options = direct.into_iter().chain(rader).chain(bluestein.flatten());
        cheapest(options).map(|(_, method)| method)
    }

    /// The lanes in which `rows` real rows of twice `half` samples are best transformed abreast, if they are.
    pub fn lanes_abreast<T: Real>(half: usize, rows: usize, simd: Simd) -> Option<usize> {
        let weighed =
            estimates::<T>(half, rows, simd).into_iter().map(|(cycles, method)| match method {
                Self::Abreast { lanes } => (cycles, Some(lanes)),
                _ => (cycles + START, None),
            });
        cheapest(weighed)?.1
    }

    /// The best way without a convolution, and its cycles.
    fn direct<T: Real>(n: usize, rows: usize, simd: Simd) -> Option<Estimate> {
        let all = estimates::<T>(n, rows, simd);
        cheapest(all.into_iter())
    }

    /// Makes the tables for `n` points.
    pub fn build<T: Real>(&self, n: usize, simd: Simd) -> Result<Arc<dyn Line<T>>> {
        struct InLanes<'a>(usize, &'a Method, Simd);

        impl<T: Real> WithVector<T> for InLanes<'_> {
            type Output = Result<Arc<dyn Line<T>>>;

            unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
                let Self(n, method, simd) = self;
                // SAFETY: the caller's promise.
                unsafe {
                    Ok(match *method {
                        Method::Folded { len, .. } => Arc::new(Folded::<V>::new(n, len)?),
                        Method::Fanned { radix, .. } => Arc::new(Fanned::<V>::new(n, radix)?),
                        Method::Dense { radix, .. } => {
                            Arc::new(dense::plan::<V>(n / radix, radix)?)
                        }
                        Method::Mirrored { radix, .. } => {
                            Arc::new(mirrored::plan::<V>(n / radix, radix)?)
                        }
                        Method::Paired { .. } => Arc::new(paired::plan::<V>()?),
                        Method::Single => Arc::new(single::plan::<V>(n)?),
                        Method::Square { radix, .. } => Arc::new(square::plan::<V>(n, radix)?),
                        _ => Arc::new(Abreast::<V>::new(n, simd)),
                    })
                }
            }
        }

        Ok(match *self {
            Self::Partitioned => pfftc::kernel(n, false, simd),
            Self::Folded { lanes, .. }
            | Self::Abreast { lanes }
            | Self::Paired { lanes }
            | Self::Dense { lanes, .. }
            | Self::Mirrored { lanes, .. }
            | Self::Square { lanes, .. }
            | Self::Fanned { lanes, .. } => simd.with_vector(lanes, InLanes(n, self, simd))?,
            Self::Single => simd.with_vector(4, InLanes(n, self, simd))?,
            Self::Rader(ref inner) => Arc::new(Rader::new(inner.build(n - 1, simd)?, simd)?),
            Self::Bluestein { len, ref inner } => {
                Arc::new(bluestein::Short::new(n, inner.build(len, simd)?, simd)?)
            }
        })
    }
}

/// The length from `n` up that is quickest to transform.
pub fn convolution_len<T: Real>(n: usize, simd: Simd) -> usize {
    let fast = std::iter::successors(Some(next_fast_len(n)), |&len| Some(next_fast_len(len + 1)));
    let costs = Costs::on::<T>(simd);
    let cycles = |len: usize| match (len * size_of::<[T; 2]>() <= pfftc::MAX_BYTES)
        .then(|| Method::direct::<T>(len, 1, simd))
    {
        Some(Some((cycles, _))) => cycles,
        // In several trips, large powers of two in the strides make rows collide in the caches.
        _ => {
            let collisions = 1.5 * f64::from(len.trailing_zeros().saturating_sub(6));
            len as f64 * (line_cost(len, costs) + 2.0 * costs.transpose + collisions)
                / simd.lanes::<T>(usize::MAX) as f64
        }
    };
    // Beyond a local store the work arrays are memory too, and so the length must stay close.
    let reach = if n <= 4096 { 2 * n } else { n + n / 7 };
    let candidates = fast
        .take(12)
        .take_while(|&len| len <= crate::MAX_LEN)
        .chain([n.next_power_of_two()])
        .filter(|&len| len <= reach);
    cheapest(candidates.map(|len| (cycles(len), len))).map_or(n, |(_, len)| len)
}

fn is_prime(n: usize) -> bool {
    n > 1 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor))
}
