//! The filter: making a plan, and checking its calls.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;

use super::filtering::{Filtering, Transforms};
use super::float::Choice;
use super::halving::grown;
use super::{Float, Sample, Shape};
use crate::kernels::{Bins, Response, ask_for, table};
use crate::{Error, Result, Runtime, Simd};

/// A plan for `inverse(forward(x) · gains)`: the cyclic convolution of each array in a batch.
///
/// `S` is the type of a sample: complex by default, or real in a [`RealFilter`]. A complex line, or a real
/// one of an even length, keeps its spectrum in the local store if that holds it. Other spectra pass
/// through main memory, and the calling thread changes them. Clones and allocation are as for [`Fft`](crate::Fft).
///
/// ```
/// use cellrt::{Complex, Filter};
///
/// let mut gains = vec![Complex::ZERO; 1024];
/// gains[0] = Complex::ONE; // keeps only the mean
/// let (mut x, mut y) = (vec![Complex::ZERO; 1024], vec![Complex::ZERO; 1024]);
/// x[7] = Complex::new(1024.0, 0.0);
/// Filter::<f32>::from_spectrum(&gains)?.apply(&x, &mut y)?;
/// assert_eq!(y[500], Complex::ONE);
/// # Ok::<(), cellrt::Error>(())
/// ```
///
/// # Errors
///
/// Planning has the errors of [`Fft::new`](crate::Fft::new). A call fails, with its buffers untouched,
/// unless they hold the same whole number of arrays. On the DMA bus it also fails inside a job of the
/// same runtime, and in a forked child.
pub struct Filter<T, S = Complex<T>> {
    choice: Choice,
    response: Response<T>,
    filtering: Result<Filtering<T>>,
    sample: PhantomData<S>,
}

/// A [`Filter`] of real signals. Its spectra are those of [`RealFft`](crate::RealFft).
///
/// ```
/// let mut samples = [1.0, 0.0, 0.0, 10.0];
/// cellrt::RealFilter::<f32>::from_taps(4, &[1.0, 2.0])?.apply_in_place(&mut samples)?;
/// assert_eq!(samples, [21.0, 2.0, 0.0, 10.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
pub type RealFilter<T> = Filter<T, T>;

impl<T: Float> Filter<T> {
    /// A filter of complex lines that are as long as `gains`.
    pub fn from_spectrum(gains: &[Complex<T>]) -> Result<Self> {
        Self::new(gains.len(), gains)
    }
}

impl<T: Float, S: Sample<Real = T>> Filter<T, S> {
    const IS_REAL: bool = S::WIDTH == 1;

    /// A filter of lines, or row-major arrays, with a gain for each bin of their spectrum.
    pub fn new(shape: impl Shape, gains: &[Complex<T>]) -> Result<Self> {
        let choice = Choice::new(shape.lens(), Simd::detect()?)?;
        let (points, last) = (choice.geometry.points, shape.lens()[shape.lens().len() - 1]);
        let bins = if Self::IS_REAL { points / last * (last / 2 + 1) } else { points };
        Error::check_size("the gains", bins, gains.len())?;
        Self::planned(choice, Response::Gains(Arc::new(table(bins, gains.iter().copied())?)))
    }

    /// A filter of lines of `len` samples, whose response to an impulse at the start is `taps`. There
    /// must be from 1 to `len` of them.
    pub fn from_taps(len: usize, taps: &[S]) -> Result<Self> {
        Self::from_kernel(len, taps.len(), taps)
    }

    /// As [`from_taps`](Self::from_taps), for row-major arrays and taps with the same number of axes.
    ///
    /// ```
    /// let mut image = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    /// let mut blur = cellrt::RealFilter::<f64>::from_kernel([2, 4], [2, 2], &[0.25; 4])?;
    /// blur.apply_in_place(&mut image)?;
    /// assert_eq!(image, [0.25, 0.25, 0.0, 0.0, 0.25, 0.25, 0.0, 0.0]);
    /// # Ok::<(), cellrt::Error>(())
    /// ```
    pub fn from_kernel(shape: impl Shape, taps_shape: impl Shape, taps: &[S]) -> Result<Self> {
        let gains = Self::gains_of(&shape, taps_shape, taps)?;
        Self::planned(Choice::new(shape.lens(), Simd::detect()?)?, Response::Gains(Arc::new(gains)))
    }

    /// The spectrum of the taps, padded to `shape`.
    pub(crate) fn gains_of(
        shape: impl Shape,
        taps_shape: impl Shape,
        taps: &[S],
    ) -> Result<Vec<Complex<T>>> {
        let (choice, lens) = (Choice::new(shape.lens(), Simd::detect()?)?, taps_shape.lens());
        Error::check_size("the shape of the taps", shape.lens().len(), lens.len())?;
        for (&most, &len) in shape.lens().iter().zip(lens) {
            Error::check_range("the number of taps along an axis", 1, most, len)?;
        }
        Error::check_size("the taps", lens.iter().product(), taps.len())?;
        // The padded taps, the gains, and the spectrum and tables of a call.
        ask_for::<[S; 4]>(choice.geometry.points)?;
        let mut transforms = Transforms::new(&choice, Self::IS_REAL)?;
        let (mut padded, mut gains, last) = (Vec::new(), Vec::new(), lens.len() - 1);
        grown::<S>(&mut padded, choice.geometry.points)?;
        for (index, row) in taps.chunks(lens[last]).enumerate() {
            let outer = lens[..last].iter().zip(&choice.geometry.axes[..last]).rev();
            let (_, start) = outer.fold((index, 0), |(rest, start), (len, axis)| {
                (rest / len, start + rest % len * axis.to as usize)
            });
            padded[start..][..row.len()].copy_from_slice(row);
        }
        let bins = transforms.bins();
        transforms.forward(cast_slice(&padded), grown(&mut gains, bins)?)?;
        Ok(gains)
    }

    /// A filter that has `change` do what it likes to each spectrum, a few [`Bins`] at a time. On a
    /// runtime, several SPEs may call it at once. If it panics, so does the call, and the output is
    /// unspecified.
    pub fn from_fn(
        shape: impl Shape,
        change: impl Fn(Bins<'_, T>) + Send + Sync + 'static,
    ) -> Result<Self> {
        let choice = Choice::new(shape.lens(), Simd::detect()?)?;
        let response = Response::of_closure(change, choice.simd);
        Self::planned(choice, response)
    }

    fn planned(choice: Choice, response: Response<T>) -> Result<Self> {
        let filtering = Ok(Filtering::new(&choice, Self::IS_REAL, &response)?);
        Ok(Self { choice, response, filtering, sample: PhantomData })
    }

    /// Runs on the SPEs of `runtime`, as [`Fft::on`](crate::Fft::on) does.
    #[must_use]
    pub fn on(mut self, runtime: &Runtime) -> Self {
        let filtering = match (self.choice.move_to(runtime), self.filtering) {
            (true, Ok(filtering)) => filtering.fork(Some(runtime)),
            _ => Filtering::new(&self.choice, Self::IS_REAL, &self.response),
        };
        Self { filtering, ..self }
    }

    /// Filters each array of `input`, which stays untouched.
    pub fn apply(&mut self, input: &[S], output: &mut [S]) -> Result<()> {
        Error::check_size("the output", input.len(), output.len())?;
        self.run(Some(cast_slice(input)), output)
    }

    /// Replaces each array of `data` by the filtered one.
    pub fn apply_in_place(&mut self, data: &mut [S]) -> Result<()> {
        self.run(None, data)
    }

    #[inline]
    fn run(&mut self, input: Option<&[T]>, output: &mut [S]) -> Result<()> {
        let count = Error::check_batch(self.len(), output.len())?;
        let filtering = self.filtering.as_mut().map_err(|error| error.clone())?;
        filtering.run(&self.response, self.choice.simd, count, input, cast_slice_mut(output))
    }
}

impl<T, S> Filter<T, S> {
    /// The samples of one array.
    #[allow(clippy::len_without_is_empty, reason = "no plan is empty")]
    pub fn len(&self) -> usize {
        self.choice.geometry.points
    }

    /// The samples along each axis.
    pub fn shape(&self) -> &[usize] {
        &self.choice.geometry.shape
    }
}

impl<T: Float, S> Clone for Filter<T, S> {
    fn clone(&self) -> Self {
        let filtering = self.filtering.as_ref().map_err(Error::clone);
        let filtering = filtering.and_then(|it| it.fork(self.choice.runtime.as_ref()));
        Self { choice: self.choice.clone(), response: self.response.clone(), filtering, ..*self }
    }
}

/// Shows the recipe, in one line.
impl<T, S> fmt::Debug for Filter<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.filtering {
            Ok(filtering) => {
                write!(f, "Filter({:?}: {filtering}, {})", self.shape(), self.choice.host().simd)
            }
            Err(error) => write!(f, "Filter({:?}: {error})", self.shape()),
        }
    }
}
