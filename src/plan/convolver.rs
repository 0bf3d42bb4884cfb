//! Linear convolution of a stream.

use std::fmt;

use bytemuck::{cast_slice, cast_slice_mut};

use super::Sample;
use super::float::Compiled;
use crate::kernels::Stream;
use crate::{Error, MAX_LEN, Result, Simd};

/// Convolves an endless signal with fixed taps, real or complex: `y[t] = Σ taps[j]·x[t − j]`.
///
/// A block may have any size, and its output is ready at once, with no latency. The work for long filters
/// is spread evenly over the samples, on the calling thread, and a call never allocates. The stream
/// recovers from a NaN when that has passed through the taps and three [periods](Self::period).
///
/// A clone has the same past, and shares the taps: make one for each channel.
///
/// ```
/// let mut echo = cellrt::Convolver::new(&[1.0f32, 0.0, 0.5])?;
/// let (mut first, mut second) = ([4.0, 2.0], [0.0; 3]);
/// echo.process_in_place(&mut first);
/// echo.process(&[0.0; 3], &mut second)?;
/// assert_eq!((first, second), ([4.0, 2.0], [2.0, 1.0, 0.0]));
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone)]
pub struct Convolver<S: Sample>(Stream<S::Real>);

impl<S: Sample> Convolver<S> {
    /// A convolver whose past input is all zeros. It takes 64 KiB, and four to ten times the
    /// memory of the taps.
    ///
    /// # Errors
    ///
    /// If there are no taps or no memory, or if [`Simd::detect`] fails.
    pub fn new(taps: &[S]) -> Result<Self> {
        Error::check_range("the number of taps", 1, MAX_LEN, taps.len())?;
        S::Real::stream(cast_slice(taps), S::WIDTH, Simd::detect()?).map(Self)
    }

    /// Takes the next samples of the input, and gives those of the output.
    ///
    /// # Errors
    ///
    /// With nothing changed, if the two differ in length.
    pub fn process(&mut self, input: &[S], output: &mut [S]) -> Result<()> {
        Error::check_size("the output", input.len(), output.len())?;
        output.copy_from_slice(input);
        self.process_in_place(output);
        Ok(())
    }

    /// Replaces the next samples of the input by those of the output.
    pub fn process_in_place(&mut self, samples: &mut [S]) {
        S::Real::process(&mut self.0, cast_slice_mut(samples));
    }

    /// Forgets all input.
    pub fn reset(&mut self) {
        self.0.reset();
    }

    /// The samples after which the pattern of work repeats: the longest partition of the taps.
    pub fn period(&self) -> usize {
        self.0.period()
    }
}

/// Shows how the taps are partitioned.
impl<S: Sample> fmt::Debug for Convolver<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Convolver({})", self.0)
    }
}
