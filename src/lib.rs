//! The Cell BE's way of computing on ordinary x86 and ARM cores, and a fast FFT built on it.
//!
//! ```
//! use cellrt::{Complex, Fft, Runtime};
//!
//! let mut rows = vec![Complex::new(1.0f32, 0.0); 512 * 2048];
//! let runtime = Runtime::new()?;
//! Fft::new(2048)?.on(&runtime).forward_in_place(&mut rows)?;
//! assert_eq!(rows[2048].re, 2048.0);
//! # Ok::<(), cellrt::Error>(())
//! ```
//!
//! [`Fft`] and [`RealFft`] are the transforms, [`Filter`] and [`Convolver`] apply them, and [`Matmul`] is
//! the matrix product. A [`Runtime`] is a set of SPEs: pinned threads with local stores, joined
//! by a [`Bus`]. [`Spe`] is what your own programs see of one.

mod eib;
mod error;
#[cfg(feature = "gpu")]
pub mod gpu;
mod kernels;
pub mod lab;
#[cfg(feature = "model")]
pub mod model;
mod plan;
pub mod probe;
mod simd;
mod spe;
mod sync;
mod trace;

pub use bytemuck::Pod;
pub use num_complex::{self, Complex};

pub use eib::{
    Bus, LOCAL_STORE_BYTES, Region, RegionMut, Signal, SignalMode, Tag, Tags, Throttle, Traffic,
};
pub use error::{Error, Result};
pub use kernels::matmul::Effort;
pub use kernels::{Bins, Memory, next_fast_len};
pub use plan::{
    Convolver, Fft, Filter, Float, MAX_LEN, MAX_RANK, MatMut, MatRef, Matmul, Mode, Norm, RealFft,
    RealFilter, Sample, Shape, VectorImage, blocked_len, convolve, correlate,
};
pub use simd::Simd;
pub use spe::{
    Barrier, Buffer, Builder, Job, MAX_SPES, Ppe, Runtime, Slot, SlotState, Spe, Stage, Tile,
    TileMut, Transfer, Variant,
};
pub use sync::Spin;
pub use trace::{Interval, Kind, Shares, Summary, Timeline, TimelineLayer};

/// Runs the examples in the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/spe-programs.md")]
#[doc = include_str!("../docs/barriers.md")]
#[doc = include_str!("../docs/fft.md")]
#[doc = include_str!("../docs/filters.md")]
#[doc = include_str!("../docs/matmul.md")]
#[doc = include_str!("../docs/guarantees.md")]
struct Manual;

#[cfg(all(doctest, feature = "model"))]
#[doc = include_str!("../docs/model.md")]
struct ModelManual;

#[cfg(all(doctest, feature = "gpu"))]
#[doc = include_str!("../docs/gpu.md")]
struct GpuManual;

#[cfg(doctest)]
#[doc = include_str!("../tests/ownership.md")]
struct Ownership;
