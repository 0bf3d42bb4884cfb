//! The complex FFT: making a plan.

use std::fmt;

use super::float::{Choice, Paper};
use super::{Float, Norm, Shape};
use crate::kernels::{Memory, Schedule, Small, Thesis, Variant};
use crate::{Error, Result, Runtime, Simd};

/// A plan for complex transforms of one length or shape, forward and inverse.
///
/// The forward transform is `X[k] = Σ x[j]·exp(−2πi·jk/n)`. Buffers need no special alignment, and
/// `k·n` points are a batch of `k` transforms. A plan owns its working memory, so on the direct bus
/// a call allocates nothing once one like it has been made. A clone shares the tables, and can run on
/// another thread. Printing a plan shows its recipe and its [memory](Self::memory).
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
/// of the plan's. On a runtime, the papers' schedules and the DMA bus need their SPEs, so they also fail inside a
/// job of the same runtime, and in a forked child.
pub struct Fft<T> {
    pub(super) choice: Choice,
    norm: Norm,
    /// Of the forward and of the inverse transform.
    pub(super) factors: [Option<T>; 2],
    /// An error while the thesis's schedule lacks its SPEs, or if a copy found no memory.
    pub(super) schedule: Result<Box<dyn Schedule<T>>>,
    /// The schedule's code for one short line, which is faster than the way through the schedule.
    pub(super) small: Option<Small<T>>,
}

impl<T: Float> Fft<T> {
    /// Plans transforms of any length, or of a row-major array along all its axes. They run on the
    /// calling thread. Nothing is timed.
    ///
    /// # Errors
    ///
    /// If the shape has no points or too many for memory, or if [`Simd::detect`] fails.
    pub fn new(shape: impl Shape) -> Result<Self> {
        Self::with_simd(shape, Simd::detect()?)
    }

    /// As [`new`](Self::new), on a given back end.
    ///
    /// # Errors
    ///
    /// Also if this CPU lacks it.
    pub fn with_simd(shape: impl Shape, simd: Simd) -> Result<Self> {
        Self::planned(Choice::new(shape.lens(), simd)?, Norm::default())
    }

    /// Plans transforms of a row-major array along some of its axes.
    ///
    /// ```
    /// use cellrt::{Complex, Fft};
    ///
    /// let mut matrix = [1.0, 2.0, 3.0, 10.0, 20.0, 30.0].map(Complex::from);
    /// Fft::<f64>::along([2, 3], &[0])?.forward_in_place(&mut matrix)?;
    /// assert_eq!(matrix.map(|z| z.re), [11.0, 22.0, 33.0, -9.0, -18.0, -27.0]);
    /// # Ok::<(), cellrt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), or if the shape has no such axis, or one is named twice.
    pub fn along(shape: impl Shape, axes: &[usize]) -> Result<Self> {
        let mut choice = Choice::new(shape.lens(), Simd::detect()?)?;
        choice.geometry.choose(axes)?;
        Self::planned(choice, Norm::default())
    }

    pub(super) fn planned(choice: Choice, norm: Norm) -> Result<Self> {
        let schedule = match (T::schedule(&choice), choice.paper, &choice.runtime) {
            // Its SPEs may be yet to come.
            (lonely @ Err(Error::Range { .. }), Some(Paper::Partitions(_)), None) => lonely,
            (schedule, ..) => Ok(schedule?),
        };
        Ok(Self::with(schedule, choice, norm))
    }

    fn with(schedule: Result<Box<dyn Schedule<T>>>, choice: Choice, norm: Norm) -> Self {
        let small = schedule
            .as_ref()
            .ok()
            .and_then(|it| it.small())
            .filter(|_| choice.geometry.spans.is_none());
        let (small, factors) = (small.cloned(), norm.factors(choice.geometry.transformed()));
        Self { schedule, small, choice, norm, factors }
    }

    /// Plans again after a change, once the old tables are freed.
    fn changed(self, change: impl FnOnce(&mut Choice) -> Result<()>) -> Result<Self> {
        let Self { mut choice, norm, schedule, .. } = self;
        drop(schedule);
        change(&mut choice)?;
        Self::planned(choice, norm)
    }

    /// A plan with the same tables, on a runtime with the same bus.
    pub(super) fn fork(&self, runtime: Option<&Runtime>) -> Self {
        let schedule =
            self.schedule.as_deref().map_err(Error::clone).and_then(|it| it.fork(runtime));
        Self::with(schedule, Choice { runtime: runtime.cloned(), ..self.choice.clone() }, self.norm)
    }

    /// Changes the axes that are transformed. [`along`](Self::along) saves planning the others first,
    /// and has the same errors.
    pub fn axes(self, axes: &[usize]) -> Result<Self> {
        self.changed(|choice| choice.geometry.choose(axes))
    }

    /// Sets the points from one index to the next along each axis, in the input and in the output.
    ///
    /// A call then transforms one array, whose slice starts at its lowest point and may go on beyond
    /// its highest. Strides may be negative, and the input's may be 0. Points between those of the
    /// output stay untouched.
    ///
    /// ```
    /// use cellrt::{Complex, Fft};
    ///
    /// let (stereo, mut left) = ([1.0, 9.0, 2.0, 9.0].map(Complex::from), [Complex::ZERO; 2]);
    /// Fft::<f64>::new(2)?.strides(&[2], &[1])?.forward(&stereo, &mut left)?;
    /// assert_eq!(left.map(|z| z.re), [3.0, -1.0]);
    /// # Ok::<(), cellrt::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless there is a stride for each axis, and the output's axes nest within each other.
    pub fn strides(self, input: &[isize], output: &[isize]) -> Result<Self> {
        self.changed(|choice| choice.geometry.stride(input, output))
    }

    /// Sets the scaling. The default scales the inverse by 1/n, for the n points of the transformed axes.
    #[must_use]
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, factors: norm.factors(self.choice.geometry.transformed()), ..self }
    }

    /// Runs on the SPEs of `runtime`. Results have the same bits however many there are.
    ///
    /// On the direct bus the default schedule uses them only where that pays, which is for calls
    /// of 1 MiB or more and for one line of 512 KiB, and the calling thread works too. On the DMA bus it
    /// always uses them all.
    #[must_use]
    pub fn on(mut self, runtime: &Runtime) -> Self {
        let is_same_bus = self.choice.move_to(runtime);
        let schedule = match self.schedule {
            Ok(schedule) if is_same_bus => schedule.fork(Some(runtime)),
            unfit => {
                drop(unfit);
                T::schedule(&self.choice)
            }
        };
        Self::with(schedule, self.choice, self.norm)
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
    /// Unless the length is a power of two from 1,024 to 16,384 (8,192 in `f64`), or if the runtime has one SPE.
    /// Without a runtime, transforms fail until there is one.
    pub fn partitions(self, partitions: usize) -> Result<Self> {
        Thesis::<T>::check(self.len(), partitions)?;
        self.changed(|choice| {
            choice.paper = Some(Paper::Partitions(partitions));
            Ok(())
        })
    }

    /// Selects the PFA paper's schedule for an image, in 2 or 3 steps, with 4 traces in a group.
    /// On a runtime it uses every SPE. [`VectorImage`](crate::VectorImage) has an example.
    ///
    /// # Errors
    ///
    /// Unless the plan is of a packed image whose sides divide 720,720 and fit in a local store.
    pub fn steps(self, steps: usize) -> Result<Self> {
        self.steps_with_width(steps, 4)
    }

    /// As [`steps`](Self::steps), with 4, 8, 16 or 32 traces in a group. A wider group fills wider
    /// registers, and leaves room for shorter traces.
    pub fn steps_with_width(self, steps: usize, width: usize) -> Result<Self> {
        self.changed(|choice| {
            choice.paper = Some(Paper::Steps(Variant { steps, width }));
            Ok(())
        })
    }
}

impl<T> Fft<T> {
    /// The points of one array.
    #[allow(clippy::len_without_is_empty, reason = "no plan is empty")]
    pub fn len(&self) -> usize {
        self.choice.geometry.points
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.choice.geometry.shape
    }

    /// The memory that the plan takes.
    pub fn memory(&self) -> Memory {
        self.schedule.as_ref().map(|schedule| schedule.memory()).unwrap_or_default()
    }

    pub(super) fn recipe(&self) -> &dyn fmt::Display {
        match &self.schedule {
            Ok(schedule) => schedule,
            Err(error) => error,
        }
    }
}

impl<T: Float> Clone for Fft<T> {
    fn clone(&self) -> Self {
        self.fork(self.choice.runtime.as_ref())
    }
}

/// Shows the recipe, in one line. Trips are separated by semicolons.
impl<T> fmt::Debug for Fft<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fft({:?}: {}, {})", self.shape(), self.recipe(), self.choice.host().simd)
    }
}

/// Shows the recipe and the memory.
impl<T> fmt::Display for Fft<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Memory { tables, local_store, buffers, in_place } = self.memory();
        let (real, simd) = (std::any::type_name::<T>(), self.choice.host().simd);
        writeln!(f, "{:?} in {real} on {simd}: {}", self.shape(), self.recipe())?;
        write!(f, "bytes: {tables} of tables, {local_store} of local store, {buffers} of buffers")?;
        if in_place > 0 { write!(f, ", and {in_place} more in place") } else { Ok(()) }
    }
}
