//! Short lines, transposed so that each has a lane to itself.

use std::fmt;

use super::Line;
use crate::eib::Prefetch;
use crate::kernels::pfa::LaneFft;
use crate::kernels::rows::{load_rows, store_rows};
use crate::kernels::schedule::Batch;
use crate::kernels::strip::Strip;
use crate::simd::Vector;

/// The vectors to work on at once: enough to make up for starting each pass.
const VECTORS: usize = 96;

/// The lines of `len` points that go through the passes together.
pub fn width_abreast<V: Vector>(len: usize) -> usize {
    VECTORS.div_ceil(len) * V::LANES
}

pub struct Abreast<V: Vector>(LaneFft<V>);

impl<V: Vector> Abreast<V> {
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(n: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { LaneFft::of(n) })
    }
}

impl<V: Vector> Line<V::Real> for Abreast<V> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn scratch(&self) -> usize {
        Strip::<V>::reals(self.len(), width_abreast::<V>(self.len()))
    }

    fn table_bytes(&self) -> usize {
        self.0.table_bytes()
    }

    fn abreast(&self) -> usize {
        V::LANES
    }

    unsafe fn transform(
        &self,
        batch: &Batch<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let (len, width, mut first) = (self.len(), width_abreast::<V>(self.len()), 0);
        while first < batch.count {
            let part = batch.part(first, width);
            let (from, to, strip) =
                (part.inputs(), part.outputs(), Strip::<V>::new(scratch, len, part.count));
            // SAFETY: the module's contract.
            unsafe {
                load_rows(from, part.count, len, strip, ahead);
                self.0.run(None, strip, None, part.count, ahead);
                store_rows(strip, &self.0.places, part.count, to, ahead);
            }
            first += width;
        }
    }
}

impl<V: Vector> fmt::Display for Abreast<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} lines abreast", self.0.recipe, V::LANES)
    }
}
