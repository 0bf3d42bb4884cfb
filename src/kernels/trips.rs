//! Trips: streaming an array through the local stores, piece by piece, on either bus.
//!
//! A problem that no local store holds takes several trips, and main memory carries it from one to
//! the next. A schedule only says what the pieces of each trip are and what to compute on them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::points::{Layout, Points, Rows};
use crate::Result;
use crate::eib::{Bus, Prefetch, Region, RegionMut, Tag};
use crate::simd::Real;
use crate::spe::{Spe, Tile, TileMut, Transfer};

/// `rows` rows of `len` points in main memory.
#[derive(Clone, Copy)]
pub struct Window<T> {
    pub at: Rows<T>,
    pub rows: usize,
    pub len: usize,
}

/// One thing for each array of a layout.
type Planes<X> = (X, Option<X>);

impl<T: Real> Window<T> {
    /// Calls `open(start, rows, len, stride)` with the reals of each array.
    #[inline(always)]
    fn planes<X>(
        self,
        open: impl Fn(*mut T, usize, usize, usize) -> Result<X>,
    ) -> Result<Planes<X>> {
        let Rows { start: Points { layout, planes }, stride } = self.at;
        let open =
            |start| open(start, self.rows, self.len * layout.width(), stride * layout.width());
        Ok((open(planes[0])?, (layout == Layout::Split).then(|| open(planes[1])).transpose()?))
    }

    /// Opens the window to compute into.
    #[inline(always)]
    pub unsafe fn write<'spe>(self, spe: &'spe Spe) -> Result<Target<'spe, T>> {
        // SAFETY: the module's contract.
        let tiles =
            self.planes(|a, b, c, d| spe.write(unsafe { RegionMut::from_raw(a, b, c, d) }))?;
        Ok(Target { rows: self.within(&tiles.0, tiles.1.as_deref()), tiles })
    }

    /// Starts to fetch the window.
    #[inline(always)]
    unsafe fn read<'spe>(
        self,
        spe: &'spe Spe,
        tag: Tag,
    ) -> Result<Planes<Transfer<'spe, Tile<'spe, T>>>> {
        // SAFETY: the module's contract.
        self.planes(|a, b, c, d| spe.read(tag, unsafe { Region::from_raw(a, b, c, d) }))
    }

    /// The window's points as they lie in its tiles.
    #[inline(always)]
    fn within(self, first: &Tile<T>, second: Option<&Tile<T>>) -> Rows<T> {
        let (layout, (start, stride)) = (self.at.start.layout, first.raw());
        let planes = [start, second.map_or(start, |tile| tile.raw().0)];
        Rows {
            start: Points { layout, planes },
            stride: if second.is_some() { stride } else { stride / 2 },
        }
    }

    #[inline(always)]
    fn prefetch(self, ahead: &mut Prefetch) {
        // SAFETY: the region is only measured, never read.
        let extents =
            self.planes(|a, b, c, d| Ok(unsafe { Region::from_raw(a, b, c, d) }.extent()));
        if let Ok((first, second)) = extents {
            [first].into_iter().chain(second).for_each(|extent| ahead.push(extent));
        }
    }
}

/// A window that is open to compute into.
pub struct Target<'spe, T> {
    pub rows: Rows<T>,
    tiles: Planes<TileMut<'spe, T>>,
}

impl<'spe, T> Target<'spe, T> {
    /// Starts to write the window back. Dropping the result waits for that.
    #[inline(always)]
    pub fn commit(self, tag: Tag) -> Planes<Transfer<'spe, Tile<'spe, T>>> {
        (self.tiles.0.commit(tag), self.tiles.1.map(|tile| tile.commit(tag)))
    }
}

/// One pass of an array through the local stores. Pieces are independent: none writes what another
/// reads or writes.
pub trait Trip<T> {
    /// The stage's name in a trace.
    const NAME: &str;

    fn pieces(&self) -> usize;
    /// The reals of local store that `compute` needs.
    fn scratch(&self) -> usize;
    fn source(&self, piece: usize) -> Window<T>;
    fn target(&self, piece: usize) -> Window<T>;

    /// Computes the piece's target from its source, wherever the two lie now.
    unsafe fn compute(
        &self,
        piece: usize,
        from: Rows<T>,
        to: Rows<T>,
        scratch: *mut T,
        ahead: &mut Prefetch,
    );
}

/// Runs some pieces of a trip. While one is computed, the next is on its way in and the last on its
/// way out. On the DMA bus that takes two sources, two targets and the scratch of local store.
pub unsafe fn stream<T: Real, J: Trip<T>>(
    spe: &Spe,
    trip: &J,
    pieces: impl Iterator<Item = usize>,
) -> Result<()> {
    let scratch = spe.alloc::<T>(trip.scratch())?;
    let mut pieces = pieces.enumerate().map(|(turn, piece)| {
        let (source, tags) = (trip.source(piece), [Tag::new(turn % 2), Tag::new(2 + turn % 2)]);
        // SAFETY: the module's contract.
        Ok((piece, source, unsafe { source.read(spe, tags[0]) }?, tags[1]))
    });
    let mut next = pieces.next().transpose()?;
    let mut _leaving = None;
    while let Some((piece, source, (first, second), tag)) = next {
        next = pieces.next().transpose()?;
        let mut ahead = Prefetch::default();
        if let (Bus::Direct, Some((piece, source, ..))) = (spe.bus(), &next) {
            trip.target(*piece).prefetch(&mut ahead);
            source.prefetch(&mut ahead);
        }
        // SAFETY: the module's contract.
        let target = unsafe { trip.target(piece).write(spe) }?;
        let (first, second) = (first.wait(), second.map(Transfer::wait));
        let stage = spe.stage(J::NAME, source.rows * source.len);
        let from = source.within(&first, second.as_ref());
        // SAFETY: the tiles are at hand, and have the shapes that the trip asked for.
        unsafe { trip.compute(piece, from, target.rows, scratch.start(), &mut ahead) };
        drop(stage);
        _leaving = Some(target.commit(tag));
    }
    Ok(())
}

/// Numbers that SPEs take in runs, each number once.
pub struct Claims {
    next: AtomicUsize,
    count: usize,
    run: usize,
}

impl Claims {
    /// The numbers below `count`, in runs of `run`.
    pub fn new(count: usize, run: usize) -> Self {
        Self { next: AtomicUsize::new(0), count, run: run.max(1) }
    }

    /// One SPE's numbers. It claims a run when it asks for the first number in it.
    pub fn take(&self) -> impl Iterator<Item = usize> {
        let starts = std::iter::repeat_with(|| self.next.fetch_add(self.run, Relaxed));
        starts
            .take_while(|&start| start < self.count)
            .flat_map(|start| start..self.count.min(start + self.run))
    }
}
