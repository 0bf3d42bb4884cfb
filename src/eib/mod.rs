//! The element interconnect bus: each SPE's port, and the engine that moves data between them.

mod arena;
mod command;
mod engine;
mod port;
mod prefetch;
mod region;
mod reorder;
mod signal;
mod tag;
mod throttle;

pub use arena::{Arena, LINE};
pub use command::{Command, Mark, Route, Work};
pub use engine::{Bus, Eib, Settings};
pub use port::{LOCAL_STORE_BYTES, Port, Traffic};
pub use prefetch::Prefetch;
pub use region::{Extent, Region, RegionMut};
pub use signal::{Register, Signal, SignalMode};
pub use tag::{Tag, Tags};
pub use throttle::Throttle;
#[cfg(feature = "model")]
pub use {port::QUEUE_DEPTH, tag::Fences};
