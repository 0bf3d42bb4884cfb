//! The caller and whichever SPEs turn up, sharing independent pieces of work where that pays.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Instant;

use crossbeam_utils::CachePadded;

use super::{Runtime, Solo, Spe};
use crate::Result;
use crate::trace::Call;

/// A program that works through the pieces that it is handed.
pub type Worker<'a> = &'a (dyn Fn(&Spe, Range<usize>) -> Result<()> + Sync);

/// The calling thread as one SPE, with a runtime's SPEs to help it.
pub struct Team {
    pub solo: Solo,
    runtime: Option<Runtime>,
    members: Box<[CachePadded<Member>]>,
    patience: Patience,
    /// When the last call that was worth sharing ran.
    last: Option<Range<Instant>>,
}

#[derive(Default)]
struct Member {
    /// How many pieces of the member's own range are claimed, by anyone.
    claimed: AtomicUsize,
    /// The nanoseconds per piece of its best run, or the maximum if it had none.
    pace: AtomicU64,
}

impl Team {
    /// A team whose own local store has `store_bytes`.
    pub fn new(store_bytes: usize, runtime: Option<Runtime>) -> Result<Self> {
        let members = (0..runtime.as_ref().map_or(1, Runtime::team_size))
            .map(|_| CachePadded::default())
            .collect();
        Ok(Self {
            solo: Solo::new(store_bytes)?,
            runtime,
            members,
            patience: Patience::default(),
            last: None,
        })
    }

    /// The most SPEs that work at once. Their numbers are below this.
    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// Runs one call, whose work `body` shares out. The calling thread works alone unless the call is
    /// `worthwhile`, and sharing has not lately lost.
    pub fn call(
        &mut self,
        worthwhile: bool,
        call: Option<&Call>,
        body: impl FnOnce(&mut Shift) -> Result<()>,
    ) -> Result<()> {
        if !worthwhile || self.size() == 1 {
            return body(&mut Shift { team: self, call, is_shared: false, gained: None });
        }
        let start = Instant::now();
        // A caller that had no time to touch the data since the last call loses nothing by it.
        let untouched =
            self.last.as_ref().is_some_and(|last| (start - last.end) * 20 < last.end - last.start);
        if untouched {
            self.patience = Patience::default();
        }
        let is_shared = self.patience.is_willing();
        let mut shift = Shift { team: self, call, is_shared, gained: None };
        body(&mut shift)?;
        if let Some(gained) = shift.gained {
            self.patience.note(gained);
        }
        self.last = Some(start..Instant::now());
        Ok(())
    }

    /// Returns whether a helper kept up with the caller.
    fn work_together(
        &mut self,
        count: usize,
        run: usize,
        call: Option<&Call>,
        worker: Worker<'_>,
    ) -> Result<bool> {
        let (members, runtime) =
            (&self.members, self.runtime.as_ref().expect("helpers have a runtime"));
        for member in members {
            member.claimed.store(0, Relaxed);
            member.pace.store(u64::MAX, Relaxed);
        }
        let own = runtime.share(&mut self.solo, call, &|spe| {
            claims(members, spe.id(), count, run).try_for_each(|pieces| {
                let (start, len) = (Instant::now(), pieces.len() as u64);
                worker(spe, pieces)?;
                members[spe.id()].pace.fetch_min(start.elapsed().as_nanos() as u64 / len, Relaxed);
                Ok(())
            })
        })?;
        let paces = members.iter().map(|member| member.pace.load(Relaxed));
        let helper = paces.enumerate().filter(|&(id, _)| id != own).map(|(_, pace)| pace).min();
        Ok(helper
            .is_some_and(|pace| pace as f64 <= LAGGING * members[own].pace.load(Relaxed) as f64))
    }
}

/// A team during one call.
pub struct Shift<'a> {
    team: &'a mut Team,
    call: Option<&'a Call>,
    is_shared: bool,
    /// Whether a helper kept up in the first shared work, which meets the data where the caller left it.
    gained: Option<bool>,
}

impl Shift<'_> {
    /// The most SPEs that work at once in this call.
    pub fn size(&self) -> usize {
        if self.is_shared { self.team.size() } else { 1 }
    }

    /// Has `worker` do each piece below `count` once, on some SPE. SPEs claim `run` at a time.
    pub fn share(&mut self, count: usize, run: usize, worker: Worker<'_>) -> Result<()> {
        if !self.is_shared || count <= run {
            return self.team.solo.run(0, self.call, &|spe| worker(spe, 0..count));
        }
        let gained = self.team.work_together(count, run, self.call, worker)?;
        self.gained.get_or_insert(gained);
        Ok(())
    }
}

/// The runs of member `id`. It starts on a range of its own and turns to the others' only when
/// that is done, so that from call to call the same memory meets the same cache.
fn claims(
    members: &[CachePadded<Member>],
    id: usize,
    count: usize,
    run: usize,
) -> impl Iterator<Item = Range<usize>> {
    (id..members.len()).chain(0..id).flat_map(move |owner| {
        let [start, end] = [owner, owner + 1].map(|i| i * count / members.len());
        let runs =
            std::iter::repeat_with(move || start + members[owner].claimed.fetch_add(run, Relaxed));
        runs.take_while(move |&first| first < end).map(move |first| first..end.min(first + run))
    })
}

/// If even the best helper takes this many times as long per piece as the caller, the data is
/// crossing between distant caches, and the caller will pay again to get it back; or the helpers'
/// cores are busy. Either way, sharing loses.
const LAGGING: f64 = 1.55;

/// Stops sharing for a while, and then for longer, when it keeps losing.
#[derive(Default)]
struct Patience {
    /// Shared calls in a row that lost.
    losses: u32,
    /// Calls to run alone.
    rest: u32,
}

impl Patience {
    fn is_willing(&mut self) -> bool {
        let willing = self.rest == 0;
        self.rest = self.rest.saturating_sub(1);
        willing
    }

    fn note(&mut self, gained: bool) {
        self.losses = if gained { 0 } else { self.losses.wrapping_add(1) };
        // The first call of a try moves the data to the helpers, and one more may be unlucky.
        if self.losses > 0 && self.losses.is_multiple_of(3) {
            self.rest = if self.losses == 3 { 32 } else { 128 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_piece_is_claimed_once_however_many_turn_up() {
        for (count, run, present) in [(0, 1, 3), (1, 4, 3), (100, 7, 1), (100, 7, 2), (64, 1, 3)] {
            let members: [CachePadded<Member>; 3] = Default::default();
            let mut each: Vec<_> =
                (0..present).map(|id| claims(&members, id, count, run).flatten()).collect();
            let mut pieces: Vec<_> =
                (0..count * present).filter_map(|turn| each[turn % present].next()).collect();
            pieces.sort_unstable();
            assert!(pieces.into_iter().eq(0..count));
        }
    }

    #[test]
    fn losing_is_tried_rarely_and_one_gain_restores_trust() {
        let mut patience = Patience::default();
        let mut shared = |calls, gained| {
            (0..calls)
                .filter(|_| patience.is_willing().then(|| patience.note(gained)).is_some())
                .count()
        };
        assert_eq!(shared(3 + 32 + 3 + 128 + 3 + 128, false), 9);
        assert_eq!(shared(10, true), 10);
        assert_eq!(shared(2, false) + shared(5, true), 7);
    }
}
