//! The runtime: SPE threads, their local stores, and the safe API that programs use.

mod barrier;
mod buffer;
mod builder;
mod context;
mod cores;
mod desk;
mod handover;
mod job;
mod machine;
mod mailbox;
mod meeting;
mod process;
mod runtime;
mod script;
mod signals;
mod slot;
mod store;
#[cfg(feature = "model")]
mod taping;
mod team;
mod threads;
mod tile;
mod transfer;

pub use barrier::{Barrier, Variant};
pub use buffer::Buffer;
pub use builder::{Builder, MAX_SPES};
pub use context::{Spe, Stage};
pub use job::Job;
pub use machine::Solo;
pub use mailbox::Ppe;
pub use runtime::Runtime;
pub use slot::{Slot, SlotState};
pub use team::Team;
pub use tile::{Tile, TileMut};
pub use transfer::Transfer;
#[cfg(feature = "model")]
pub use {
    barrier::tree,
    mailbox::DEPTHS,
    script::{Event, Inbox, Scene},
    taping::Taped,
};

#[cfg(all(test, loom))]
mod models;
