//! What can go wrong with a device.

use std::fmt;

use super::MAX_SIDE;
use crate::Error;

/// The cause of an [`Error::Gpu`].
///
/// ```
/// use cellrt::{Error, gpu::{Fault, Gpu}};
///
/// assert!(matches!(Gpu::named("abacus"), Err(Error::Gpu(Fault::NoAdapter { .. }))));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text names its fields")]
pub enum Fault {
    /// There is no adapter that will do, for the given `reason`.
    NoAdapter { reason: String },
    /// The device is gone, with its buffers and plans. The driver gave this `reason`.
    Lost { reason: String },
    /// The device refused `bytes` more of memory. It still works.
    Memory { bytes: u64 },
    /// A side has `len` points, which is no power of two up to [`MAX_SIDE`].
    Side { len: usize },
    /// One array has so many `points`, and a shader can reach at `most` so many.
    Binding { points: usize, most: usize },
    /// A buffer of one device was given to a plan of another.
    ForeignBuffer,
    /// wgpu or the driver refused a shader or a command, with this `message`.
    Refused { message: String },
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Gpu(fault)
    }
}

pub fn refused(cause: impl fmt::Display) -> Error {
    Fault::Refused { message: cause.to_string().trim().into() }.into()
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter { reason } => write!(f, "there is no GPU to use: {reason}"),
            Self::Lost { reason } => {
                write!(f, "the GPU was lost ({reason}); open it again, with new plans and buffers")
            }
            Self::Memory { bytes } => write!(f, "the GPU has no memory for {bytes} more bytes"),
            Self::Side { len } => {
                write!(f, "a side on a GPU must be a power of two up to {MAX_SIDE}, not {len}")
            }
            Self::Binding { points, most } => {
                write!(f, "an array on this GPU may have {most} points, not {points}")
            }
            Self::ForeignBuffer => write!(f, "the buffer belongs to another GPU than the plan"),
            Self::Refused { message } => write!(f, "the GPU refused the work: {message}"),
        }
    }
}
