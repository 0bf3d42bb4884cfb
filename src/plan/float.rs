//! The two precisions.

use crate::Result;
use crate::kernels::pfftc::{Schedule, Thesis, Widened};
use crate::simd::{Real, Simd};
use crate::spe::Runtime;

/// `f32` or `f64`.
///
/// ```
/// use cellrt::{Complex, Fft, Float};
///
/// fn spectrum<T: Float>(mut signal: Vec<Complex<T>>) -> cellrt::Result<Vec<Complex<T>>> {
///     Fft::new(signal.len())?.forward_in_place(&mut signal)?;
///     Ok(signal)
/// }
/// assert_eq!(spectrum(vec![Complex::new(1.0f64, 0.0); 2])?[0].re, 2.0);
/// # Ok::<(), cellrt::Error>(())
/// ```
pub trait Float: Real + Compiled {}

impl Float for f32 {}
impl Float for f64 {}

/// All that decides a plan's schedule.
#[derive(Clone)]
pub struct Choice {
    pub len: usize,
    pub simd: Simd,
    pub runtime: Option<Runtime>,
    pub partitions: Option<usize>,
}

/// The way in to the kernels. It is not generic, so they are compiled here and not in users' crates.
pub trait Compiled: Sized {
    fn schedule(choice: &Choice) -> Result<Box<dyn Schedule<Self>>>;
}

macro_rules! compiled {
    ($real:ty) => {
        impl Compiled for $real {
            #[inline(never)]
            fn schedule(choice: &Choice) -> Result<Box<dyn Schedule<Self>>> {
                let Choice { len, simd, ref runtime, partitions } = *choice;
                Ok(match partitions {
                    Some(partitions) => {
                        Box::new(Thesis::new(len, partitions, simd, runtime.as_ref())?)
                    }
                    None => Box::new(Widened::new(len, simd, runtime.clone())),
                })
            }
        }
    };
}

compiled!(f32);
compiled!(f64);
