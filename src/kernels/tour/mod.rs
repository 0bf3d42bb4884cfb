//! The default schedule: a tour of trips through the local stores, on whichever SPEs pay.

mod columns;
mod digits;
mod itinerary;
mod journey;
mod lines;
mod loops;
mod turning;

use std::fmt;
use std::sync::Arc;

use super::line::{Line, Small};
use super::schedule::{Batch, Host, Schedule};
use super::table::Memory;
use crate::Result;
use crate::eib::{Arena, Bus, Prefetch};
use crate::simd::Real;
use crate::spe::{Runtime, Team};
use crate::trace::Call;
pub use digits::line_cost;
use itinerary::Via;
pub use itinerary::{Axis, Itinerary};
use journey::Journey;
pub use journey::SHARE_BYTES;
pub use lines::{fits, fitting};

/// The tour of a line that [`fits`].
pub fn of_line<T: Real>(line: Arc<dyn Line<T>>, host: Host) -> Result<Box<dyn Schedule<T>>> {
    Tour::boxed(Arc::new(Itinerary::of_line(line, host)), host.runtime)
}

pub struct Tour<T> {
    itinerary: Arc<Itinerary<T>>,
    /// The line that is the whole tour, and the most transforms that make one piece on the direct bus.
    shortcut: Option<(Arc<dyn Line<T>>, usize)>,
    dma: Option<Runtime>,
    team: Team,
    /// The cursor of the shortcut, which stays empty.
    idle: Prefetch,
    /// What lies between trips if the output cannot: one for each SPE with transforms of its own.
    buffers: Vec<Arena>,
}

impl<T: Real> Tour<T> {
    pub fn boxed(
        itinerary: Arc<Itinerary<T>>,
        runtime: Option<&Runtime>,
    ) -> Result<Box<dyn Schedule<T>>> {
        let dma = runtime.filter(|runtime| runtime.bus() == Bus::Dma).cloned();
        let shortcut = itinerary.line.clone().filter(|_| dma.is_none());
        let team = Team::new(itinerary.memory().local_store, runtime.cloned())?;
        Ok(Box::new(Self {
            itinerary,
            shortcut,
            dma,
            team,
            idle: Prefetch::default(),
            buffers: Vec::new(),
        }))
    }

    /// Makes sure of `count` buffers if a call needs any, and returns whether it does.
    fn provide(&mut self, count: usize, in_place: bool) -> Result<bool> {
        let points = match self.itinerary.via {
            Via::Buffer(points) => points,
            Via::BufferInPlace(points) if in_place => points,
            _ => return Ok(false),
        };
        while self.buffers.len() < count {
            self.buffers.push(Arena::of::<[T; 2]>(points)?);
        }
        Ok(true)
    }

    #[inline(never)]
    unsafe fn run_trips(&mut self, batch: &Batch<T>) -> Result<()> {
        let bytes = self.itinerary.bytes();
        let is_dealt =
            self.dma.is_none() && bytes < SHARE_BYTES && batch.count * bytes >= SHARE_BYTES;
        let count = if is_dealt { self.team.size() } else { 1 };
        let is_buffered = self.provide(count, batch.input.planes == batch.output.planes)?;
        let buffers = if is_buffered { &self.buffers[..] } else { &[] };
        let journey = Journey { itinerary: &self.itinerary, batch, buffers };
        let is_divided = self.team.size() > 1 && self.itinerary.is_divided(batch.count);
        let is_cached = !is_divided && batch.count * bytes <= self.itinerary.cached;
        let call = Call::begin("fft", self.itinerary.points);
        // SAFETY: the module's contract.
        unsafe {
            match &self.dma {
                Some(runtime) => journey.on_dma(runtime, call.as_ref()),
                None if call.is_none() && is_cached => {
                    journey.in_cache(self.team.solo.store().cast());
                    Ok(())
                }
                None => journey.on_direct(&mut self.team, call.as_ref()),
            }
        }
    }
}

impl<T: Real> Schedule<T> for Tour<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        // SAFETY: the module's contract.
        unsafe {
            match &self.shortcut {
                // With nothing to fetch, share or record, the trip is its one `compute`.
                Some((line, most)) if batch.count <= *most && !Call::is_wanted() => {
                    line.transform(batch, self.team.solo.store().cast(), &mut self.idle);
                    Ok(())
                }
                _ => self.run_trips(batch),
            }
        }
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Self::boxed(self.itinerary.clone(), runtime)
    }

    fn small(&self) -> Option<&Small<T>> {
        self.shortcut.as_ref()?.0.small()
    }

    fn reserve(&mut self, in_place: bool) -> Result<()> {
        self.provide(1, in_place).map(drop)
    }

    fn memory(&self) -> Memory {
        let (one, count) = (self.itinerary.memory(), self.buffers.len().max(1));
        Memory { buffers: count * one.buffers, in_place: count * one.in_place, ..one }
    }
}

impl<T> fmt::Display for Tour<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trips: Vec<_> = self.itinerary.trips.iter().map(|trip| trip.to_string()).collect();
        f.write_str(&trips.join("; "))
    }
}
