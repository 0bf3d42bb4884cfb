//! The one error type.

use std::fmt;

use crate::{MAX_LEN, Simd, SlotState};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, with what was expected and what came.
///
/// ```
/// use cellrt::{Error, Fft};
///
/// let error = Fft::<f32>::new([1000, 1008])?.steps(3).unwrap_err();
/// assert_eq!(error, Error::PrimeFactor { len: 1000, below: 990, above: Some(1001) });
/// assert!(error.to_string().contains("990 and 1001"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text names its fields")]
pub enum Error {
    /// No plan has length `len`: it is 0, or above [`MAX_LEN`](crate::MAX_LEN).
    Length { len: usize },
    /// No plan has this `shape`: it has no points, or more than [`MAX_LEN`](crate::MAX_LEN).
    Shape { shape: Vec<usize> },
    /// An array of `rank` axes has no `axis`, or that is named twice.
    Axis { axis: usize, rank: usize },
    /// The PFA paper's schedule has no length `len`. The nearest are `below` and `above`, if any.
    PrimeFactor { len: usize, below: usize, above: Option<usize> },
    /// The vector format has no width `got`.
    Width { got: usize },
    /// The settings of a plan, or a call of it, do not go together, and `what` says why.
    Unsupported { what: &'static str },
    /// The system refused `bytes` of memory.
    Memory { bytes: usize },
    /// A buffer of `got` points is not a whole number of transforms of length `len`.
    Batch { len: usize, got: usize },
    /// `what` has `got` elements, and must have `expected`.
    Size { what: &'static str, expected: usize, got: usize },
    /// A matrix of `shape` takes `expected` elements in its layout, and its slice has `got`.
    Matrix { shape: [usize; 2], expected: usize, got: usize },
    /// With these `strides`, two elements of a matrix of `shape` would be written to one place.
    Overlap { shape: [usize; 2], strides: [isize; 2] },
    /// A matrix of shape `a` cannot be multiplied by one of shape `b`.
    Factors { a: [usize; 2], b: [usize; 2] },
    /// Two matrices with these `names` must have the same shape, and have these `shapes`.
    Shapes { names: [&'static str; 2], shapes: [[usize; 2]; 2] },
    /// `what` is `got`, and must be from `min` to `max`.
    Range { what: &'static str, min: usize, max: usize, got: usize },
    /// The thesis's schedule has no form with `got` partitions.
    Partitions { got: usize },
    /// `got` GB/s is no bandwidth.
    Bandwidth { got: f64 },
    /// The direct bus, which has no transfers to slow, was throttled or reordered.
    ThrottleWithoutDma,
    /// `CELLRT_SIMD` or the caller asked for `requested`, which this CPU does not have.
    Simd { requested: String },
    /// The local store of SPE `spe` has no `needed` bytes in one piece, and `free` in all.
    LocalStore { spe: usize, needed: usize, free: usize },
    /// A slot in SPE `owner` was `found` where it had to be `expected`: an early read or write.
    Slot { owner: usize, expected: SlotState, found: SlotState },
    /// SPE `spe` tried to reach into the local store of SPE `owner` without a transfer.
    NotOwner { spe: usize, owner: usize },
    /// A slot was used in a job that did not declare it.
    ForeignSlot,
    /// An SPE was given a buffer that another allocated.
    ForeignBuffer,
    /// SPE `spe` arrived at the barrier twice in a row, or waited without arriving.
    BarrierOrder { spe: usize },
    /// A wait of SPE `spe`, or of the caller for it, `on` the barrier, a signal or a mailbox could
    /// never end, because those who could end it have finished.
    Deserted { spe: usize, on: &'static str },
    /// Another part of the job failed. Pass this on with `?`: the caller gets that first failure.
    Aborted,
    /// A job has no arguments, or more than the runtime's `spes` SPEs.
    Arguments { spes: usize },
    /// A job was started from inside a job of the same runtime.
    Reentered,
    /// The runtime's threads belong to the process that this one was forked from.
    Forked,
    /// A model has no cycles for the stages named `stage`.
    Unpriced { stage: &'static str },
    /// Core `id` was chosen twice.
    CoreTwice { id: usize },
    /// The system refused a thread, or its hook failed, for the given `reason`.
    Spawn { reason: String },
    /// A GPU is missing, lost or full, or has refused a shader.
    #[cfg(feature = "gpu")]
    Gpu(crate::gpu::Fault),
}

impl Error {
    /// Checks that `what` has the `expected` number of elements.
    #[inline]
    pub(crate) fn check_size(what: &'static str, expected: usize, got: usize) -> Result<()> {
        if got == expected { Ok(()) } else { Err(Self::Size { what, expected, got }) }
    }

    /// The arrays of `len` elements in a buffer of `got`, which must be a whole number.
    #[inline]
    pub(crate) fn check_batch(len: usize, got: usize) -> Result<usize> {
        let count = if got == len { 1 } else { got / len };
        if count * len == got { Ok(count) } else { Err(Self::Batch { len, got }) }
    }

    /// Checks that two matrices, each after its name, have the same shape.
    #[inline]
    pub(crate) fn check_shapes(
        first: &'static str,
        a: [usize; 2],
        second: &'static str,
        b: [usize; 2],
    ) -> Result<()> {
        if a == b { Ok(()) } else { Err(Self::Shapes { names: [first, second], shapes: [a, b] }) }
    }

    pub(crate) fn check_width(got: usize) -> Result<()> {
        if [4, 8, 16, 32].contains(&got) { Ok(()) } else { Err(Self::Width { got }) }
    }

    /// Checks that `what` is from `min` to `max`.
    #[inline]
    pub(crate) fn check_range(
        what: &'static str,
        min: usize,
        max: usize,
        got: usize,
    ) -> Result<()> {
        if (min..=max).contains(&got) { Ok(()) } else { Err(Self::Range { what, min, max, got }) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length { len } => write!(f, "a length must be from 1 to {MAX_LEN}, not {len}"),
            Self::Shape { shape } => {
                write!(f, "a shape must have from 1 to {MAX_LEN} points, which {shape:?} has not")
            }
            Self::Axis { axis, rank } if axis < rank => write!(f, "axis {axis} is named twice"),
            Self::Axis { axis, rank } => write!(f, "an array of {rank} axes has no axis {axis}"),
            Self::PrimeFactor { len, below, above } => {
                write!(
                    f,
                    "steps need lengths that divide 720720 and fit in a local store, not {len}"
                )?;
                match above {
                    Some(above) => write!(f, " (the nearest are {below} and {above})"),
                    None => write!(f, " (the longest with these settings is {below})"),
                }
            }
            Self::Width { got } => write!(f, "the vector format is 4, 8, 16 or 32 wide, not {got}"),
            Self::Unsupported { what } => f.write_str(what),
            Self::Memory { bytes } => write!(f, "there is no memory for {bytes} bytes"),
            Self::Batch { len, got } => {
                write!(f, "{got} points are not a whole number of transforms of length {len}")
            }
            Self::Size { what, expected, got } => {
                write!(f, "{what} must have {expected} elements, but has {got}")
            }
            Self::Matrix { shape: [rows, columns], expected, got } => write!(
                f,
                "this layout of a {rows}×{columns} matrix takes {expected} elements, but the slice has {got}"
            ),
            Self::Overlap { shape: [rows, columns], strides } => {
                write!(f, "with strides {strides:?}, elements of a {rows}×{columns} matrix overlap")
            }
            Self::Factors { a: [m, k], b: [rows, n] } => {
                write!(
                    f,
                    "A is {m}×{k} and B is {rows}×{n}, but B must have a row for each column of A"
                )
            }
            Self::Shapes { names: [first, second], shapes: [[m, n], [rows, columns]] } => {
                write!(f, "{first} is {m}×{n}, but {second} is {rows}×{columns}")
            }
            Self::Range { what, min, max, got } if min == max => {
                write!(f, "{what} must be {min}, not {got}")
            }
            Self::Range { what, min, max, got } => {
                write!(f, "{what} must be from {min} to {max}, not {got}")
            }
            Self::Partitions { got } => write!(f, "partitions must be 4, 8 or 16, not {got}"),
            Self::Bandwidth { got } => {
                let min = crate::Throttle::MIN;
                write!(f, "a bandwidth must be at least {min} GB/s, not {got}")
            }
            Self::ThrottleWithoutDma => write!(f, "only the DMA bus can be throttled or reordered"),
            Self::Simd { requested } => {
                let names: Vec<_> = Simd::available().map(Simd::name).collect();
                let names = names.join(", ");
                write!(
                    f,
                    "no SIMD back end {requested:?} here; on this CPU CELLRT_SIMD takes {names}"
                )
            }
            Self::LocalStore { spe, needed, free } => write!(
                f,
                "the local store of SPE {spe} has no room for {needed} bytes in one piece ({free} are free)"
            ),
            Self::Slot { owner, expected, found } => {
                let (access, hint) = match expected {
                    SlotState::Full => {
                        ("read", "wait for a signal that is ordered behind its data")
                    }
                    _ => ("write", "its last contents must be taken and dropped first"),
                };
                write!(
                    f,
                    "early {access}: a slot in SPE {owner} is {found}, not {expected}; {hint}"
                )
            }
            Self::NotOwner { spe, owner } => {
                write!(f, "SPE {spe} needs a transfer to reach a slot in SPE {owner}")
            }
            Self::ForeignSlot => write!(f, "the slot was declared by another job"),
            Self::ForeignBuffer => write!(f, "the buffer belongs to another SPE"),
            Self::BarrierOrder { spe } => {
                write!(f, "SPE {spe} must arrive at the barrier and wait for it in turn")
            }
            Self::Deserted { spe, on } => {
                write!(f, "a wait on the {on} of SPE {spe} cannot end: the other side has finished")
            }
            Self::Aborted => write!(f, "the job was stopped because another part of it failed"),
            Self::Arguments { spes } => {
                write!(f, "a job takes from 1 to {spes} arguments here, one per SPE")
            }
            Self::Reentered => write!(f, "a job cannot start another on the runtime that runs it"),
            Self::Forked => {
                write!(f, "a runtime's SPEs do not survive a fork; build a new runtime")
            }
            Self::Unpriced { stage } => {
                write!(
                    f,
                    "the model has no cost for the stage {stage:?}; give it one with Model::stage"
                )
            }
            Self::CoreTwice { id } => write!(f, "core {id} is named twice"),
            Self::Spawn { reason } => write!(f, "cannot start a thread: {reason}"),
            #[cfg(feature = "gpu")]
            Self::Gpu(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
