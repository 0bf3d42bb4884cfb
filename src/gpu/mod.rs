//! Batched `f32` transforms and filters on a GPU, through [`wgpu`].
//!
//! A call takes slices, which it sends and fetches, or [`Buffer`]s, which stay on the device.
//!
//! ```
//! use cellrt::{Complex, gpu};
//!
//! let device = gpu::Gpu::new()?;
//! let mut rows = vec![Complex::new(1.0, 0.0); 100 * 1024];
//! gpu::Fft::new(&device, 1024)?.forward_in_place(&mut rows)?;
//! assert_eq!(rows[1024].re, 1024.0);
//! # Ok::<(), cellrt::Error>(())
//! ```

mod adapter;
mod buffer;
mod commands;
mod device;
mod fault;
mod fft;
mod filter;
mod pipeline;
mod plan;
mod shaders;

pub use buffer::{Buffer, Input, Output};
pub use device::Gpu;
pub use fault::Fault;
pub use fft::Fft;
pub use filter::Filter;
pub use shaders::{MAX_SIDE, Schedule};
pub use wgpu;

type Point = num_complex::Complex<f32>;

fn bytes(points: usize) -> u64 {
    points as u64 * size_of::<Point>() as u64
}
