//! Real and complex signals.

use bytemuck::Pod;
use num_complex::Complex;

use super::Float;

/// An element of a signal: `f32`, `f64`, or a [`Complex`] of either.
///
/// ```
/// use cellrt::{Mode, Sample, convolve};
///
/// fn square<S: Sample>(polynomial: &[S]) -> cellrt::Result<Vec<S>> {
///     convolve(polynomial, polynomial, Mode::Full)
/// }
/// assert_eq!(square(&[1.0f32, 1.0])?, [1.0, 2.0, 1.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[allow(private_bounds, reason = "no other crate may add samples")]
pub trait Sample: Pod + Send + Sync + Parts {
    /// Its precision.
    type Real: Float;
}

/// What a sample consists of.
pub(crate) trait Parts: Sized {
    /// Its reals.
    const WIDTH: usize;

    fn conjugate(self) -> Self;
}

impl<T: Float> Sample for T {
    type Real = T;
}

impl<T: Float> Parts for T {
    const WIDTH: usize = 1;

    fn conjugate(self) -> Self {
        self
    }
}

impl<T: Float> Sample for Complex<T> {
    type Real = T;
}

impl<T: Float> Parts for Complex<T> {
    const WIDTH: usize = 2;

    fn conjugate(self) -> Self {
        Self::new(self.re, -self.im)
    }
}
