//! Where the factor 1/n goes.

use crate::simd::Real;

/// Which direction of a transform is scaled, with numpy's names.
///
/// ```
/// use cellrt::{Complex, Fft, Norm};
///
/// let mut data = [Complex::new(1.0, 0.0); 4];
/// Fft::<f64>::new(4)?.norm(Norm::Ortho).forward_in_place(&mut data)?;
/// assert_eq!(data[0].re, 2.0);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Norm {
    /// The inverse by 1/n.
    #[default]
    Backward,
    /// Both by 1/√n, which keeps the energy.
    Ortho,
    /// The forward transform by 1/n.
    Forward,
    /// Neither, as in FFTW: a round trip multiplies by n.
    None,
}

impl Norm {
    /// The factors of the forward and the inverse transform, where there is one.
    pub(crate) fn factors<T: Real>(self, n: usize) -> [Option<T>; 2] {
        let whole = 1.0 / n as f64;
        let factors = match self {
            Self::Backward => [None, Some(whole)],
            Self::Ortho => [Some(whole.sqrt()); 2],
            Self::Forward => [Some(whole), None],
            Self::None => [None; 2],
        };
        factors.map(|factor| factor.map(T::nearest))
    }
}
