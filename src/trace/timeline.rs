//! Recorded intervals, and how they are laid out on tracks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use tracing_subscriber::layer::SubscriberExt;

use super::TimelineLayer;

/// What an [`Interval`] was spent on.
///
/// ```
/// use cellrt::{Kind, Runtime, Timeline};
///
/// let runtime = Runtime::new()?;
/// let (_, timeline) = Timeline::record(|| runtime.run([()], |spe, ()| spe.arrive()));
/// assert!(timeline.intervals.iter().any(|interval| interval.kind == Kind::Arrive));
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// An SPE's whole part in a call.
    Job,
    /// A named stage of a program.
    Stage,
    /// A get or a put, from issue to completion.
    Transfer,
    /// A signal, from issue to delivery.
    Signal,
    /// Sending a barrier's signals.
    Arrive,
    /// Waiting for transfers.
    Stall,
    /// Waiting for the barrier, a signal or a mailbox.
    Wait,
}

/// One stretch of one SPE's time.
///
/// ```
/// use cellrt::{Kind, Runtime, Tag, Timeline};
///
/// let (runtime, source) = (Runtime::new()?, [0u8; 64]);
/// let get = || runtime.run([()], |spe, ()| spe.get(Tag::new(3), spe.alloc(64)?, &source[..]).map(drop));
/// let (_, timeline) = Timeline::record(get);
/// let transfer = timeline.intervals.iter().find(|interval| interval.kind == Kind::Transfer).unwrap();
/// assert_eq!((&*transfer.name, &*transfer.details), ("get", &[("tag", 3), ("bytes", 64)][..]));
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The SPE's number.
    pub spe: usize,
    /// What the time was spent on.
    pub kind: Kind,
    /// A stage's name, or words such as `get` and `barrier wait`.
    pub name: String,
    /// Nanoseconds from the start of the timeline.
    pub ns: Range<u64>,
    /// Those of `size`, `peer`, `tag`, `tags` and `bytes` that apply.
    pub details: Vec<(&'static str, u64)>,
}

/// What SPEs did, to summarise, draw or open in Perfetto.
///
/// ```
/// use cellrt::{Bus, Complex, Fft, Runtime, Timeline};
///
/// let mut fft = Fft::<f32>::new(1024)?.on(&Runtime::builder().bus(Bus::Dma).build()?);
/// let mut rows = vec![Complex::ONE; 8 * 1024];
/// let (result, timeline) = Timeline::record(|| fft.forward_in_place(&mut rows));
/// result?;
/// println!("{}", timeline.summary());
/// let mut svg = Vec::new();
/// timeline.write_svg(&mut svg)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timeline {
    /// In no particular order.
    pub intervals: Vec<Interval>,
    /// The records that were lost to full buffers.
    pub dropped: u64,
    /// Whether SPEs outnumbered cores, so that intervals include time off the core.
    pub crowded: bool,
    /// Whether SPEs did their own DMA, for want of a core for the engine.
    pub self_served: bool,
    /// Further notes for the summary and the files, such as that the times are modelled.
    pub remarks: Vec<String>,
}

/// A row of a picture, whose intervals are disjoint or nest, outer ones first.
pub(super) struct Track<'a> {
    pub name: String,
    pub intervals: Vec<&'a Interval>,
    /// Whether it shows a queue, and not the SPE itself.
    pub queue: bool,
    /// The ends of the intervals that are open at the last start.
    open: Vec<u64>,
}

impl Timeline {
    /// Records the calls that `calls` makes on this thread, in place of any other subscriber. To
    /// keep your own, add a [`TimelineLayer`] to it.
    pub fn record<R>(calls: impl FnOnce() -> R) -> (R, Self) {
        // While only one subscriber exists, `tracing` settles whether a callsite is wanted by asking
        // the first thread to reach it, which may be one that is not being recorded.
        let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
        let layer = TimelineLayer::new();
        let subscriber = tracing_subscriber::registry().with(layer.clone());
        (tracing::subscriber::with_default(subscriber, calls), layer.take())
    }

    /// The end of the last interval.
    pub(super) fn end(&self) -> u64 {
        self.intervals.iter().map(|interval| interval.ns.end).max().unwrap_or(0)
    }

    /// For each SPE, its own track and then as many as it had commands in flight at once. Beyond `queues` of those,
    /// commands overlap on the last.
    pub(super) fn tracks(
        &self,
        queues: usize,
        shown: impl Fn(&Interval) -> bool,
    ) -> Vec<Track<'_>> {
        let mut sorted: Vec<_> = self.intervals.iter().filter(|interval| shown(interval)).collect();
        sorted.sort_by_key(|interval| (interval.ns.start, Reverse(interval.ns.end)));
        let mut groups = BTreeMap::<_, Vec<Track>>::new();
        for interval in sorted {
            let (Range { start, end }, spe) = (interval.ns.clone(), interval.spe);
            let queue = matches!(interval.kind, Kind::Transfer | Kind::Signal);
            let tracks = groups.entry((spe, queue)).or_default();
            let free = tracks.iter_mut().position(|track| {
                track.open.retain(|&open| open > start);
                track.open.last().is_none_or(|&outer| !queue && end <= outer)
            });
            let free = free.or((queue && tracks.len() == queues).then(|| queues - 1));
            let index = free.unwrap_or(tracks.len());
            if free.is_none() {
                let name = match (queue, index + 1) {
                    (false, 1) => format!("SPE {spe}"),
                    (false, number) => format!("SPE {spe} ({number})"),
                    (true, number) => format!("SPE {spe} DMA {number}"),
                };
                tracks.push(Track { name, intervals: Vec::new(), queue, open: Vec::new() });
            }
            tracks[index].intervals.push(interval);
            tracks[index].open.push(end);
        }
        groups.into_values().flatten().collect()
    }
}
