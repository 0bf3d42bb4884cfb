//! The complex FFT.

use std::fmt;

use num_complex::Complex;

use super::float::Choice;
use super::{Float, Norm};
use crate::kernels::Points;
use crate::kernels::pfftc::{Batch, Schedule, Thesis};
use crate::{Error, Result, Runtime, Simd};

/// The longest transform.
pub const MAX_LEN: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Inverse,
}

/// A plan for complex transforms of one length, forward and inverse.
///
/// The forward transform is `X[k] = Σ x[j]·exp(−2πi·jk/n)`. Buffers need no special alignment, and
/// `k·n` points are a batch of `k` transforms. A plan owns its working memory, so on the direct bus
/// no call after the first allocates. A clone shares the tables, and can run on another thread.
///
/// ```
/// use cellrt::{Complex, Fft};
///
/// let mut fft = Fft::<f32>::new(1024)?;
/// let signal = vec![Complex::new(1.0, 0.0); 1024];
/// let mut spectrum = vec![Complex::ZERO; 1024];
/// fft.forward(&signal, &mut spectrum)?;
/// assert_eq!(spectrum[0].re, 1024.0);
/// fft.inverse_in_place(&mut spectrum)?;
/// assert_eq!(spectrum, signal);
/// # Ok::<(), cellrt::Error>(())
/// ```
///
/// # Errors
///
/// Every transform fails, with its buffers untouched, if their lengths differ or are not a multiple
/// of the plan's. The thesis's schedule and the DMA bus need their SPEs, so they also fail inside a
/// job of the same runtime, and in a forked child.
pub struct Fft<T> {
    choice: Choice,
    /// By [`Direction`].
    factors: [Option<T>; 2],
    /// An error while the thesis's schedule lacks its SPEs.
    schedule: Result<Box<dyn Schedule<T>>>,
}

impl<T: Float> Fft<T> {
    /// Plans transforms of `len` points, which run on the calling thread. Nothing is timed.
    ///
    /// # Errors
    ///
    /// Unless `len` is a power of two up to [`MAX_LEN`], or if [`Simd::detect`] fails.
    pub fn new(len: usize) -> Result<Self> {
        Self::with_simd(len, Simd::detect()?)
    }

    /// As [`new`](Self::new), on a given back end.
    ///
    /// # Errors
    ///
    /// Also if this CPU lacks it.
    pub fn with_simd(len: usize, simd: Simd) -> Result<Self> {
        if !len.is_power_of_two() || len > MAX_LEN {
            return Err(Error::Length { len });
        }
        simd.check()?;
        let choice = Choice { len, simd, runtime: None, partitions: None };
        Ok(Self { schedule: T::schedule(&choice), choice, factors: [None; 2] }
            .norm(Norm::default()))
    }

    /// Sets the scaling. The default scales the inverse by 1/n.
    #[must_use]
    pub fn norm(self, norm: Norm) -> Self {
        Self { factors: norm.factors(self.choice.len).map(|factor| factor.map(T::nearest)), ..self }
    }

    /// Runs on the SPEs of `runtime`. Results have the same bits however many there are.
    ///
    /// On the direct bus the default schedule uses them only where that pays, which is for batches
    /// of 1 MiB or more, and the calling thread works too. On the DMA bus it always uses them all.
    #[must_use]
    pub fn on(mut self, runtime: &Runtime) -> Self {
        self.choice.runtime = Some(runtime.clone());
        Self { schedule: T::schedule(&self.choice), ..self }
    }

    /// Selects the schedule of Shaffer's thesis, with 4, 8 or 16 partitions. It needs to run
    /// [`on`](Self::on) a runtime with at least two SPEs, and uses up to eight.
    ///
    /// ```
    /// use cellrt::{Bus, Fft, Runtime, Throttle};
    ///
    /// let cell = Runtime::builder().spes(8).bus(Bus::Dma).throttle(Throttle::CELL).build()?;
    /// let mut fft = Fft::<f32>::new(4096)?.on(&cell).partitions(8)?;
    /// let (re, im) = (vec![1.0; 4096], vec![0.0; 4096]);
    /// let (mut out_re, mut out_im) = (im.clone(), im.clone());
    /// fft.forward_split(&re, &im, &mut out_re, &mut out_im)?;
    /// assert_eq!(out_re[0], 4096.0);
    /// # Ok::<(), cellrt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless the length is from 1,024 to 16,384 (8,192 in `f64`), or if the runtime has one SPE.
    /// Without a runtime, transforms fail until there is one.
    pub fn partitions(mut self, partitions: usize) -> Result<Self> {
        Thesis::<T>::check(self.choice.len, partitions)?;
        self.choice.partitions = Some(partitions);
        match T::schedule(&self.choice) {
            Err(error) if self.choice.runtime.is_some() => Err(error),
            schedule => Ok(Self { schedule, ..self }),
        }
    }

    /// The points of one transform.
    #[allow(clippy::len_without_is_empty, reason = "no plan is empty")]
    pub fn len(&self) -> usize {
        self.choice.len
    }

    /// The forward transform of `input`, which stays untouched.
    pub fn forward(&mut self, input: &[Complex<T>], output: &mut [Complex<T>]) -> Result<()> {
        self.out_of_place(Direction::Forward, input, output)
    }

    /// The inverse transform of `input`, which stays untouched.
    pub fn inverse(&mut self, input: &[Complex<T>], output: &mut [Complex<T>]) -> Result<()> {
        self.out_of_place(Direction::Inverse, input, output)
    }

    /// Replaces `data` by its forward transform.
    pub fn forward_in_place(&mut self, data: &mut [Complex<T>]) -> Result<()> {
        self.in_place(Direction::Forward, data)
    }

    /// Replaces `data` by its inverse transform.
    pub fn inverse_in_place(&mut self, data: &mut [Complex<T>]) -> Result<()> {
        self.in_place(Direction::Inverse, data)
    }

    /// [`forward`](Self::forward), with real and imaginary parts in separate arrays.
    pub fn forward_split(
        &mut self,
        re: &[T],
        im: &[T],
        out_re: &mut [T],
        out_im: &mut [T],
    ) -> Result<()> {
        self.split(Direction::Forward, [re, im], [out_re, out_im])
    }

    /// [`inverse`](Self::inverse), with real and imaginary parts in separate arrays.
    pub fn inverse_split(
        &mut self,
        re: &[T],
        im: &[T],
        out_re: &mut [T],
        out_im: &mut [T],
    ) -> Result<()> {
        self.split(Direction::Inverse, [re, im], [out_re, out_im])
    }

    fn out_of_place(
        &mut self,
        direction: Direction,
        input: &[Complex<T>],
        output: &mut [Complex<T>],
    ) -> Result<()> {
        Error::check_size("the output", input.len(), output.len())?;
        let (from, to) = (
            Points::interleaved(input.as_ptr().cast()),
            Points::interleaved(output.as_mut_ptr().cast()),
        );
        // SAFETY: both have that many points, and the borrows keep them apart.
        unsafe { self.run(direction, input.len(), from, to) }
    }

    fn in_place(&mut self, direction: Direction, data: &mut [Complex<T>]) -> Result<()> {
        let points = Points::interleaved(data.as_mut_ptr().cast());
        // SAFETY: the data has that many points, and is borrowed exclusively.
        unsafe { self.run(direction, data.len(), points, points) }
    }

    fn split(
        &mut self,
        direction: Direction,
        [re, im]: [&[T]; 2],
        [out_re, out_im]: [&mut [T]; 2],
    ) -> Result<()> {
        Error::check_size("the imaginary input", re.len(), im.len())?;
        Error::check_size("the real output", re.len(), out_re.len())?;
        Error::check_size("the imaginary output", re.len(), out_im.len())?;
        let (from, to) = (
            Points::split(re.as_ptr(), im.as_ptr()),
            Points::split(out_re.as_mut_ptr(), out_im.as_mut_ptr()),
        );
        // SAFETY: all have that many elements, and the borrows keep the outputs apart.
        unsafe { self.run(direction, re.len(), from, to) }
    }

    /// # Safety
    ///
    /// `input` has `points` points to read and `output` as many to write, in the same layout. They
    /// are the same memory or do not overlap.
    #[inline]
    unsafe fn run(
        &mut self,
        direction: Direction,
        points: usize,
        input: Points<T>,
        output: Points<T>,
    ) -> Result<()> {
        let (len, schedule) =
            (self.choice.len, self.schedule.as_mut().map_err(|error| error.clone())?);
        let count = if points == len { 1 } else { points / len };
        if count * len != points {
            return Err(Error::Batch { len, got: points });
        }
        let (input, output) = match direction {
            Direction::Forward => (input, output),
            Direction::Inverse => (input.exchanged(), output.exchanged()),
        };
        let batch = Batch { count, input, output, scale: self.factors[direction as usize] };
        // SAFETY: the caller's promise.
        if count == 0 { Ok(()) } else { unsafe { schedule.run(&batch) } }
    }
}

impl<T: Float> Clone for Fft<T> {
    fn clone(&self) -> Self {
        let schedule = self.schedule.as_ref().map(|schedule| schedule.fork()).map_err(Error::clone);
        Self { choice: self.choice.clone(), factors: self.factors, schedule }
    }
}

/// Shows the recipe.
impl<T> fmt::Debug for Fft<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let schedule: &dyn fmt::Display = match &self.schedule {
            Ok(schedule) => schedule,
            Err(error) => error,
        };
        write!(f, "Fft({} points: {schedule})", self.choice.len)
    }
}
