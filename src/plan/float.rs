//! The two precisions.

use super::shape::Geometry;
use crate::kernels::matmul::{self, Efforts, Matrix, Multiplier, Product};
use crate::kernels::{Host, Schedule, Steps, Thesis, Variant, ask_for, plan};
use crate::simd::{Real, Simd};
use crate::spe::Runtime;
use crate::{Error, Result};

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
    pub geometry: Geometry,
    pub simd: Simd,
    pub runtime: Option<Runtime>,
    pub paper: Option<Paper>,
}

/// A schedule that the caller has named.
#[derive(Clone, Copy)]
pub enum Paper {
    Partitions(usize),
    Steps(Variant),
}

impl Choice {
    pub fn host(&self) -> Host<'_> {
        Host { simd: self.simd, runtime: self.runtime.as_ref(), count: 1 }
    }

    fn schedule<T: Real>(&self) -> Result<Box<dyn Schedule<T>>> {
        let (geometry, host @ Host { simd, runtime, .. }) = (&self.geometry, self.host());
        ask_for::<[T; 2]>(geometry.transformed())?;
        Ok(match (self.paper, &geometry.shape[..]) {
            (None, _) => plan(&geometry.axes, host)?,
            (Some(Paper::Partitions(partitions)), &[len]) if geometry.is_plain() => {
                Box::new(Thesis::new(len, partitions, simd, runtime)?)
            }
            (Some(Paper::Steps(variant)), &[rows, columns]) if geometry.is_plain() => {
                Box::new(Steps::new([rows, columns], variant, simd, runtime)?)
            }
            (Some(Paper::Partitions(_)), _) => {
                return Err(Error::Unsupported { what: "partitions need a packed line of points" });
            }
            (Some(Paper::Steps(_)), _) => {
                return Err(Error::Unsupported {
                    what: "steps need a packed image, and transform both its axes",
                });
            }
        })
    }
}

/// The way in to the kernels. It is not generic, so they are compiled here and not in users' crates.
pub trait Compiled: Sized {
    fn schedule(choice: &Choice) -> Result<Box<dyn Schedule<Self>>>;

    /// # Safety
    ///
    /// The contract of the kernels.
    unsafe fn multiply(
        on: &mut Multiplier,
        product: &Product<Self>,
        efforts: Efforts,
    ) -> Result<()>;

    /// # Safety
    ///
    /// The contract of the kernels.
    unsafe fn convert(simd: Simd, from: &Matrix<Self>, to: &Matrix<Self>);
}

macro_rules! compiled {
    ($real:ty) => {
        impl Compiled for $real {
            #[inline(never)]
            fn schedule(choice: &Choice) -> Result<Box<dyn Schedule<Self>>> {
                choice.schedule()
            }

            #[inline(never)]
            unsafe fn multiply(
                on: &mut Multiplier,
                product: &Product<Self>,
                efforts: Efforts,
            ) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe { on.run(product, efforts) }
            }

            #[inline(never)]
            unsafe fn convert(simd: Simd, from: &Matrix<Self>, to: &Matrix<Self>) {
                // SAFETY: the caller's promise.
                unsafe { matmul::convert(simd, from, to) }
            }
        }
    };
}

compiled!(f32);
compiled!(f64);
