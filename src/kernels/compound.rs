//! Schedules that are made of others.

use std::fmt;

use parking_lot::Mutex;

use super::line::Small;
use super::schedule::{Batch, Schedule};
use super::table::Memory;
use super::tour::SHARE_BYTES;
use crate::Result;
use crate::eib::Bus;
use crate::simd::Real;
use crate::spe::{Runtime, Team};
use crate::trace::Call;

/// The first schedule writes the output, and the others go on in place there.
pub struct Sequence<T>(pub Vec<Box<dyn Schedule<T>>>);

impl<T: Real> Schedule<T> for Sequence<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        let (mut next, last) = (*batch, self.0.len() - 1);
        for (index, stage) in self.0.iter_mut().enumerate() {
            // SAFETY: the module's contract.
            unsafe { stage.run(&Batch { scale: batch.scale.filter(|_| index == last), ..next }) }?;
            (next.input, next.strides[0]) = (batch.output, batch.strides[1]);
        }
        Ok(())
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Ok(Box::new(Self(self.0.iter().map(|stage| stage.fork(runtime)).collect::<Result<_>>()?)))
    }

    fn memory(&self) -> Memory {
        self.0.iter().fold(Memory::default(), |sum, stage| sum + stage.memory())
    }
}

impl<T> fmt::Display for Sequence<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|stage| stage.to_string()).collect::<Vec<_>>().join("; "))
    }
}

/// The transforms in a batch that count as many.
pub const MANY: usize = 8;

/// One schedule for few transforms, and another for many.
pub struct ByCount<T> {
    pub few: Box<dyn Schedule<T>>,
    pub many: Box<dyn Schedule<T>>,
}

impl<T: Real> Schedule<T> for ByCount<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        // SAFETY: the module's contract.
        unsafe { if batch.count < MANY { &mut self.few } else { &mut self.many }.run(batch) }
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Ok(Box::new(Self { few: self.few.fork(runtime)?, many: self.many.fork(runtime)? }))
    }

    fn small(&self) -> Option<&Small<T>> {
        self.few.small()
    }

    fn memory(&self) -> Memory {
        self.few.memory() + self.many.memory()
    }
}

impl<T> fmt::Display for ByCount<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, or in a batch of {MANY} or more, {}", self.few, self.many)
    }
}

/// Has SPEs claim whole transforms of a batch, for a schedule that goes one by one with inner transforms
/// of `points`. If those are long enough, the SPEs share each of them instead.
pub fn dealt<T: Real>(
    one: Box<dyn Schedule<T>>,
    points: usize,
    runtime: Option<&Runtime>,
) -> Result<Box<dyn Schedule<T>>> {
    let is_short = points * 2 * size_of::<T>() < SHARE_BYTES;
    let runtime = runtime.filter(|runtime| is_short && runtime.bus() == Bus::Direct);
    let team = runtime.map(|runtime| Team::new(0, Some(runtime.clone()))).transpose()?;
    Ok(Box::new(Dealt {
        one,
        points,
        team: team.filter(|team| team.size() > 1),
        forks: Vec::new(),
    }))
}

struct Dealt<T> {
    one: Box<dyn Schedule<T>>,
    points: usize,
    team: Option<Team>,
    /// One for each SPE, once there has been a batch.
    forks: Vec<Mutex<Box<dyn Schedule<T>>>>,
}

impl<T: Real> Schedule<T> for Dealt<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        let Self { one, team, forks, .. } = self;
        let Some(team) = team.as_mut().filter(|_| batch.count > 1) else {
            // SAFETY: the module's contract.
            return unsafe { one.run(batch) };
        };
        while forks.len() < team.size() {
            // Any of them may sit this call out, and must not allocate in a later one.
            let mut fork = one.fork(None)?;
            fork.reserve(false)?;
            forks.push(fork.into());
        }
        // Each transform is about 100 µs or more. A trace can follow only the calling thread.
        team.call(!Call::is_wanted(), None, |shift| {
            shift.share(batch.count, 1, &|spe, own| {
                // SAFETY: the module's contract, and each transform is done once.
                unsafe { forks[spe.id()].lock().run(&batch.part(own.start, own.len())) }
            })
        })
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        dealt(self.one.fork(runtime)?, self.points, runtime)
    }

    fn reserve(&mut self, in_place: bool) -> Result<()> {
        self.one.reserve(in_place)
    }

    fn memory(&self) -> Memory {
        let one = self.one.memory();
        Memory { buffers: (1 + self.forks.len()) * one.buffers, ..one }
    }
}

impl<T> fmt::Display for Dealt<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.one.fmt(f)
    }
}
