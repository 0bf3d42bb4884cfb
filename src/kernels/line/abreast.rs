//! Short lines, transposed so that each has a lane to itself.

use std::fmt;

use super::Line;
use super::riffled::{self, Riffled};
use crate::eib::Prefetch;
use crate::kernels::pfa::LaneFft;
use crate::kernels::rows::{load_rows, store_rows};
use crate::kernels::schedule::Batch;
use crate::kernels::strip::Strip;
use crate::simd::{Simd, Vector};

/// The vectors to work on at once: enough to make up for starting each pass.
const VECTORS: usize = 96;

/// The lines of `len` points that go through the passes together.
pub fn width_abreast<V: Vector>(len: usize) -> usize {
    VECTORS.div_ceil(len) * V::LANES
}

pub struct Abreast<V: Vector> {
    fft: LaneFft<V>,
    /// A faster way to the same bits.
    riffled: Option<Riffled<V::Real>>,
}

impl<V: Vector> Abreast<V> {
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(n: usize, simd: Simd) -> Self {
        // SAFETY: the caller's promise.
        let fft = unsafe { LaneFft::of(n) };
        Self { riffled: simd.with_widest(riffled::Plan(n)).filter(|_| fft.recipe.0 == [[n]]), fft }
    }
}

impl<V: Vector> Line<V::Real> for Abreast<V> {
    fn len(&self) -> usize {
        self.fft.len()
    }

    fn scratch(&self) -> usize {
        Strip::<V>::reals(self.len(), width_abreast::<V>(self.len()))
    }

    fn table_bytes(&self) -> usize {
        self.fft.table_bytes()
    }

    fn abreast(&self) -> usize {
        self.riffled.as_ref().map_or(V::LANES, |riffled| riffled.lanes)
    }

    unsafe fn transform(
        &self,
        batch: &Batch<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let (len, width) = (self.len(), width_abreast::<V>(self.len()));
        // SAFETY: the module's contract.
        let mut first =
            self.riffled.as_ref().map_or(0, |riffled| unsafe { riffled.transform(batch) });
        while first < batch.count {
            let part = batch.part(first, width);
            let (from, to, strip) =
                (part.inputs(), part.outputs(), Strip::<V>::new(scratch, len, part.count));
            // SAFETY: the module's contract.
            unsafe {
                load_rows(from, part.count, len, strip, ahead);
                self.fft.run(None, strip, None, part.count, ahead);
                store_rows(strip, &self.fft.places, part.count, to, ahead);
            }
            first += width;
        }
    }
}

impl<V: Vector> fmt::Display for Abreast<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} lines abreast", self.fft.recipe, V::LANES)
    }
}
