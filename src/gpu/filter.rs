//! The filter on a device.

use std::fmt;
use std::sync::Arc;

use num_complex::Complex;

use super::plan::{CONJUGATE, KEEP, Plan};
use super::shaders::{Array, Response};
use super::{Gpu, Input, Output, Schedule};
use crate::kernels::table;
use crate::{Error, Result, Shape};

/// A plan for `inverse(forward(x) · gains)` of complex `f32` arrays on a device, with the conventions of
/// [`cellrt::Filter`](crate::Filter). The spectrum is changed in registers, and never stored.
///
/// Shapes, calls, clones and errors are as for [`Fft`](super::Fft).
///
/// ```
/// use cellrt::{Complex, gpu::{Filter, Gpu}};
///
/// let taps = [1.0, 2.0].map(Complex::from);
/// let mut samples = [1.0, 0.0, 0.0, 10.0].map(Complex::from);
/// Filter::from_taps(&Gpu::new()?, 4, &taps)?.apply_in_place(&mut samples)?;
/// assert_eq!(samples.map(|z| z.re), [21.0, 2.0, 0.0, 10.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone)]
pub struct Filter {
    plan: Plan,
    response: Arc<Response>,
}

impl Filter {
    /// A filter of lines, or row-major arrays, with a gain for each bin of their spectrum.
    pub fn new(gpu: &Gpu, shape: impl Shape, gains: &[Complex<f32>]) -> Result<Self> {
        let array = Array::new(shape.lens(), gpu.0.piece)?;
        Error::check_size("the gains", array.len(), gains.len())?;
        Self::planned(gpu, array, Response::Gains(table(gains.len(), gains.iter().copied())?))
    }

    /// A filter of lines that are as long as `gains`.
    pub fn from_spectrum(gpu: &Gpu, gains: &[Complex<f32>]) -> Result<Self> {
        Self::new(gpu, gains.len(), gains)
    }

    /// A filter of lines of `len` samples, whose response to an impulse at the start is `taps`. There
    /// must be from 1 to `len` of them.
    pub fn from_taps(gpu: &Gpu, len: usize, taps: &[Complex<f32>]) -> Result<Self> {
        Self::from_kernel(gpu, len, taps.len(), taps)
    }

    /// As [`from_taps`](Self::from_taps), for row-major arrays and taps with the same number of axes.
    pub fn from_kernel(
        gpu: &Gpu,
        shape: impl Shape,
        taps_shape: impl Shape,
        taps: &[Complex<f32>],
    ) -> Result<Self> {
        let array = Array::new(shape.lens(), gpu.0.piece)?;
        let gains = crate::Filter::<f32>::gains_of(shape, taps_shape, taps)?;
        Self::planned(gpu, array, Response::Gains(gains))
    }

    /// A filter that replaces each bin by what the WGSL function `change` in `source` returns. As in
    /// [`Bins`](crate::Bins), the bin is unscaled, and its frequency is its index in the spectrum. The
    /// source may call `times(a, b)` for a complex product. At its top level, these names are taken too:
    /// `call`, `Call`, `source`, `sink`, `twiddles`, `gain_table`, `tile`, `product`, `respond`, `main` and
    /// `dft2` to `dft16`.
    ///
    /// ```
    /// use cellrt::{Complex, gpu::{Filter, Gpu}};
    ///
    /// let no_offset = "fn change(frequency: u32, bin: vec2f) -> vec2f {
    ///     return select(bin, vec2f(0), frequency == 0);
    /// }";
    /// let mut samples = [11.0, 9.0, 12.0, 8.0].map(Complex::from);
    /// Filter::from_wgsl(&Gpu::new()?, 4, no_offset)?.apply_in_place(&mut samples)?;
    /// assert_eq!(samples.map(|z| z.re), [1.0, -1.0, 2.0, -2.0]);
    /// # Ok::<(), cellrt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Also if the source does not compile, with the compiler's message and your line numbers.
    pub fn from_wgsl(gpu: &Gpu, shape: impl Shape, source: &str) -> Result<Self> {
        Self::planned(gpu, Array::new(shape.lens(), gpu.0.piece)?, Response::Wgsl(source.into()))
    }

    fn planned(gpu: &Gpu, array: Array, response: Response) -> Result<Self> {
        let plan = Plan::new(gpu, array, Schedule::default(), Some(&response))?;
        Ok(Self { plan, response: Arc::new(response) })
    }

    /// Plans again, with another schedule.
    pub fn schedule(self, schedule: Schedule) -> Result<Self> {
        let (gpu, array) = (self.plan.gpu(), self.plan.array().clone());
        Ok(Self { plan: Plan::new(gpu, array, schedule, Some(&self.response))?, ..self })
    }

    /// Filters each array of `input`, which stays untouched.
    pub fn apply(
        &mut self,
        input: &(impl Input + ?Sized),
        output: &mut (impl Output + ?Sized),
    ) -> Result<()> {
        self.plan.run([KEEP, CONJUGATE], Some(input.side()), output.side())
    }

    /// Replaces each array of `data` by the filtered one.
    pub fn apply_in_place(&mut self, data: &mut (impl Output + ?Sized)) -> Result<()> {
        self.plan.run([KEEP, CONJUGATE], None, data.side())
    }

    /// The samples of one array.
    #[allow(clippy::len_without_is_empty, reason = "no plan is empty")]
    pub fn len(&self) -> usize {
        self.plan.array().len()
    }

    /// The samples along each axis.
    pub fn shape(&self) -> &[usize] {
        self.plan.array().shape()
    }
}

/// Shows the recipe, as [`Fft`](super::Fft) does.
impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Filter({:?})", self.plan)
    }
}
