//! Records of what each SPE did, emitted through `tracing`.
//!
//! Opening a span costs about as much as a small FFT, so a whole call is one span. Within it each
//! SPE appends to a buffer of its own, and the caller emits the records as events after the job.

mod chrome;
mod layer;
mod summary;
mod svg;
mod timeline;

use std::ops::DerefMut;
use std::time::Instant;

use tracing::{Level, Span};

pub use layer::TimelineLayer;
pub use summary::{Shares, Summary};
pub use timeline::{Interval, Kind, Timeline};

/// The records that one log keeps per job. Later ones are counted and dropped.
const CAPACITY: usize = 1 << 16;

/// What happened during an interval.
#[derive(Clone, Copy, Debug)]
pub enum What {
    /// An SPE's whole part in a job; whether SPEs outnumbered cores, and whether this one had to
    /// do its own DMA.
    Job { thread: std::thread::ThreadId, crowded: bool, self_served: bool },
    /// A named stretch of a program, and the size of its problem.
    Stage { name: &'static str, size: usize },
    /// A get or a put, from issue to completion. No peer means main memory.
    Transfer { get: bool, peer: Option<usize>, tag: u8, bytes: usize },
    /// A signal, from issue to delivery, and the tag that it was ordered behind.
    Signal { peer: usize, tag: Option<u8> },
    /// An arrival at the barrier.
    Arrive,
    /// A wait for the tags in a mask. An empty mask stands for room in the queue.
    Stall { tags: u32 },
    /// A wait for the barrier, a signal or a mailbox.
    Wait { on: &'static str },
}

#[derive(Clone, Copy)]
struct Record {
    what: What,
    start: Instant,
    end: Instant,
}

/// The records of one writer. It holds no memory until it is first used.
#[derive(Default)]
pub struct Log {
    records: Vec<Record>,
    dropped: u64,
}

impl Log {
    /// Allocates the buffer, so that no record has to. Without the memory, all count as dropped.
    pub fn prepare(&mut self) {
        let _ = self.records.try_reserve_exact(CAPACITY - self.records.len());
    }

    /// Records an interval that ends now.
    #[inline]
    pub fn push(&mut self, what: What, start: Instant) {
        // The last place is for the job's own record, which comes last and says how to read the others.
        if self.records.len() + usize::from(!matches!(what, What::Job { .. }))
            < self.records.capacity()
        {
            self.records.push(Record { what, start, end: Instant::now() });
        } else {
            self.dropped += 1;
        }
    }
}

/// A call that is being traced.
pub struct Call {
    span: Span,
    start: Instant,
}

impl Call {
    /// Whether a subscriber wants calls traced. If there is none, this is one atomic load.
    #[inline]
    pub fn is_wanted() -> bool {
        tracing::span_enabled!(target: "cellrt", Level::TRACE)
    }

    /// Opens the span of a call, if that is wanted.
    #[inline]
    pub fn begin(name: &'static str, size: usize) -> Option<Self> {
        Self::is_wanted().then(|| Self::open(name, size))
    }

    #[cold]
    fn open(name: &'static str, size: usize) -> Self {
        Self {
            span: tracing::trace_span!(target: "cellrt", "call", name, size),
            start: Instant::now(),
        }
    }

    /// Emits and clears logs, each after the number of its SPE. Records go out in the order in which they
    /// ended, so a subscriber with a limit keeps the start of every SPE.
    pub fn emit(&self, logs: impl Iterator<Item = (usize, impl DerefMut<Target = Log>)>) {
        let mut logs: Vec<_> = logs.collect();
        let mut rests: Vec<_> = logs.iter().map(|(spe, log)| (*spe, &log.records[..])).collect();
        while let Some((spe, rest)) = rests
            .iter_mut()
            .filter(|(_, rest)| !rest.is_empty())
            .min_by_key(|(_, rest)| rest[0].end)
        {
            self.emit_record(*spe, rest[0]);
            *rest = &rest[1..];
        }
        for (spe, log) in &mut logs {
            log.records.clear();
            let (spe, count) = (*spe, std::mem::take(&mut log.dropped));
            if count > 0 {
                tracing::trace!(target: "cellrt", parent: &self.span, kind = "dropped", spe, count);
            }
        }
    }

    fn emit_record(&self, spe: usize, Record { what, start, end }: Record) {
        let [start_ns, end_ns] = [start, end].map(|time| (time - self.start).as_nanos() as u64);
        macro_rules! event {
                ($kind:expr $(, $($fields:tt)+)?) => {
                    tracing::trace!(target: "cellrt", parent: &self.span,
                        kind = $kind, spe, start_ns, end_ns $(, $($fields)+)?)
                };
            }
        match what {
            What::Job { thread, crowded, self_served } => {
                event!("job", ?thread, crowded, self_served)
            }
            What::Stage { name, size } => event!("stage", name, size),
            What::Transfer { get, peer, tag, bytes } => {
                event!(if get { "get" } else { "put" }, peer, tag, bytes);
            }
            What::Signal { peer, tag } => event!("signal", peer, tag),
            What::Arrive => event!("arrive"),
            What::Stall { tags } => event!("stall", tags),
            What::Wait { on } => event!("wait", on),
        }
    }
}
