//! A barrier in its real job: saying that a transfer has landed.

use super::{Fault, FaultKind, Lab};
use crate::{Bus, Result, Runtime, Spe, Tag, Variant};

const ROUNDS: u64 = 256;
const PUT: Tag = Tag::new(0);

pub fn test(lab: &Lab, variant: Variant, fenced: bool) -> Result<Option<Fault>> {
    let Lab { spes, seed, .. } = *lab;
    let runtime = Runtime::builder().spes(spes).bus(Bus::Dma).reorder(seed).barrier(variant);
    let mut job = runtime.build()?.job();
    // Rounds alternate between two parts, since a neighbour may be one round ahead.
    let inboxes = (0..spes).map(|id| job.slot::<u64>(id, 2, 1)).collect::<Result<Vec<_>>>()?;
    let round = |spe: &Spe, round: u64| {
        let (part, mut buffer) = (round as usize % 2, spe.alloc(1)?);
        buffer[0] = round;
        let _leaving = spe.put_to(PUT, buffer, [inboxes[(spe.id() + 1) % spes].part(part)])?;
        spe.arrive_with(|_| fenced.then_some(PUT))?;
        spe.wait_barrier()?;
        assert_eq!(spe.take(inboxes[spe.id()].part(part))?[0], round, "a full slot has its data");
        Ok(())
    };
    let outcome =
        job.run(0..spes, |spe, _| (0..lab.rounds.min(ROUNDS)).try_for_each(|at| round(spe, at)));
    Ok(outcome.err().map(|error| Fault { seed, episode: 0, kind: FaultKind::Transfer { error } }))
}
