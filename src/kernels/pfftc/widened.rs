//! The default schedule: PFFTC widened, with the lanes of a register in the role of SPEs.
//!
//! A transform whose rows fit in a local store takes one trip, and a piece is whole transforms.
//! A longer one takes two: strips are solved into a grid in main memory, and bands combined from it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::pieces::{Bands, PIECE_BYTES, Strips, Whole, Work};
use super::{Batch, Kernel, Schedule, kernel};
use crate::Result;
use crate::eib::{Arena, Bus, LOCAL_STORE_BYTES, Prefetch};
use crate::kernels::trips::{Trip, stream};
use crate::simd::{Real, Simd};
use crate::spe::{Runtime, Spe, Team};
use crate::trace::Call;

/// The bytes of input that are about 100 µs of work. Less is not worth waking an SPE for, nor moving
/// the caller's data to another core and back.
const SHARE_BYTES: usize = 1 << 20;

/// The bytes of input that an SPE claims at a time: few enough to finish together.
const CLAIM_BYTES: usize = 64 << 10;

pub struct Widened<T> {
    kernel: Arc<dyn Kernel<T>>,
    n: usize,
    /// The most transforms that make a single piece on the direct bus.
    one_piece: usize,
    simd: Simd,
    runtime: Option<Runtime>,
    team: Team,
    /// The grids of two trips: one for each SPE that works on transforms of its own.
    grids: Vec<Arena>,
}

impl<T: Real> Widened<T> {
    const POINT_BYTES: usize = 2 * size_of::<T>();

    pub fn new(n: usize, simd: Simd, runtime: Option<Runtime>) -> Self {
        // The DMA bus needs two tiles each way beside the grid.
        let copies = if runtime.as_ref().is_some_and(is_dma) { 5 } else { 1 };
        let two_trips = copies * n * Self::POINT_BYTES >= LOCAL_STORE_BYTES;
        Self::with_kernel(kernel(n, two_trips, simd), two_trips, simd, runtime)
    }

    fn with_kernel(
        kernel: Arc<dyn Kernel<T>>,
        two_trips: bool,
        simd: Simd,
        runtime: Option<Runtime>,
    ) -> Self {
        let recipe = kernel.recipe();
        let scratch = if two_trips { 0 } else { recipe.grid_points() };
        let (n, dma) = (recipe.points(), runtime.as_ref().is_some_and(is_dma));
        let one_piece =
            if dma || two_trips { 0 } else { PIECE_BYTES.div_ceil(n * Self::POINT_BYTES) };
        let team = Team::new(scratch * Self::POINT_BYTES, runtime.clone());
        // A grid's pages cost nothing until an SPE has had a share of a batch.
        let grids = if !two_trips {
            0
        } else if dma {
            1
        } else {
            team.size()
        };
        let grids =
            (0..grids).map(|_| Arena::new(recipe.grid_points() * Self::POINT_BYTES)).collect();
        Self { n, one_piece, kernel, simd, runtime, team, grids }
    }

    #[inline(never)]
    unsafe fn run_trips(&mut self, batch: Batch<T>) -> Result<()> {
        let call = Call::begin("fft", self.n);
        // SAFETY: the module's contract.
        unsafe {
            match self.runtime.as_ref().filter(|runtime| is_dma(runtime)) {
                Some(runtime) => {
                    self.run_on_dma(runtime, Work { kernel: &*self.kernel, batch }, call.as_ref())
                }
                None => self.run_on_direct(batch, call.as_ref()),
            }
        }
    }

    /// The DMA bus runs as named: every trip on all SPEs, which take its pieces in turn.
    unsafe fn run_on_dma(
        &self,
        runtime: &Runtime,
        work: Work<T>,
        call: Option<&Call>,
    ) -> Result<()> {
        unsafe fn in_turn<T: Real>(spe: &Spe, trip: &impl Trip<T>) -> Result<()> {
            // SAFETY: the module's contract, and no two SPEs take the same piece.
            unsafe { stream(spe, trip, (spe.id()..trip.pieces()).step_by(spe.count())) }
        }
        // SAFETY: the module's contract. A trip's puts are complete before the barrier after it.
        runtime.job().run_kernel(runtime.spes(), call, &|spe| unsafe {
            let Some(grid) = self.grids.first() else { return in_turn(spe, &Whole::new(work)) };
            let meet = || spe.arrive().and_then(|()| spe.wait_barrier());
            (0..work.batch.count).try_for_each(|index| {
                let problem = work.problem(index, grid);
                in_turn(spe, &Strips(problem)).and_then(|()| meet())?;
                in_turn(spe, &Bands(problem)).and_then(|()| meet())
            })
        })
    }

    /// The direct bus uses the SPEs that pay. They claim whole transforms, so no data that one core
    /// computed is read by another.
    unsafe fn run_on_direct(&mut self, batch: Batch<T>, call: Option<&Call>) -> Result<()> {
        let bytes = self.n * Self::POINT_BYTES;
        let pays = batch.count > 1 && batch.count * bytes >= SHARE_BYTES;
        let (work, grids) = (Work { kernel: &*self.kernel, batch }, &self.grids);
        let whole = Whole::new(work);
        // SAFETY: the module's contract. Each piece is done once, and each SPE has its own grid.
        let worker = |spe: &Spe, mut pieces: Range<usize>| unsafe {
            let Some(grid) = grids.get(spe.id()) else { return stream(spe, &whole, pieces) };
            pieces.try_for_each(|index| {
                let (strips, bands) =
                    (Strips(work.problem(index, grid)), Bands(work.problem(index, grid)));
                stream(spe, &strips, 0..strips.pieces())?;
                stream(spe, &bands, 0..bands.pieces())
            })
        };
        let pieces = if grids.is_empty() { whole.pieces() } else { batch.count };
        if pays {
            self.team.share(pieces, CLAIM_BYTES.div_ceil(bytes.max(PIECE_BYTES)), call, &worker)
        } else {
            self.team.work_alone(pieces, call, &worker)
        }
    }
}

impl<T: Real> Schedule<T> for Widened<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        // SAFETY: the module's contract.
        unsafe {
            if batch.count <= self.one_piece && !Call::is_wanted() {
                // With nothing to fetch, share or record, the trip is its one `compute`.
                self.kernel.transform(
                    batch,
                    self.team.solo.store().cast(),
                    &mut Prefetch::default(),
                );
                return Ok(());
            }
            self.run_trips(*batch)
        }
    }

    fn fork(&self) -> Box<dyn Schedule<T>> {
        Box::new(Self::with_kernel(
            self.kernel.clone(),
            !self.grids.is_empty(),
            self.simd,
            self.runtime.clone(),
        ))
    }
}

impl<T> fmt::Display for Widened<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trips = if self.grids.is_empty() { "one trip" } else { "two trips" };
        write!(f, "{}, {trips}, {}", self.kernel.recipe(), self.simd)
    }
}

fn is_dma(runtime: &Runtime) -> bool {
    runtime.bus() == Bus::Dma
}
