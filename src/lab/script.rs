//! What each SPE does around the barrier. It all follows from the seed.

use std::hint::black_box;

use fastrand::Rng;

/// The most rounds in an episode.
pub const MAX_ROUNDS: usize = 64;

/// The kind of an episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Round follows round at once.
    Tight,
    /// Each SPE works for a time of its own before it arrives.
    Uneven,
    /// Now and then one SPE is very late.
    Straggler,
    /// As `Uneven`, with more work between arriving and waiting, and sometimes a poll within that.
    Split,
    /// The `Split` episode before it once more, with that work after the wait.
    Fused,
    /// As `Split`, with all SPEs on one core.
    Crowded,
}

#[derive(Clone, Copy)]
pub struct Script {
    pub pattern: Pattern,
    pub rounds: usize,
    seed: u64,
}

/// One SPE's part in one round. Work is counted in the steps of [`work`].
#[derive(Default)]
pub struct Cue {
    pub before: u32,
    pub between: u32,
    pub polls: bool,
    pub after: u32,
}

impl Script {
    /// Episodes of `rounds` rounds in all.
    pub fn all(seed: u64, mut rounds: u64) -> impl Iterator<Item = Self> {
        use Pattern::*;
        let mut random = Rng::with_seed(seed);
        let cycles = std::iter::repeat_with(move || {
            let mut new = |pattern, longest| Self {
                pattern,
                rounds: random.usize(1..=longest),
                seed: random.u64(..),
            };
            let [tight, uneven, straggler, split] =
                [Tight, Uneven, Straggler, Split].map(|pattern| new(pattern, MAX_ROUNDS));
            // A barrier that never yields takes a time slice per SPE for each of these rounds.
            [tight, uneven, split, Self { pattern: Fused, ..split }, straggler, new(Crowded, 4)]
        });
        cycles.flatten().map_while(move |script| {
            let now = rounds.min(script.rounds as u64);
            rounds -= now;
            (now > 0).then_some(Self { rounds: now as usize, ..script })
        })
    }

    /// The part of SPE `id` of `count`, round by round.
    pub fn cues(self, id: usize, count: usize) -> impl Iterator<Item = Cue> {
        let mut common = Rng::with_seed(self.seed);
        let mut own = Rng::with_seed(self.seed.wrapping_add(1 + id as u64));
        (0..self.rounds).map(move |_| {
            let (before, more, polls) = (own.u32(..2000), own.u32(1000..2000), own.bool());
            let is_late = common.usize(..8 * count) == id;
            match self.pattern {
                Pattern::Tight => Cue::default(),
                Pattern::Straggler if is_late => Cue { before: 50 * more, ..Cue::default() },
                Pattern::Uneven | Pattern::Straggler => Cue { before, ..Cue::default() },
                Pattern::Split | Pattern::Crowded => Cue { before, between: more, polls, after: 0 },
                Pattern::Fused => Cue { before, after: more, ..Cue::default() },
            }
        })
    }
}

/// Computes for about a nanosecond per step. A count, unlike a time, stands still off the core.
#[inline(never)]
pub fn work(steps: u32) {
    black_box((0..steps).fold(black_box(3u64), |x, _| x.wrapping_mul(x) | 2));
}
