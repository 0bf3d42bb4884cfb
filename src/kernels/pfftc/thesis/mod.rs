//! The schedule of the thesis: explicit partition on SPEs 0 and 1, whole sub-problems on each SPE,
//! and no working buffer in main memory. This module plans it, and [`stages`] runs it.

mod butterflies;
mod stages;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Kernel, kernel};
use crate::kernels::schedule::{Batch, Schedule};
use crate::kernels::table::Memory;
use crate::simd::{Real, Simd};
use crate::spe::{Job, Runtime, Slot};
use crate::trace::Call;
use crate::{Error, Result};
use butterflies::Butterflies;

/// The SPEs of a Cell.
const MAX_SPES: usize = 8;

/// The thesis's schedule on one runtime.
pub struct Thesis<T> {
    tables: Arc<Tables<T>>,
    job: Job,
    places: Vec<Places<T>>,
}

/// What the schedule computes with.
struct Tables<T> {
    n: usize,
    partitions: usize,
    simd: Simd,
    solver: Arc<dyn Kernel<T>>,
    combiner: Box<dyn Butterflies<T>>,
}

/// One SPE's share of the work, and where its data arrives. Real parts come before imaginary parts.
struct Places<T> {
    /// The columns of every solution that it combines.
    columns: Range<usize>,
    /// The two parts of its first sub-problem, if it has one.
    first: Slot<T>,
    /// On SPEs 0 and 1, one part of each sub-problem that is not forwarded.
    later: Slot<T>,
    /// The two parts of its columns of each solution.
    solutions: Slot<T>,
}

impl<T: Real> Thesis<T> {
    /// Checks all that does not depend on the runtime.
    pub fn check(n: usize, partitions: usize) -> Result<()> {
        if ![4, 8, 16].contains(&partitions) {
            return Err(Error::Partitions { got: partitions });
        }
        if !n.is_power_of_two() {
            return Err(Error::Unsupported {
                what: "partitions need a length that is a power of two",
            });
        }
        // Beyond this, the real parts and the buffers of two SPEs do not fit in a local store.
        let max = (64 << 10) / size_of::<T>();
        Error::check_range("the length of a partitioned transform", 1024, max, n)
    }

    pub fn new(n: usize, partitions: usize, simd: Simd, runtime: Option<&Runtime>) -> Result<Self> {
        Self::check(n, partitions)?;
        let (solver, combiner) =
            (kernel(n / partitions, false, simd), butterflies::plan(n, partitions, simd));
        Self::with_tables(Arc::new(Tables { n, partitions, simd, solver, combiner }), runtime)
    }

    fn with_tables(tables: Arc<Tables<T>>, runtime: Option<&Runtime>) -> Result<Self> {
        let got = runtime.map_or(0, Runtime::spes);
        let what = "the number of SPEs that a partitioned transform runs on";
        let runtime = runtime.filter(|_| got >= 2).ok_or(Error::Range {
            what,
            min: 2,
            max: MAX_SPES,
            got,
        })?;
        let (spes, partitions, mut job) =
            (runtime.spes().min(MAX_SPES), tables.partitions, runtime.job());
        let (len, lanes) = (tables.n / partitions, tables.combiner.lanes());
        let boundary = |id: usize| id * (len / lanes) / spes * lanes;
        let places = (0..spes).map(|id| {
            let columns = boundary(id)..boundary(id + 1);
            Ok(Places {
                first: job.slot(id, if id < partitions { 2 } else { 0 }, len)?,
                later: job.slot(
                    id,
                    if id < 2 { partitions.saturating_sub(spes) } else { 0 },
                    len,
                )?,
                solutions: job.slot(id, 2 * partitions, columns.len())?,
                columns,
            })
        });
        Ok(Self { places: places.collect::<Result<_>>()?, tables, job })
    }
}

impl<T: Real> Schedule<T> for Thesis<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        let Self { tables, job, places } = self;
        let call = Call::begin("pfftc", tables.n);
        // SAFETY: the module's contract.
        job.run_kernel(places.len(), call.as_ref(), &|spe| unsafe {
            stages::run(spe, tables, places, *batch)
        })
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Ok(Box::new(Self::with_tables(self.tables.clone(), runtime)?))
    }

    fn memory(&self) -> Memory {
        let Tables { n, partitions, ref solver, .. } = *self.tables;
        let tables = solver.table_bytes() + (n - n / partitions) * 2 * size_of::<T>();
        Memory { tables, local_store: crate::LOCAL_STORE_BYTES, ..Memory::default() }
    }
}

impl<T> fmt::Display for Thesis<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tables { partitions, .. } = *self.tables;
        write!(f, "the thesis's schedule, {partitions} partitions on {} SPEs", self.places.len())
    }
}
