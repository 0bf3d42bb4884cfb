//! Schedules that are made of others.

use std::fmt;

use super::schedule::{Batch, Schedule};
use super::table::Memory;
use crate::Result;
use crate::simd::Real;
use crate::spe::Runtime;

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

    fn memory(&self) -> Memory {
        self.few.memory() + self.many.memory()
    }
}

impl<T> fmt::Display for ByCount<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, or in a batch of {MANY} or more, {}", self.few, self.many)
    }
}
