//! Making and freeing runtimes and plans.

use std::ffi::{c_int, c_void};

use cellrt::{Error, Float, MAX_RANK, Norm};
use cellrt_shared::{Request, Response};

use crate::arguments::{array, free, hand_out, one};
use crate::status::{Failure, Status};

/// A type of sample: `float`. Its spectrum is complex, with `n / 2 + 1` bins along the last transformed axis.
pub const CELLRT_REAL_F32: c_int = 1;
/// The same in `double`.
pub const CELLRT_REAL_F64: c_int = 2;
/// A type of sample: a pair of `float`, as in `float _Complex` and `std::complex<float>`.
pub const CELLRT_COMPLEX_F32: c_int = 3;
/// The same in `double`.
pub const CELLRT_COMPLEX_F64: c_int = 4;

/// The inverse is scaled by 1/n, as in numpy.
pub const CELLRT_NORM_BACKWARD: c_int = 0;
/// Both directions are scaled by 1/sqrt(n).
pub const CELLRT_NORM_ORTHO: c_int = 1;
/// The forward transform is scaled by 1/n.
pub const CELLRT_NORM_FORWARD: c_int = 2;
/// Neither is scaled, as in FFTW.
pub const CELLRT_NORM_NONE: c_int = 3;

/// Threads that plans can share their work with. Any thread may use one.
pub struct Runtime(cellrt::Runtime);

/// A transform or a filter, with its working memory. One thread at a time may use it.
#[derive(Clone)]
pub struct Plan {
    pub(crate) single: Option<cellrt_shared::Plan<f32>>,
    pub(crate) double: Option<cellrt_shared::Plan<f64>>,
    /// The reals of one array, before a forward transform or a filter and after it.
    pub(crate) reals: [usize; 2],
}

/// How to plan. All zeros are the defaults, and so is a null pointer in its place.
#[repr(C)]
pub struct Options {
    /// The runtime to use where that pays, or null for the calling thread alone.
    pub runtime: *const Runtime,
    /// The axes to transform, or null for all. Not for filters.
    pub axes: *const usize,
    /// How many those are.
    pub axis_count: usize,
    /// One of `CELLRT_NORM_*`. It does not affect filters.
    pub norm: c_int,
}

/// Starts `spes` pinned threads, from 1 to 32, or with 0 one for each usable core.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_runtime_new(spes: usize, runtime: *mut *mut Runtime) -> Status {
    let builder = cellrt::Runtime::builder;
    let build = || if spes == 0 { builder() } else { builder().spes(spes) }.build();
    // SAFETY: the crate's contract.
    unsafe { hand_out(runtime, || Ok(Runtime(build()?))) }
}

/// Gives up a runtime, or null. Its threads end once its plans are freed too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_runtime_free(runtime: *mut Runtime) {
    // SAFETY: the crate's contract.
    unsafe { free(runtime) }
}

/// Plans transforms of row-major arrays of `samples`, one of the types above, whose `rank` axes have the
/// lengths in `shape`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_fft_new(
    samples: c_int,
    rank: usize,
    shape: *const usize,
    options: *const Options,
    plan: *mut *mut Plan,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { hand_out(plan, || Plan::new(samples, &request(samples, rank, shape, options)?, None)) }
}

/// Plans `inverse(forward(x) * gains)` for such arrays. `gains` are `bins` complex numbers in the samples'
/// precision, one for each bin of the spectrum. They are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_filter_new(
    samples: c_int,
    rank: usize,
    shape: *const usize,
    gains: *const c_void,
    bins: usize,
    options: *const Options,
    plan: *mut *mut Plan,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe {
        hand_out(plan, || {
            Plan::new(samples, &request(samples, rank, shape, options)?, Some((gains, bins)))
        })
    }
}

/// Makes a plan that shares the tables of `plan`, for another thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_plan_clone(plan: *const Plan, copy: *mut *mut Plan) -> Status {
    // SAFETY: the crate's contract.
    unsafe { hand_out(copy, || Ok((*one("the plan", plan)?).clone())) }
}

/// Frees a plan, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_plan_free(plan: *mut Plan) {
    // SAFETY: the crate's contract.
    unsafe { free(plan) }
}

unsafe fn request(
    samples: c_int,
    rank: usize,
    shape: *const usize,
    options: *const Options,
) -> Result<Request, Failure> {
    let list = |what, start, got| {
        if got > MAX_RANK {
            return Err(
                Error::Range { what: "the number of axes", min: 1, max: MAX_RANK, got }.into()
            );
        }
        // SAFETY: the crate's contract.
        Ok::<Vec<usize>, Failure>(unsafe { &*array(what, start, got)? }.to_vec())
    };
    let is_real = matches!(samples, CELLRT_REAL_F32 | CELLRT_REAL_F64);
    let shape = list("the shape", shape, rank)?;
    let mut request = Request { shape, axes: None, is_real, norm: Norm::default(), runtime: None };
    if !options.is_null() {
        // SAFETY: the crate's contract.
        let Options { runtime, axes, axis_count, norm } =
            *unsafe { &*one("the options", options)? };
        request.norm = match norm {
            CELLRT_NORM_BACKWARD => Norm::Backward,
            CELLRT_NORM_ORTHO => Norm::Ortho,
            CELLRT_NORM_FORWARD => Norm::Forward,
            CELLRT_NORM_NONE => Norm::None,
            _ => return Err(Failure::argument("the norm", "is none of CELLRT_NORM_*")),
        };
        if !axes.is_null() || axis_count > 0 {
            request.axes = Some(list("the list of axes", axes, axis_count)?);
        }
        if !runtime.is_null() {
            // SAFETY: the crate's contract.
            request.runtime = Some(unsafe { &*one("the runtime", runtime)? }.0.clone());
        }
    }
    Ok(request)
}

type Gains = Option<(*const c_void, usize)>;

impl Plan {
    unsafe fn new(samples: c_int, request: &Request, gains: Gains) -> Result<Self, Failure> {
        let mut plan = Self { single: None, double: None, reals: [0; 2] };
        // SAFETY: the crate's contract.
        plan.reals = unsafe {
            match samples {
                CELLRT_REAL_F32 | CELLRT_COMPLEX_F32 => fill(&mut plan.single, request, gains),
                CELLRT_REAL_F64 | CELLRT_COMPLEX_F64 => fill(&mut plan.double, request, gains),
                _ => Err(Failure::argument(
                    "the type of the samples",
                    "is none of CELLRT_REAL_* and CELLRT_COMPLEX_*",
                )),
            }
        }?;
        Ok(plan)
    }
}

/// Plans in one precision, and returns the reals of its arrays.
unsafe fn fill<T: Float>(
    place: &mut Option<cellrt_shared::Plan<T>>,
    request: &Request,
    gains: Gains,
) -> Result<[usize; 2], Failure> {
    let plan = match gains {
        None => request.transform(),
        Some((gains, bins)) => {
            // SAFETY: the crate's contract.
            let gains =
                unsafe { &*array("the array of gains", gains.cast(), bins.saturating_mul(2))? };
            request.filter(Response::Gains(gains))
        }
    };
    Ok(place.insert(plan?).arrays().map(|(shape, width)| width * shape.iter().product::<usize>()))
}
