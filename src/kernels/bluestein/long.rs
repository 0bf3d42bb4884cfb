//! Bluestein's algorithm in main memory.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Tables;
use crate::Result;
use crate::eib::{Arena, Bus};
use crate::kernels::schedule::{Batch, Schedule};
use crate::kernels::table::{Memory, ask_for};
use crate::kernels::tour::SHARE_BYTES;
use crate::simd::{Real, Simd};
use crate::spe::{Runtime, Team};
use crate::trace::Call;

pub struct Long<T> {
    tables: Arc<Tables<T>>,
    /// For one transform at a time: the SPEs share its inner ones, and the caller multiplies.
    bench: Bench<T>,
    /// For a batch of transforms too short for that, which SPEs claim whole; and each SPE's bench,
    /// once there has been such a batch.
    team: Option<Team>,
    benches: Vec<Mutex<Bench<T>>>,
}

/// What one transform needs to itself.
struct Bench<T> {
    inner: Box<dyn Schedule<T>>,
    work: Arena,
    /// Whether `work` has a third array. In place, `inner` would need one anyway, and be slower.
    has_spare: bool,
}

impl<T: Real> Bench<T> {
    fn new(tables: &Tables<T>, inner: Box<dyn Schedule<T>>) -> Result<Self> {
        let has_spare = inner.memory().in_place > 0;
        let work = Arena::of::<T>(tables.work() / 2 * (2 + usize::from(has_spare)))?;
        Ok(Self { inner, work, has_spare })
    }

    unsafe fn run(&mut self, tables: &Tables<T>, batch: &Batch<T>) -> Result<()> {
        let work = self.work.start().cast::<T>();
        let spare = self.has_spare.then(|| work.wrapping_add(tables.work()));
        // SAFETY: the module's contract.
        unsafe { tables.run(batch, work, spare, &mut |half| self.inner.run(half)) }
    }
}

impl<T: Real> Long<T> {
    /// `inner` transforms `len` points. So does `alone`, for the tables, with no runtime to wait for.
    pub fn new(
        n: usize,
        len: usize,
        [mut alone, inner]: [Box<dyn Schedule<T>>; 2],
        simd: Simd,
        runtime: Option<&Runtime>,
    ) -> Result<Self> {
        // The tables, the work arrays and the data.
        ask_for::<[T; 2]>(4 * n + 5 * len)?;
        // SAFETY: the batch is a table of that length.
        let tables = Tables::new(n, len, simd, &mut |batch| unsafe { alone.run(batch) })?;
        drop(alone);
        Self::with(Arc::new(tables), inner, runtime)
    }

    fn with(
        tables: Arc<Tables<T>>,
        inner: Box<dyn Schedule<T>>,
        runtime: Option<&Runtime>,
    ) -> Result<Self> {
        let is_short = tables.fast_len * 2 * size_of::<T>() < SHARE_BYTES;
        let runtime = runtime.filter(|runtime| is_short && runtime.bus() == Bus::Direct);
        let team = runtime.map(|runtime| Team::new(0, Some(runtime.clone())));
        Ok(Self { bench: Bench::new(&tables, inner)?, tables, team, benches: Vec::new() })
    }
}

impl<T: Real> Schedule<T> for Long<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        let Self { tables, bench, team, benches } = self;
        let Some(team) = team.as_mut().filter(|team| team.size() > 1 && batch.count > 1) else {
            // SAFETY: the module's contract.
            return unsafe { bench.run(tables, batch) };
        };
        while benches.len() < team.size() {
            benches.push(Bench::new(tables, bench.inner.fork(None)?)?.into());
        }
        // Each transform is hundreds of microseconds. A trace can follow only the calling thread.
        team.call(!Call::is_wanted(), None, |shift| {
            shift.share(batch.count, 1, &|spe, own| {
                // SAFETY: the module's contract, and each transform is done once.
                unsafe { benches[spe.id()].lock().run(tables, &batch.part(own.start, own.len())) }
            })
        })
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Ok(Box::new(Self::with(self.tables.clone(), self.bench.inner.fork(runtime)?, runtime)?))
    }

    fn memory(&self) -> Memory {
        let inner = self.bench.inner.memory();
        let buffers = (1 + self.benches.len()) * (self.bench.work.bytes() + inner.buffers);
        Memory { tables: self.tables.bytes() + inner.tables, buffers, in_place: 0, ..inner }
    }
}

impl<T> fmt::Display for Long<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bluestein, by transforms of {} ({})", self.tables.fast_len, self.bench.inner)
    }
}
