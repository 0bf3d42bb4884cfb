//! The two precisions.

use num_complex::Complex;

use super::shape::Geometry;
use crate::kernels::matmul::{self, Efforts, Matrix, Multiplier, Product};
use crate::kernels::{
    Host, Response, Schedule, Short, Steps, Stream, Thesis, Variant, ask_for, plan, plan_filter,
    plan_real,
};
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
#[allow(private_bounds, reason = "no other crate may call the kernels, or add a precision")]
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
    /// The default schedule of a packed array, on the calling thread.
    pub fn new(shape: &[usize], simd: Simd) -> Result<Self> {
        let geometry = Geometry::new(shape)?;
        simd.check()?;
        Ok(Self { geometry, simd, runtime: None, paper: None })
    }

    /// The same for another array.
    pub fn of(&self, geometry: Geometry) -> Self {
        Self { geometry, runtime: self.runtime.clone(), ..*self }
    }

    /// Sets the runtime, and returns whether the bus and the back end are the same as before.
    pub fn move_to(&mut self, runtime: &Runtime) -> bool {
        let kind = |host: Host| (host.is_dma(), host.simd);
        let before = kind(self.host());
        self.runtime = Some(runtime.clone());
        before == kind(self.host())
    }

    pub fn host(&self) -> Host<'_> {
        let runtime = self.runtime.as_ref();
        Host { simd: runtime.and_then(Runtime::simd).unwrap_or(self.simd), runtime, count: 1 }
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

type Boxed<T> = Box<dyn Schedule<T>>;

/// Defines `Compiled` from the signatures and bodies of its functions.
macro_rules! compiled {
    ($([$($unsafe:tt)?] fn $name:ident $parameters:tt -> $result:ty $body:block)+) => {
        /// The ways in to the kernels. They are not generic, so the kernels are compiled here and not in
        /// users' crates. The unsafe ones have the kernels' contract.
        pub(crate) trait Compiled: Sized {
            $($($unsafe)? fn $name $parameters -> $result;)+
        }

        impl Compiled for f32 {
            $(#[inline(never)] $($unsafe)? fn $name $parameters -> $result $body)+
        }

        impl Compiled for f64 {
            $(#[inline(never)] $($unsafe)? fn $name $parameters -> $result $body)+
        }
    };
}

compiled! {
    [] fn schedule(choice: &Choice) -> Result<Boxed<Self>> {
        choice.schedule()
    }
    [] fn real(half: usize, host: Host) -> Result<[Boxed<Self>; 2]> {
        plan_real(half, host)
    }
    [] fn short(half: usize, host: Host) -> Result<Option<Short<Self>>> {
        Short::plan(half, host)
    }
    [] fn filter(len: usize, is_real: bool, by: &Response<Self>, host: Host) -> Result<Option<Boxed<Self>>> {
        plan_filter(len, is_real, by, host)
    }
    [] fn respond(response: &Response<Self>, spectrum: &mut [Complex<Self>], simd: Simd) -> () {
        response.apply(spectrum, simd)
    }
    [] fn stream(taps: &[Self], width: usize, simd: Simd) -> Result<Stream<Self>> {
        Stream::new(taps, width, simd)
    }
    [] fn process(stream: &mut Stream<Self>, samples: &mut [Self]) -> () {
        stream.process(samples)
    }
    [unsafe] fn multiply(on: &mut Multiplier, product: &Product<Self>, efforts: Efforts) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { on.run(product, efforts) }
    }
    [unsafe] fn convert(simd: Simd, from: &Matrix<Self>, to: &Matrix<Self>) -> () {
        // SAFETY: the caller's promise.
        unsafe { matmul::convert(simd, from, to) }
    }
}
