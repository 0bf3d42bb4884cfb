//! A barrier in its real job: saying that a transfer has landed.

use super::episode::Episode;
use super::script::Script;
use super::watchdog::Stage;
use super::{Fault, FaultKind};
use crate::{Bus, Result, Runtime, Spe, Tag, Variant};

const ROUNDS: u64 = 256;
const PUT: Tag = Tag::new(0);

/// Plays episodes in which each SPE puts a word into its neighbour's local store.
pub fn play_all(stage: &Stage, variant: Variant, fenced: bool) -> Result<()> {
    let Stage { spes, seed, .. } = *stage;
    let runtime = Runtime::builder().spes(spes).bus(Bus::Dma).reorder(seed).barrier(variant);
    let mut job = runtime.build()?.job();
    // Rounds alternate between two parts, since a neighbour may be one round ahead.
    let inboxes = (0..spes).map(|id| job.slot::<usize>(id, 2, 1)).collect::<Result<Vec<_>>>()?;
    let play = |spe: &Spe, episode: &Episode, round: usize| {
        let (id, own, mut buffer) = (spe.id(), &episode.parts[spe.id()], spe.alloc(1)?);
        buffer[0] = round;
        let _leaving = spe.put_to(PUT, buffer, [inboxes[(id + 1) % spes].part(round % 2)])?;
        own.arriving.set(round, episode.now());
        spe.arrive_with(|_| fenced.then_some(PUT))?;
        own.arrived.set(round, 1);
        spe.wait_barrier()?;
        own.passed.set(round, episode.now());
        if spe.take(inboxes[id].part(round % 2))?[0] != round {
            own.missed.get_or_init(|| (round, (id + spes - 1) % spes));
        }
        Ok(())
    };
    for (number, script) in (0..).zip(Script::all(seed, stage.rounds.min(ROUNDS))) {
        let episode = stage.begin(number, script);
        let rounds = |spe: &Spe, _| (0..script.rounds).try_for_each(|at| play(spe, &episode, at));
        let kind = job.run(0..spes, rounds).err().map(|error| FaultKind::Transfer { error });
        if !stage.conclude(&episode, kind.map(|kind| Fault { seed, episode: number, kind })) {
            break;
        }
    }
    Ok(())
}
