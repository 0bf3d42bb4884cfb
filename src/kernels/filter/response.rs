//! What a filter does to a spectrum.

use std::sync::Arc;

use crossbeam_utils::CachePadded;
use num_complex::Complex;

use crate::kernels::points::Points;
use crate::simd::{Portable, Real, Simd, Vector, WithVector};

/// The most bins that a closure gets at once.
pub const RUN: usize = 256;

/// Some bins of a spectrum, to change in place. They come in no particular order.
///
/// ```
/// use cellrt::{Bins, RealFilter};
///
/// let mut no_offset = RealFilter::<f64>::from_fn(4, |bins: Bins<f64>| {
///     bins.map(|frequency, bin| if frequency == 0 { 0.0 * bin } else { bin });
/// })?;
/// let mut samples = [11.0, 9.0, 12.0, 8.0];
/// no_offset.apply_in_place(&mut samples)?;
/// assert_eq!(samples, [1.0, -1.0, 2.0, -2.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Bins<'a, T> {
    /// The real parts, unscaled.
    pub re: &'a mut [T],
    /// The imaginary parts.
    pub im: &'a mut [T],
    /// Where each bin would be in the output of [`Fft`](crate::Fft), or for real signals of
    /// [`RealFft`](crate::RealFft). Along an axis of `n` points, index `k` has `k / n` cycles per sample,
    /// which is the same as `k / n - 1`.
    pub frequencies: &'a [usize],
}

impl<T: Copy> Bins<'_, T> {
    /// Replaces each bin by `change(frequency, bin)`.
    #[inline(always)]
    pub fn map(self, mut change: impl FnMut(usize, Complex<T>) -> Complex<T>) {
        for ((re, im), &frequency) in self.re.iter_mut().zip(self.im).zip(self.frequencies) {
            Complex { re: *re, im: *im } = change(frequency, Complex::new(*re, *im));
        }
    }
}

/// Room for the real and the imaginary parts of a run, aligned so that no vector crosses a cache line.
#[inline(always)]
pub fn planes<T: Real>() -> CachePadded<[[T; RUN]; 2]> {
    CachePadded::new([[T::zeroed(); RUN]; 2])
}

pub type Closure<T> = Arc<dyn Fn(Bins<'_, T>) + Send + Sync>;

#[derive(Clone)]
pub enum Response<T> {
    /// A factor for each bin.
    Gains(Arc<Vec<Complex<T>>>),
    Closure(Closure<T>),
}

impl<T: Real> Response<T> {
    /// Compiles `change` for the back end's instructions, if it is inlined.
    pub fn of_closure(change: impl Fn(Bins<'_, T>) + Send + Sync + 'static, simd: Simd) -> Self {
        struct Enter<F>(F);
        impl<T: Real, F: Fn(Bins<'_, T>) + Send + Sync + 'static> WithVector<T> for Enter<F> {
            type Output = Closure<T>;
            unsafe fn run<V: Vector<Real = T>>(self) -> Closure<T> {
                // SAFETY: the caller's promise.
                Arc::new(move |bins| unsafe {
                    #[cfg(feature = "model")]
                    if crate::simd::rehearsal::skips() {
                        return;
                    }
                    V::enter(
                        #[inline(always)]
                        || (self.0)(bins),
                    )
                })
            }
        }
        Self::Closure(simd.with_widest(Enter(change)))
    }

    /// Changes a spectrum that is in natural order.
    pub fn apply(&self, spectrum: &mut [Complex<T>], simd: Simd) {
        match self {
            Self::Gains(gains) => simd.with_widest(Multiply(spectrum, gains)),
            Self::Closure(change) => {
                let (mut planes, mut frequencies) = (planes(), [0; RUN]);
                let [re, im] = &mut *planes;
                for (run, bins) in spectrum.chunks_mut(RUN).enumerate() {
                    let len = bins.len();
                    for (i, bin) in bins.iter().enumerate().take(RUN) {
                        (re[i], im[i], frequencies[i]) = (bin.re, bin.im, run * RUN + i);
                    }
                    change(Bins {
                        re: &mut re[..len],
                        im: &mut im[..len],
                        frequencies: &frequencies[..len],
                    });
                    bins.iter_mut()
                        .zip(re.iter().zip(&*im))
                        .for_each(|(bin, (&re, &im))| *bin = Complex::new(re, im));
                }
            }
        }
    }
}

struct Multiply<'a, T>(&'a mut [Complex<T>], &'a [Complex<T>]);

impl<T: Real> WithVector<T> for Multiply<'_, T> {
    type Output = ();

    unsafe fn run<V: Vector<Real = T>>(self) {
        #[inline(always)]
        unsafe fn multiply<V: Vector>(bins: &mut [Complex<V::Real>], gains: &[Complex<V::Real>]) {
            for (bins, gains) in bins.chunks_exact_mut(V::LANES).zip(gains.chunks_exact(V::LANES)) {
                let [bins, gains] = [bins.as_mut_ptr().cast_const(), gains.as_ptr()]
                    .map(|it| Points::interleaved(it.cast()));
                // SAFETY: both have a vector of points, and the CPU has its instructions.
                unsafe { bins.store(bins.load::<V>().times(gains.load())) };
            }
        }
        let (whole, Self(bins, gains)) = (self.0.len() / V::LANES * V::LANES, self);
        // SAFETY: the caller's promise.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    multiply::<V>(bins, gains);
                    multiply::<Portable<T, 1>>(&mut bins[whole..], &gains[whole..]);
                },
            );
        }
    }
}
