//! Where each SPE's time went.

use std::collections::BTreeMap;
use std::fmt;

use super::{Kind, Timeline};

/// One SPE's time, in nanoseconds. Time under several intervals counts once.
///
/// ```
/// let runtime = cellrt::Runtime::new()?;
/// let (_, timeline) = cellrt::Timeline::record(|| runtime.run([()], |spe, ()| Ok(drop(spe.stage("idle", 0)))));
/// let shares = timeline.summary().spes[0];
/// assert!(shares.compute <= shares.total && shares.stall == 0);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shares {
    /// The SPE's number.
    pub spe: usize,
    /// In jobs.
    pub total: u64,
    /// In stages, and neither stalled nor waiting.
    pub compute: u64,
    /// Waiting for transfers.
    pub stall: u64,
    /// Waiting for the barrier, signals or mail.
    pub wait: u64,
    /// With at least one of its own transfers in flight.
    pub transfer: u64,
    /// The part of `transfer` that was also `compute`.
    pub hidden: u64,
}

/// A timeline in numbers. It displays as a table, with notes on how to read it.
///
/// ```
/// let (_, timeline) = cellrt::Timeline::record(|| ());
/// assert!(timeline.summary().spes.is_empty());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// One for each SPE that recorded anything, in order.
    pub spes: Vec<Shares>,
    /// What limits the meaning of the numbers.
    pub notes: Vec<String>,
}

impl Timeline {
    /// Adds up each SPE's time.
    pub fn summary(&self) -> Summary {
        let mut edges = BTreeMap::<_, Vec<_>>::new();
        for interval in &self.intervals {
            let ends = [(interval.ns.start, 1), (interval.ns.end, -1)];
            edges
                .entry(interval.spe)
                .or_default()
                .extend(ends.map(|(ns, step)| (ns, interval.kind, step)));
        }
        Summary {
            spes: edges.into_iter().map(|(spe, edges)| sweep(spe, edges)).collect(),
            notes: self.notes(),
        }
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let notes = [
            self.crowded.then(|| {
                "SPEs outnumbered cores, so this shows time-slicing as well as overlap.".into()
            }),
            self.self_served.then(|| {
                "No core was spare for the DMA engine: SPEs copied while they waited.".into()
            }),
            (self.dropped > 0)
                .then(|| format!("{} records did not fit and were dropped.", self.dropped)),
        ];
        self.remarks.iter().cloned().chain(notes.into_iter().flatten()).collect()
    }
}

/// Walks through the times at which an interval of some kind opens (1) or closes (-1).
fn sweep(spe: usize, mut edges: Vec<(u64, Kind, i32)>) -> Shares {
    edges.sort_by_key(|edge| edge.0);
    let (mut shares, mut open, mut before) =
        (Shares { spe, ..Shares::default() }, [0; Kind::Wait as usize + 1], 0);
    for (now, kind, step) in edges {
        let within = |kind: Kind| open[kind as usize] > 0;
        let compute = within(Kind::Stage) && !within(Kind::Stall) && !within(Kind::Wait);
        let time = |counts: bool| if counts { now - before } else { 0 };
        // A job's own record is the last, and so the first to be dropped.
        shares.total += time(open.iter().any(|&count| count > 0));
        shares.compute += time(compute);
        shares.stall += time(within(Kind::Stall));
        shares.wait += time(within(Kind::Wait));
        shares.transfer += time(within(Kind::Transfer));
        shares.hidden += time(within(Kind::Transfer) && compute);
        open[kind as usize] += step;
        before = now;
    }
    shares
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SPE         µs  compute  DMA stall  barrier wait  other  transfers hidden")?;
        for &Shares { spe, total, compute, stall, wait, transfer, hidden } in &self.spes {
            let percent = |part: u64, whole: u64| match whole {
                0 => "-".into(),
                _ => format!("{:.0}%", 100.0 * part as f64 / whole as f64),
            };
            let other = total.saturating_sub(compute + stall + wait);
            let [compute, stall, wait, other] =
                [compute, stall, wait, other].map(|part| percent(part, total));
            let (micros, hidden) = (total as f64 / 1e3, percent(hidden, transfer));
            write!(
                f,
                "\n{spe:>3} {micros:>10.1} {compute:>8} {stall:>10} {wait:>13} {other:>6} {hidden:>17}"
            )?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}
