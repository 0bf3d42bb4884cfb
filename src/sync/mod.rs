//! What threads wait with. The protocols take their atomics and locks from here, so that loom can
//! stand in for them.

mod doorbell;
mod latch;
mod spin;

#[cfg(loom)]
pub use loom::sync::atomic;
#[cfg(not(loom))]
pub use std::sync::atomic;

pub use doorbell::Doorbell;
use latch::Latch;
pub use spin::Spin;
