//! The complex FFT on a device.

use std::fmt;

use super::buffer::Side;
use super::plan::{CONJUGATE, KEEP, Plan};
use super::shaders::Array;
use super::{Gpu, Input, Output, Point, Schedule};
use crate::plan::Direction;
use crate::{Norm, Result, Shape};

/// A plan for `f32` transforms on a device, with the signs, scaling and batches of [`cellrt::Fft`](crate::Fft).
///
/// The input and the output may each be a slice or a [`Buffer`](super::Buffer). Calls run in order. One from
/// buffer to buffer returns once it is queued; one with a slice waits for the device. A clone shares the
/// shaders and tables, and can run on another thread. `{:?}` shows the recipe.
///
/// ```
/// use cellrt::{Complex, gpu::{Buffer, Fft, Gpu}};
///
/// let gpu = Gpu::new()?;
/// let mut fft = Fft::new(&gpu, [64, 128])?;
/// let (image, mut back) = (vec![Complex::new(1.0, 0.0); 8192], vec![Complex::ZERO; 8192]);
/// let mut spectrum = Buffer::new(&gpu, 8192)?;
/// fft.forward(&image, &mut spectrum)?;
/// fft.inverse(&spectrum, &mut back)?;
/// assert_eq!(back, image);
/// # Ok::<(), cellrt::Error>(())
/// ```
///
/// # Errors
///
/// Every transform fails, with its points untouched, if their numbers differ or are not a multiple of the
/// plan's, if a buffer is another device's, or if there is no working memory. If the device is lost, it
/// fails and may have written some of the output.
#[derive(Clone)]
pub struct Fft {
    plan: Plan,
    norm: Norm,
}

impl Fft {
    /// Plans transforms of a line, or of a row-major array along all its axes.
    ///
    /// # Errors
    ///
    /// Unless each side is a power of two up to [`MAX_SIDE`](super::MAX_SIDE) and one array fits in a
    /// binding, or if the device is lost or full.
    pub fn new(gpu: &Gpu, shape: impl Shape) -> Result<Self> {
        let array = Array::new(shape.lens(), gpu.0.piece)?;
        Ok(Self { plan: Plan::new(gpu, array, Schedule::default(), None)?, norm: Norm::default() })
    }

    /// Plans again, with another schedule.
    ///
    /// # Errors
    ///
    /// If the device is lost or full.
    pub fn schedule(self, schedule: Schedule) -> Result<Self> {
        let plan = Plan::new(self.plan.gpu(), self.plan.array().clone(), schedule, None)?;
        Ok(Self { plan, ..self })
    }

    /// Sets the scaling. The default scales the inverse by 1/n.
    #[must_use]
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// The forward transform of `input`, which stays untouched.
    pub fn forward(
        &mut self,
        input: &(impl Input + ?Sized),
        output: &mut (impl Output + ?Sized),
    ) -> Result<()> {
        self.run(Direction::Forward, Some(input.side()), output.side())
    }

    /// The inverse transform of `input`, which stays untouched.
    pub fn inverse(
        &mut self,
        input: &(impl Input + ?Sized),
        output: &mut (impl Output + ?Sized),
    ) -> Result<()> {
        self.run(Direction::Inverse, Some(input.side()), output.side())
    }

    /// Replaces `data` by its forward transform.
    pub fn forward_in_place(&mut self, data: &mut (impl Output + ?Sized)) -> Result<()> {
        self.run(Direction::Forward, None, data.side())
    }

    /// Replaces `data` by its inverse transform.
    pub fn inverse_in_place(&mut self, data: &mut (impl Output + ?Sized)) -> Result<()> {
        self.run(Direction::Inverse, None, data.side())
    }

    fn run(
        &mut self,
        direction: Direction,
        input: Option<Side<&[Point]>>,
        output: Side<&mut [Point]>,
    ) -> Result<()> {
        let scale = self.norm.factors(self.len())[direction as usize].unwrap_or(1.0);
        let signs = [KEEP, CONJUGATE][direction as usize];
        self.plan.run([signs, signs.map(|sign| sign * scale)], input, output)
    }

    /// The points of one array.
    #[allow(clippy::len_without_is_empty, reason = "no plan is empty")]
    pub fn len(&self) -> usize {
        self.plan.array().len()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.plan.array().shape()
    }
}

/// Shows the recipe, in one line. Trips through the device's memory are separated by semicolons.
impl fmt::Debug for Fft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fft({:?})", self.plan)
    }
}
