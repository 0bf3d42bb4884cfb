//! The SPE program of the thesis's chapter 3.

use super::{Places, Tables};
use crate::Result;
use crate::eib::{Prefetch, Region, Tag};
use crate::kernels::pfftc::partition::deal;
use crate::kernels::points::{Layout, Output, Points, Rows};
use crate::kernels::schedule::Batch;
use crate::kernels::trips::Window;
use crate::simd::Real;
use crate::spe::{Buffer, Spe, Tile, Transfer};

/// The two buffers of the input, and then of the sub-problems.
const BUFFERS: [Tag; 2] = [Tag::new(0), Tag::new(1)];
/// The two buffers of the output.
const RESULTS: [Tag; 2] = [Tag::new(2), Tag::new(3)];
/// The first sub-problems, on their way to the solvers.
const FORWARD: Tag = Tag::new(4);

/// Plays this SPE's part in transforming a batch.
pub unsafe fn run<T: Real>(
    spe: &Spe,
    tables: &Tables<T>,
    places: &[Places<T>],
    batch: Batch<T>,
) -> Result<()> {
    let stages = Stages {
        spe,
        tables,
        places,
        batch,
        own: &places[spe.id()],
        len: tables.n / tables.partitions,
    };
    // SAFETY: the module's contract. In place, all input is read before the first barrier of its
    // problem, and no output is written before the second.
    unsafe {
        let mut first_block = stages.fetch_block(0, 0)?;
        for problem in 0..batch.count {
            stages.partition(problem, first_block)?;
            stages.solve()?;
            first_block = stages.fetch_block(problem + 1, 0)?;
            stages.combine(problem)?;
        }
    }
    Ok(())
}

struct Stages<'a, 'job, 'env, T> {
    spe: &'a Spe<'job, 'env>,
    tables: &'a Tables<T>,
    places: &'a [Places<T>],
    own: &'a Places<T>,
    batch: Batch<T>,
    /// The points of a sub-problem.
    len: usize,
}

/// A block of the input on its way in, if there is one for this SPE.
type Block<'a, T> = Option<Transfer<'a, Tile<'a, T>>>;

impl<'a, T: Real> Stages<'a, '_, '_, T> {
    /// Few blocks for small problems, whose time goes into issuing commands.
    fn blocks(&self) -> usize {
        if self.tables.n <= 2048 { 2 } else { 4 }
    }

    /// Starts to fetch a block of SPE 0's real or SPE 1's imaginary parts. If they are interleaved,
    /// both SPEs fetch both.
    unsafe fn fetch_block(&self, problem: usize, block: usize) -> Result<Block<'a, T>> {
        if self.spe.id() >= 2 || problem == self.batch.count || block == self.blocks() {
            return Ok(None);
        }
        let points = self.tables.n / self.blocks();
        let Points { layout, planes } =
            self.batch.input.offset(problem * self.tables.n + block * points);
        let reals = points * layout.width();
        // SAFETY: the module's contract.
        let region = unsafe { Region::from_raw(planes[self.spe.id()], 1, reals, reals) };
        self.spe.read(BUFFERS[block % 2], region).map(Some)
    }

    /// 3.1: SPEs 0 and 1 deal their parts out into sub-problems, and forward each SPE's first one.
    unsafe fn partition(&self, problem: usize, mut next: Block<'a, T>) -> Result<()> {
        let Self { spe, len, .. } = *self;
        if spe.id() >= 2 {
            return spe.arrive().and_then(|()| spe.wait_barrier());
        }
        let (layout, partitions) = (self.batch.input.layout, self.tables.partitions);
        let part = spe.id() ^ usize::from(layout == Layout::Exchanged);
        let solvers = &self.places[..partitions.min(spe.count())];
        let (mut forwarded, mut kept) =
            (spe.alloc::<T>(solvers.len() * len)?, spe.fill(self.own.later)?);
        for block in 0..self.blocks() {
            let arriving = next.expect("SPEs 0 and 1 fetch every block");
            // SAFETY: the module's contract.
            next = unsafe { self.fetch_block(problem, block + 1) }?;
            let (tile, dealt) = (arriving.wait(), len / self.blocks());
            let deal = |_| {
                let mut rows = forwarded.chunks_mut(len).chain(kept.chunks_mut(len));
                let mut hands: [&mut [T]; 16] = std::array::from_fn(|_| {
                    rows.next().map_or(&mut [][..], |row| &mut row[block * dealt..][..dealt])
                });
                deal(
                    tile.row(0),
                    (layout.width(), part),
                    &mut hands[..partitions],
                    self.tables.simd,
                );
            };
            // SAFETY: it borrows the buffers only while it runs.
            unsafe { spe.compute::<T>(("partition", dealt * partitions), (), deal) };
        }
        drop(kept);
        let _leaving =
            spe.put_to(FORWARD, forwarded, solvers.iter().map(|to| to.first.part(spe.id())))?;
        spe.arrive_after(FORWARD)?;
        spe.wait_barrier()
    }

    /// 3.2: sub-problems go round-robin. Each is solved in place while the next is fetched from
    /// SPEs 0 and 1, and is forwarded at once to the SPEs that will combine it.
    unsafe fn solve(&self) -> Result<()> {
        let Self { spe, len, places, .. } = *self;
        let (solver, partitions) = (&self.tables.solver, self.tables.partitions);
        if spe.id() >= partitions {
            return spe.arrive().and_then(|()| spe.wait_barrier());
        }
        let scratch = spe.alloc::<T>(2 * solver.recipe().grid_points())?;
        let mut current = Transfer::from(spe.take(self.own.first)?);
        let mut other: Transfer<Buffer<T>> = spe.alloc(2 * len)?.into();
        let mut last = 0;
        for (turn, sub) in (spe.id()..partitions).step_by(spe.count()).enumerate() {
            if sub + spe.count() < partitions {
                // The get is fenced behind the puts that still drain this buffer. `later` starts
                // with sub-problem `count`, so `sub` is the index of this SPE's next one.
                other = spe.get_from(
                    BUFFERS[(turn + 1) % 2],
                    other,
                    places[..2].iter().map(|at| at.later.part(sub)),
                )?;
            }
            let buffer = current.wait();
            let points = Points::split(buffer.start(), buffer.start().wrapping_add(len));
            let batch = Batch::in_place(points, 1, len);
            // SAFETY: the buffer holds one sub-problem, and the scratch one grid.
            unsafe {
                spe.compute::<T>(("solve", len), (), |_| {
                    solver.transform(&batch, scratch.start(), &mut Prefetch::default())
                });
            }
            let combiners = places.iter().filter(|to| !to.columns.is_empty());
            let shares = [0, 1].into_iter().flat_map(|part| {
                combiners.clone().map(move |to| to.solutions.part(2 * sub + part))
            });
            last = turn % 2;
            (current, other) = (other, spe.put_to(BUFFERS[last], buffer, shares)?);
        }
        // A signal follows one tag. The puts of the other have had a whole solution's time.
        drop(current);
        spe.arrive_after(BUFFERS[last])?;
        spe.wait_barrier()
    }

    /// 3.3: each SPE has its columns of every solution, so it needs no more communication. Results
    /// stream out as they are computed.
    unsafe fn combine(&self, problem: usize) -> Result<()> {
        let Self { spe, len, own, batch, .. } = *self;
        let (combiner, columns) = (&self.tables.combiner, own.columns.len());
        let (mut _leaving, mut last) = (None, 0);
        if columns > 0 {
            let solutions = spe.take(own.solutions)?;
            let from = Points::split(solutions.start(), solutions.start().wrapping_add(columns));
            let output = Rows { start: batch.output.offset(problem * self.tables.n), stride: len };
            let step = columns.div_ceil(self.blocks()).next_multiple_of(combiner.lanes());
            for (turn, start) in own.columns.clone().step_by(step).enumerate() {
                let band = start..own.columns.end.min(start + step);
                let window = Window {
                    at: output.offset(start),
                    rows: self.tables.partitions,
                    len: band.len(),
                };
                // SAFETY: the module's contract, and no two SPEs have the same columns.
                let target = unsafe { window.write(spe) }?;
                let to = Output { rows: target.rows, scale: batch.scale };
                let from =
                    Rows { start: from.offset(start - own.columns.start), stride: 2 * columns };
                // SAFETY: both hold the band's columns of every sub-problem.
                unsafe {
                    spe.compute::<T>(("combine", window.rows * window.len), (), |_| {
                        combiner.run(band.clone(), from, to)
                    });
                }
                last = turn % 2;
                _leaving = Some(target.commit(RESULTS[last]));
            }
        }
        // 3.4: only SPE 0, which answers for the result, needs to know that it has all arrived.
        spe.arrive_with(|peer| (peer == 0).then_some(RESULTS[last]))?;
        spe.wait_barrier()
    }
}
