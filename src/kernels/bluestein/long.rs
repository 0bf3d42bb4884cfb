//! Bluestein's algorithm in main memory.

use std::fmt;
use std::sync::Arc;

use super::Tables;
use crate::Result;
use crate::eib::Arena;
use crate::kernels::schedule::{Batch, Schedule};
use crate::kernels::table::Memory;
use crate::simd::{Real, Simd};
use crate::spe::Runtime;

/// One transform at a time: the SPEs share its inner ones, and the caller multiplies.
pub struct Long<T> {
    tables: Arc<Tables<T>>,
    inner: Box<dyn Schedule<T>>,
    work: Arena,
    /// Whether `work` has a third array. In place, `inner` would need one anyway, and be slower.
    has_spare: bool,
}

impl<T: Real> Long<T> {
    /// `inner` transforms `len` points. So does `alone`, for the tables, with no runtime to wait for.
    pub fn new(
        n: usize,
        len: usize,
        [mut alone, inner]: [Box<dyn Schedule<T>>; 2],
        simd: Simd,
    ) -> Result<Self> {
        assert!(len > super::ABREAST, "a schedule takes only packed batches");
        // SAFETY: the batch is a table of that length.
        let tables = Tables::new(n, len, simd, &mut |batch| unsafe { alone.run(batch) })?;
        drop(alone);
        Self::with(Arc::new(tables), inner)
    }

    fn with(tables: Arc<Tables<T>>, inner: Box<dyn Schedule<T>>) -> Result<Self> {
        let has_spare = inner.memory().in_place > 0;
        let work = Arena::of::<T>(tables.work() / 2 * (2 + usize::from(has_spare)))?;
        Ok(Self { tables, inner, work, has_spare })
    }
}

impl<T: Real> Schedule<T> for Long<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        let work = self.work.start().cast::<T>();
        let spare = self.has_spare.then(|| work.wrapping_add(self.tables.work()));
        // SAFETY: the module's contract.
        unsafe { self.tables.run(batch, work, spare, &mut |half| self.inner.run(half)) }
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Ok(Box::new(Self::with(self.tables.clone(), self.inner.fork(runtime)?)?))
    }

    fn reserve(&mut self, _in_place: bool) -> Result<()> {
        self.inner.reserve(!self.has_spare)
    }

    fn memory(&self) -> Memory {
        let inner = self.inner.memory();
        let buffers = self.work.bytes() + inner.buffers;
        Memory { tables: self.tables.bytes() + inner.tables, buffers, in_place: 0, ..inner }
    }
}

impl<T> fmt::Display for Long<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bluestein, by transforms of {} ({})", self.tables.fast_len, self.inner)
    }
}
