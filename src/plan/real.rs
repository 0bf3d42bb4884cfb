//! The FFT of real signals.

use std::fmt;

use num_complex::Complex;

use super::float::Choice;
use super::halving::{CHUNK_BYTES, Halving, grown};
use super::shape::Geometry;
use super::{Fft, Float, Norm, Shape};
use crate::kernels::Short;
use crate::trace::Call;
use crate::{Error, Result, Runtime, Simd};

/// A plan for transforms of real signals, in numpy's layout: `n` samples have the `n/2 + 1` bins from
/// frequency 0 up, and the others would be their conjugates.
///
/// The inverse ignores the imaginary parts of bin 0 and, if `n` is even, of bin `n/2`. Neither direction
/// changes its input. Batches, scaling, clones and allocation are as for [`Fft`].
///
/// ```
/// use cellrt::{Complex, RealFft};
///
/// let mut fft = RealFft::<f32>::new(4)?;
/// let (mut samples, mut bins) = ([1.0, 2.0, 3.0, 4.0], [Complex::ZERO; 3]);
/// fft.forward(&samples, &mut bins)?;
/// assert_eq!(bins, [(10.0, 0.0), (-2.0, 2.0), (-2.0, 0.0)].map(|(re, im)| Complex::new(re, im)));
/// bins[0] = Complex::ZERO;
/// fft.inverse(&bins, &mut samples)?;
/// assert_eq!(samples, [-1.5, -0.5, 0.5, 1.5]);
/// # Ok::<(), cellrt::Error>(())
/// ```
///
/// # Errors
///
/// A transform fails, with its buffers untouched, unless they hold the same whole number of arrays. On
/// the DMA bus it also fails inside a job of the same runtime, and in a forked child, and its output is
/// then unspecified.
pub struct RealFft<T> {
    choice: Choice,
    /// The axis that is shorter in the spectrum, and the spectrum's shape.
    halved: usize,
    bins: Geometry,
    /// Of the forward and of the inverse transform.
    factors: [Option<T>; 2],
    stages: Result<Stages<T>>,
}

struct Stages<T> {
    halving: Halving<T>,
    /// The transform of the spectrum along any other axes, and where its inverse goes.
    others: Option<Fft<T>>,
    buffer: Vec<Complex<T>>,
}

impl<T: Float> RealFft<T> {
    /// Plans transforms of any length, or of a row-major array along all its axes, of which the last
    /// is halved. The errors are those of [`Fft::new`].
    pub fn new(shape: impl Shape) -> Result<Self> {
        Self::with_simd(shape, Simd::detect()?)
    }

    /// As [`new`](Self::new), on a given back end, which this CPU must have.
    pub fn with_simd(shape: impl Shape, simd: Simd) -> Result<Self> {
        Self::planned(Choice::new(shape.lens(), simd)?, shape.lens().len() - 1)
    }

    /// Plans transforms along some axes. As in numpy, the one that is named last is halved.
    ///
    /// ```
    /// assert_eq!(cellrt::RealFft::<f64>::along([8, 5, 6], &[2, 0])?.bins_shape(), [5, 5, 6]);
    /// # Ok::<(), cellrt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Fft::along`], or if no axis is named.
    pub fn along(shape: impl Shape, axes: &[usize]) -> Result<Self> {
        let mut choice = Choice::new(shape.lens(), Simd::detect()?)?;
        choice.geometry.choose(axes)?;
        let what = "a real transform needs an axis";
        Self::planned(choice, *axes.last().ok_or(Error::Unsupported { what })?)
    }

    pub(super) fn planned(choice: Choice, halved: usize) -> Result<Self> {
        let (mut shape, axes) = (choice.geometry.shape.clone(), &choice.geometry.axes);
        shape[halved] = shape[halved] / 2 + 1;
        let others =
            (0..axes.len()).filter(|&i| i != halved && axes[i].is_transformed && axes[i].len > 1);
        let mut bins = Geometry::new(&shape)?;
        bins.choose(&others.collect::<Vec<_>>())?;
        let stages = Ok(Stages::new(&choice, halved, &bins)?);
        Ok(Self { choice, halved, bins, factors: [None; 2], stages }.norm(Norm::default()))
    }

    /// A plan with the same tables, on a runtime with the same bus.
    pub(super) fn fork(&self, runtime: Option<&Runtime>) -> Self {
        let stages = self.stages.as_ref().map_err(Error::clone).and_then(|it| it.fork(runtime));
        let choice = Choice { runtime: runtime.cloned(), ..self.choice.clone() };
        Self { choice, bins: self.bins.clone(), stages, ..*self }
    }

    /// Sets the scaling, for the samples of the transformed axes.
    #[must_use]
    pub fn norm(self, norm: Norm) -> Self {
        Self { factors: norm.factors(self.choice.geometry.transformed()), ..self }
    }

    /// Runs on the SPEs of `runtime`, as [`Fft::on`] does.
    #[must_use]
    pub fn on(mut self, runtime: &Runtime) -> Self {
        let stages = match (self.choice.move_to(runtime), self.stages) {
            (true, Ok(stages)) => stages.fork(Some(runtime)),
            _ => Stages::new(&self.choice, self.halved, &self.bins),
        };
        Self { stages, ..self }
    }

    /// The spectrum of `samples`.
    #[inline]
    pub fn forward(&mut self, samples: &[T], bins: &mut [Complex<T>]) -> Result<()> {
        let Some(short) = self.short(samples, bins) else { return self.halve(samples, bins) };
        let scale = self.factors[0].unwrap_or(T::nearest(1.0));
        // SAFETY: each slice is one row, and the borrows keep them apart.
        unsafe { short.run(false, samples.as_ptr(), bins.as_mut_ptr().cast(), scale) };
        Ok(())
    }

    /// The samples whose spectrum is `bins`.
    #[inline]
    pub fn inverse(&mut self, bins: &[Complex<T>], samples: &mut [T]) -> Result<()> {
        let Some(short) = self.short(samples, bins) else { return self.restore(bins, samples) };
        let scale = self.factors[1].unwrap_or(T::nearest(1.0));
        // SAFETY: each slice is one row, and the borrows keep them apart.
        unsafe { short.run(true, bins.as_ptr().cast(), samples.as_mut_ptr(), scale) };
        Ok(())
    }

    /// The code for an untraced call, if that is for one short row.
    #[inline(always)]
    fn short(&self, samples: &[T], bins: &[Complex<T>]) -> Option<&Short<T>> {
        let short = self.stages.as_ref().ok()?.halving.short()?;
        let is_one_row = self.len() == self.shape()[self.halved]
            && [samples.len(), bins.len()] == [self.len(), self.bins_len()];
        (is_one_row && !Call::is_wanted()).then_some(short)
    }

    #[inline(never)]
    fn halve(&mut self, samples: &[T], bins: &mut [Complex<T>]) -> Result<()> {
        self.check(samples, bins)?;
        let Stages { halving, others, .. } = self.stages.as_mut().map_err(|error| error.clone())?;
        halving.forward(samples, bins, self.factors[0])?;
        others.as_mut().map_or(Ok(()), |others| others.forward_in_place(bins))
    }

    #[inline(never)]
    fn restore(&mut self, bins: &[Complex<T>], samples: &mut [T]) -> Result<()> {
        self.check(samples, bins)?;
        let (lens, factor) = ([self.len(), self.bins_len()], self.factors[1]);
        let Stages { halving, others, buffer } =
            self.stages.as_mut().map_err(|error| error.clone())?;
        let Some(others) = others else { return halving.inverse(bins, samples, factor) };
        let together = CHUNK_BYTES.div_ceil(lens[1] * size_of::<Complex<T>>());
        for (samples, bins) in
            samples.chunks_mut(together * lens[0]).zip(bins.chunks(together * lens[1]))
        {
            let buffer = grown(buffer, bins.len())?;
            others.inverse(bins, buffer)?;
            halving.inverse(buffer, samples, factor)?;
        }
        Ok(())
    }

    #[inline]
    fn check(&self, samples: &[T], bins: &[Complex<T>]) -> Result<()> {
        let count = Error::check_batch(self.len(), samples.len())?;
        Error::check_size("the spectrum", count * self.bins_len(), bins.len())
    }
}

impl<T> RealFft<T> {
    /// The samples of one array.
    #[allow(clippy::len_without_is_empty, reason = "no plan is empty")]
    pub fn len(&self) -> usize {
        self.choice.geometry.points
    }

    /// The samples along each axis.
    pub fn shape(&self) -> &[usize] {
        &self.choice.geometry.shape
    }

    /// The bins of one spectrum.
    pub fn bins_len(&self) -> usize {
        self.bins.points
    }

    /// The bins along each axis.
    pub fn bins_shape(&self) -> &[usize] {
        &self.bins.shape
    }
}

impl<T: Float> Stages<T> {
    fn new(choice: &Choice, halved: usize, bins: &Geometry) -> Result<Self> {
        let halving = Halving::new(choice, halved)?;
        let others =
            (bins.transformed() > 1).then(|| Fft::planned(choice.of(bins.clone()), Norm::None));
        Ok(Self { halving, others: others.transpose()?, buffer: Vec::new() })
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Self> {
        let others = self.others.as_ref().map(|others| others.fork(runtime));
        Ok(Self { halving: self.halving.fork(runtime)?, others, buffer: Vec::new() })
    }
}

impl<T: Float> Clone for RealFft<T> {
    fn clone(&self) -> Self {
        self.fork(self.choice.runtime.as_ref())
    }
}

/// Shows the recipe, in one line.
impl<T> fmt::Debug for RealFft<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RealFft({:?}: ", self.shape())?;
        match &self.stages {
            Ok(Stages { halving, others: Some(fft), .. }) => {
                write!(f, "{halving}; {}", fft.recipe())
            }
            Ok(Stages { halving, .. }) => write!(f, "{halving}"),
            Err(error) => write!(f, "{error}"),
        }?;
        write!(f, ", {})", self.choice.host().simd)
    }
}
