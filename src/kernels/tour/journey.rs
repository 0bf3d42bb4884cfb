//! One call of a tour: who takes which pieces of its trips.

use std::ops::Range;

use super::itinerary::{Itinerary, Via};
use crate::Result;
use crate::eib::{Arena, Prefetch};
use crate::kernels::points::{Output, Points};
use crate::kernels::schedule::Batch;
use crate::kernels::trips::{Passage, stream};
use crate::simd::Real;
use crate::spe::{Runtime, Spe, Team};
use crate::trace::Call;

/// The bytes of input that are 50 to 100 µs of work. Less is not worth waking an SPE for, nor moving
/// the caller's data to another core and back.
pub const SHARE_BYTES: usize = 1 << 20;

/// The bytes of input that an SPE claims at a time: few enough to finish together.
const CLAIM_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Journey<'a, T> {
    pub itinerary: &'a Itinerary<T>,
    pub batch: &'a Batch<T>,
    /// Empty unless the call needs them.
    pub buffers: &'a [Arena],
}

impl<T: Real> Journey<'_, T> {
    /// Trip number `trip` of up to `count` transforms from `first` on, by way of buffer `buffer`.
    fn passage(&self, first: usize, count: usize, trip: usize, buffer: usize) -> Passage<T> {
        let whole = self.batch.part(first, count);
        let between = match self.buffers {
            // Lines are fastest with one layout on both sides, and twiddled loads with the plain one.
            [] if matches!(self.itinerary.via, Via::Output) => whole.output,
            [] => whole.output.plain(),
            buffers => Points::interleaved(buffers[buffer].start().cast()),
        };
        let (mut batch, is_last) = (whole, trip + 1 == self.itinerary.trips.len());
        if trip > 0 {
            (batch.input, batch.strides[0]) = (between, whole.strides[1]);
        }
        if !is_last {
            (batch.output, batch.scale) = (between, None);
        }
        let next = (first + 1 < self.batch.count).then(|| self.batch.inputs().row(first + 1));
        let later =
            if is_last { next } else { Some(whole.output).filter(|_| self.batch.count > 1) };
        Passage { batch, later }
    }

    /// With nothing to fetch, share or record, a tour is its pieces' arithmetic.
    pub unsafe fn in_cache(self, scratch: *mut T) {
        let together = if self.buffers.is_empty() { self.batch.count } else { 1 };
        for first in (0..self.batch.count).step_by(together) {
            for (index, trip) in self.itinerary.trips.iter().enumerate() {
                let batch = self.passage(first, together, index, 0).batch;
                for piece in (0..trip.pieces(together)).map(|piece| trip.piece(&batch, piece)) {
                    let to = Output { rows: piece.target.at, scale: batch.scale };
                    // SAFETY: the module's contract.
                    unsafe {
                        trip.compute(&piece, piece.source.at, to, scratch, &mut Prefetch::default())
                    };
                }
            }
        }
    }

    /// The DMA bus runs as named: every trip on all SPEs, which take its pieces in turn.
    pub unsafe fn on_dma(self, runtime: &Runtime, call: Option<&Call>) -> Result<()> {
        let (trips, count) = (&self.itinerary.trips, self.batch.count);
        let together = if self.buffers.is_empty() { count } else { 1 };
        runtime.job().run_kernel(runtime.spes(), call, &|spe| {
            for first in (0..count).step_by(together) {
                for (index, trip) in trips.iter().enumerate() {
                    if (first, index) != (0, 0) {
                        spe.arrive().and_then(|()| spe.wait_barrier())?;
                    }
                    let own = spe.id()..trip.pieces(together);
                    // SAFETY: the module's contract. No two SPEs take the same piece, and a trip's
                    // puts are complete before the barrier after it.
                    unsafe {
                        stream(
                            spe,
                            &**trip,
                            &self.passage(first, together, index, 0),
                            own,
                            spe.count(),
                        )
                    }?;
                }
            }
            Ok(())
        })
    }

    /// The direct bus uses the SPEs that pay.
    pub unsafe fn on_direct(self, team: &mut Team, call: Option<&Call>) -> Result<()> {
        let (itinerary, count, bytes) = (self.itinerary, self.batch.count, self.itinerary.bytes());
        let is_one_trip = itinerary.trips.len() == 1;
        let is_divided = itinerary.is_divided(count);
        team.call(is_divided || count.saturating_mul(bytes) >= SHARE_BYTES, call, |shift| {
            if !is_divided && !is_one_trip {
                // SPEs claim whole transforms, so that no core reads what another computed.
                let together =
                    if self.buffers.is_empty() { CLAIM_BYTES.div_ceil(bytes) } else { 1 };
                return shift.share(count.div_ceil(together), 1, &|spe, groups| {
                    for (group, (trips, blocks)) in groups.flat_map(|group| {
                        let count = together.min(count - group * together);
                        itinerary.legs(count).map(move |leg| (group, leg))
                    }) {
                        let part = Part {
                            first: group * together,
                            count: together,
                            buffer: spe.id(),
                            blocks,
                        };
                        // SAFETY: the module's contract, and each SPE has its own buffer.
                        unsafe { self.travel(spe, trips, part, 0..blocks) }?;
                    }
                    Ok(())
                });
            }
            let together = if is_one_trip { count } else { 1 };
            for first in (0..count).step_by(together) {
                for (trips, blocks) in itinerary.legs(together) {
                    let part = Part { first, count: together, buffer: 0, blocks };
                    let run = CLAIM_BYTES.div_ceil((together * bytes).div_ceil(blocks));
                    // SAFETY: the module's contract. Each block is done once, and all before the next leg.
                    shift.share(blocks, run, &|spe, own| unsafe {
                        self.travel(spe, trips.clone(), part, own)
                    })?;
                }
            }
            Ok(())
        })
    }

    /// Does some blocks of a leg. If it has several trips, each block takes them all at once, and
    /// stays in the cache between them.
    unsafe fn travel(
        &self,
        spe: &Spe,
        trips: Range<usize>,
        part: Part,
        blocks: Range<usize>,
    ) -> Result<()> {
        let step = if trips.len() == 1 { blocks.len().max(1) } else { 1 };
        for block in blocks.step_by(step) {
            for index in trips.clone() {
                let (trip, passage) = (
                    &*self.itinerary.trips[index],
                    self.passage(part.first, part.count, index, part.buffer),
                );
                let each = trip.pieces(passage.batch.count) / part.blocks;
                // SAFETY: the module's contract.
                unsafe { stream(spe, trip, &passage, block * each..(block + step) * each, 1) }?;
            }
        }
        Ok(())
    }
}

/// Up to `count` transforms from `first` on, which a leg does in `blocks` blocks.
#[derive(Clone, Copy)]
struct Part {
    first: usize,
    count: usize,
    buffer: usize,
    blocks: usize,
}
