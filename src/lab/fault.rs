//! What went wrong in an episode.

use std::fmt;

use super::episode::Episode;
use crate::Error;

/// A barrier's failure, and where it happened. Episodes and rounds count from 0.
///
/// ```
/// use cellrt::{Variant, lab::Lab};
///
/// let fault = Lab::new().seed(7).test_transfers(Variant::Signal, false)?.unwrap();
/// assert!(fault.to_string().contains("early read") && fault.seed == 7);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// The lab's seed.
    pub seed: u64,
    /// The episode.
    pub episode: u64,
    /// What happened.
    pub kind: FaultKind,
}

/// The kinds of [`Fault`]. [`Lab`](super::Lab) has an example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text names its fields")]
pub enum FaultKind {
    /// SPE `spe` passed `round` before SPE `peer` had arrived.
    LeftEarly { round: usize, spe: usize, peer: usize },
    /// SPE `spe` passed `round` and did not see what SPE `peer` wrote before it arrived.
    StaleData { round: usize, spe: usize, peer: usize },
    /// Nothing moved for the watchdog's time, in an episode of `rounds`. Each SPE was in one of `positions`.
    Hang { rounds: usize, positions: Vec<Position> },
    /// The barrier panicked on SPE `spe`, with this `message`.
    Panic { spe: usize, message: String },
    /// A transfer between SPEs failed with this `error`.
    Transfer { error: Error },
}

/// Where an SPE was during a [hang](FaultKind::Hang).
///
/// ```
/// let lost = cellrt::lab::Position::Waiting { round: 3, peers: vec![] };
/// assert!(lost.to_string().contains("all have arrived"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's text names its fields")]
pub enum Position {
    /// It had arrived in `round` and not passed. `peers` had not arrived.
    Waiting { round: usize, peers: Vec<usize> },
    /// Its call to arrive in `round` had not returned.
    Arriving { round: usize },
    /// It had yet to arrive in `round`.
    Coming { round: usize },
    /// It had passed every round.
    Finished,
}

impl Fault {
    /// A panic, or else the first round that an SPE should not have passed.
    pub(super) fn find(episode: &Episode, seed: u64) -> Option<Self> {
        let parts = || episode.parts.iter().enumerate();
        let panic = parts().find_map(|(spe, part)| {
            Some(FaultKind::Panic { spe, message: part.panic.get()?.clone() })
        });
        let missed = parts().filter_map(|(spe, part)| Some((*part.missed.get()?, spe))).min();
        // Only missed data proves a fault. The clocks then say whether an SPE was plainly early.
        let early = |round| {
            let passes = parts().filter_map(|(spe, part)| Some((part.passed.get(round)?, spe)));
            let (passed, spe) = passes.min()?;
            let (peer, _) =
                parts().find(|(_, it)| it.arriving.get(round).is_none_or(|at| at > passed))?;
            Some(FaultKind::LeftEarly { round, spe, peer })
        };
        let missed = missed.map(|((round, peer), spe)| {
            (0..episode.script.rounds).find_map(early).unwrap_or(FaultKind::StaleData {
                round,
                spe,
                peer,
            })
        });
        panic.or(missed).map(|kind| Self { seed, episode: episode.number, kind })
    }

    /// Who waits for whom.
    pub(super) fn hang(episode: &Episode, seed: u64) -> Self {
        let (parts, rounds) = (&episode.parts, episode.script.rounds);
        let positions = parts.iter().map(|part| match part.passed.count() {
            round if round == rounds => Position::Finished,
            round if part.arriving.get(round).is_none() => Position::Coming { round },
            round if part.arrived.get(round).is_none() => Position::Arriving { round },
            round => {
                let absent = |&peer: &usize| parts[peer].arrived.get(round).is_none();
                Position::Waiting { round, peers: (0..parts.len()).filter(absent).collect() }
            }
        });
        let kind = FaultKind::Hang { rounds, positions: positions.collect() };
        Self { seed, episode: episode.number, kind }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "with seed {}, in episode {}, ", self.seed, self.episode)?;
        match &self.kind {
            FaultKind::LeftEarly { round, spe, peer } => {
                write!(f, "SPE {spe} left round {round} early, before SPE {peer} had arrived")
            }
            FaultKind::StaleData { round, spe, peer } => write!(
                f,
                "SPE {spe} left round {round} without seeing what SPE {peer} wrote before arriving"
            ),
            FaultKind::Hang { rounds, positions } => {
                write!(f, "the barrier hung (rounds 0 to {}):", rounds - 1)?;
                (0..).zip(positions).try_for_each(|(spe, at)| write!(f, "\n  SPE {spe} {at}"))
            }
            FaultKind::Panic { spe, message } => write!(f, "SPE {spe} panicked: {message}"),
            FaultKind::Transfer { error } => write!(f, "on a reordering bus: {error}"),
        }
    }
}

impl std::error::Error for Fault {}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting { round, peers } if peers.is_empty() => {
                write!(f, "waits in round {round} although all have arrived: a message is lost")
            }
            Self::Waiting { round, peers } => {
                let peers: Vec<_> = peers.iter().map(usize::to_string).collect();
                write!(f, "waits in round {round} for SPE {}", peers.join(", "))
            }
            Self::Arriving { round } => write!(f, "is stuck while arriving in round {round}"),
            Self::Coming { round } => write!(f, "has yet to arrive in round {round}"),
            Self::Finished => write!(f, "has finished"),
        }
    }
}
