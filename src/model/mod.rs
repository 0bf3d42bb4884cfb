//! What a program would have cost on the Cell. It needs the feature `model`.
//!
//! A [`Recorder`] runs the program for real, and a [`Model`] replays what it did on the Cell's clock. Our own
//! stages cost the cycles of their [`Kernel`]s on a simulated SPU. The same input gives the same times on every host.
//!
//! ```
//! use cellrt::model::{Model, Recorder};
//! use cellrt::{Complex, Fft};
//!
//! let recorder = Recorder::new(8)?;
//! let mut fft = Fft::<f32>::new(4096)?.on(recorder.runtime()).partitions(8)?;
//! fft.forward_in_place(&mut [Complex::ONE; 4096])?;
//! let (times, timeline) = Model::qs20().timeline(&recorder.take())?;
//! println!("{:.1} µs\n{}", times.total / 1e3, timeline.summary());
//! # Ok::<(), cellrt::Error>(())
//! ```

mod acts;
mod bus;
mod machine;
mod recording;
mod replay;
mod spu;

pub use machine::{Barrier, Model};
pub use recording::{Recorder, Recording};
pub use replay::Times;
pub use spu::{Kernel, Program, Tuning, tutorial};
