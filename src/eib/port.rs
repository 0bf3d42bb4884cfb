//! All that the bus knows of one SPE.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};
use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::reorder::Delays;
use super::throttle::Link;
use super::{Arena, Bus, Command, Register, Route, Settings, Tag, Tags};
use crate::Result;
use crate::sync::Doorbell;
use crate::trace::Log;

/// The size of each SPE's local store: 256 KiB.
pub const LOCAL_STORE_BYTES: usize = 256 << 10;

/// The commands that an SPE can have outstanding.
pub const QUEUE_DEPTH: usize = 16;

/// The bytes that transfers have copied. Tiles on the direct bus copy nothing.
///
/// ```
/// use cellrt::{Runtime, Tag};
///
/// let (runtime, source) = (Runtime::new()?, [0u8; 100]);
/// runtime.run([()], |spe, ()| spe.get(Tag::new(0), spe.alloc(100)?, &source[..]).map(drop))?;
/// assert_eq!(runtime.traffic().from_memory, 100);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// From main memory into local stores.
    pub from_memory: u64,
    /// From local stores into main memory.
    pub to_memory: u64,
    /// From local stores into local stores.
    pub between_spes: u64,
}

/// A command on its way.
pub struct Queued {
    pub command: Command,
    /// The time before which a reordering bus does not start it.
    pub held: Option<Instant>,
    /// The throttle's deadline.
    pub due: Option<Instant>,
    pub started: bool,
}

/// What only the thread that serves a port touches.
#[derive(Default)]
pub struct Server {
    /// The commands that have left the channel and are not complete, in order of issue.
    pub pending: Vec<Queued>,
    pub log: Log,
}

/// The numbers of commands that are not complete.
#[derive(Default)]
struct Outstanding {
    by_tag: [AtomicU8; Tag::COUNT],
    total: AtomicU8,
}

pub struct Port {
    pub store: Arena,
    pub bell: CachePadded<Doorbell>,
    pub signals: CachePadded<[Register; 2]>,
    pub server: CachePadded<Mutex<Server>>,
    pub(super) queue: (Sender<Queued>, Receiver<Queued>),
    outstanding: CachePadded<Outstanding>,
    pub(super) inbound: Link,
    pub(super) outbound: Link,
    pub(super) delays: Option<Delays>,
    /// The fields of [`Traffic`]. Only the port's own SPE writes them.
    traffic: [AtomicU64; 3],
}

impl Port {
    pub(super) fn new(id: usize, store_bytes: usize, settings: &Settings) -> Result<Self> {
        let depth = if settings.bus == Bus::Dma { QUEUE_DEPTH } else { 0 };
        let server = Server { pending: Vec::with_capacity(depth), log: Log::default() };
        Ok(Self {
            store: Arena::of::<u8>(store_bytes)?,
            bell: Doorbell::in_job().into(),
            signals: settings.signal_modes.map(Register::new).into(),
            server: Mutex::new(server).into(),
            queue: crossbeam_channel::bounded(depth),
            outstanding: CachePadded::default(),
            inbound: Link::new(settings.throttle.port),
            outbound: Link::new(settings.throttle.port),
            delays: settings.reorder.map(|seed| Delays::new(seed, id)),
            traffic: Default::default(),
        })
    }

    /// Those of `tags` that have no command outstanding. The work of those commands is visible.
    #[inline]
    pub fn idle(&self, tags: Tags) -> Tags {
        let (mut idle, mut rest) = (0, tags.0);
        while rest != 0 {
            let id = rest.trailing_zeros();
            idle |= u32::from(self.outstanding.by_tag[id as usize].load(Acquire) == 0) << id;
            rest &= rest - 1;
        }
        Tags(idle)
    }

    /// The commands that are not complete.
    #[inline]
    pub fn outstanding(&self) -> usize {
        self.outstanding.total.load(Acquire).into()
    }

    /// Whether the queue can take another command.
    pub fn has_room(&self) -> bool {
        self.outstanding() < QUEUE_DEPTH
    }

    pub(super) fn enqueue(&self, queued: Queued) {
        self.outstanding.by_tag[usize::from(queued.command.tag.id)].fetch_add(1, Relaxed);
        self.outstanding.total.fetch_add(1, Relaxed);
        assert!(self.queue.0.try_send(queued).is_ok(), "the issuer waits for room");
    }

    pub(super) fn retire(&self, tag: Tag) {
        self.outstanding.by_tag[usize::from(tag.id)].fetch_sub(1, Release);
        self.outstanding.total.fetch_sub(1, Release);
    }

    pub(super) fn count(&self, route: Route, bytes: usize) {
        let counter = &self.traffic[if route.peer.is_some() { 2 } else { usize::from(!route.get) }];
        counter.store(counter.load(Relaxed) + bytes as u64, Relaxed);
    }

    pub(super) fn add_traffic(&self, sum: Traffic) -> Traffic {
        let [from_memory, to_memory, between_spes] =
            self.traffic.each_ref().map(|bytes| bytes.load(Relaxed));
        Traffic {
            from_memory: sum.from_memory + from_memory,
            to_memory: sum.to_memory + to_memory,
            between_spes: sum.between_spes + between_spes,
        }
    }
}
