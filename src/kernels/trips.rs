//! Trips: streaming an array through the local stores, piece by piece, on either bus.
//!
//! A problem that no local store holds takes several trips, and main memory carries it from one to
//! the next. A schedule only says what the pieces of each trip are and what to compute on them.

use std::fmt;
use std::ops::Range;

use super::points::{Layout, Output, Points, Rows};
use super::schedule::Batch;
use crate::Result;
use crate::eib::{Bus, Extent, Prefetch, Region, RegionMut, Tag};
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
    /// `len` consecutive points.
    #[inline(always)]
    pub fn flat(start: Points<T>, len: usize) -> Self {
        Self { at: Rows { start, stride: len }, rows: 1, len }
    }

    fn points(self) -> usize {
        self.rows * self.len
    }

    /// Calls `open(start, rows, len, stride)` with the reals of each array.
    #[inline(always)]
    fn planes<X>(
        self,
        open: impl Fn(*mut T, usize, usize, usize) -> Result<X>,
    ) -> Result<Planes<X>> {
        let Rows { start: Points { layout, planes }, stride } = self.at;
        let stride = if self.rows == 1 { self.len } else { stride };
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
    pub unsafe fn read<'spe>(self, spe: &'spe Spe, tag: Tag) -> Result<Arriving<'spe, T>> {
        // SAFETY: the module's contract.
        let tiles =
            self.planes(|a, b, c, d| spe.read(tag, unsafe { Region::from_raw(a, b, c, d) }))?;
        Ok(Arriving { window: self, tiles })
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

    /// Adds the window to a cursor.
    #[inline(always)]
    pub fn prefetch(self, ahead: &mut Prefetch) {
        let Rows { start: Points { layout, planes }, stride } = self.at;
        let size = layout.width() * size_of::<T>();
        let (rows, len) =
            if stride == self.len { (1, self.points()) } else { (self.rows, self.len) };
        for plane in &planes[..2 / layout.width()] {
            ahead.push(Extent {
                start: plane.cast(),
                rows,
                row_bytes: len * size,
                stride: stride * size,
            });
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

/// A window on its way in.
pub struct Arriving<'spe, T> {
    window: Window<T>,
    tiles: Planes<Transfer<'spe, Tile<'spe, T>>>,
}

/// A window that is at hand to read.
pub struct Source<'spe, T> {
    pub rows: Rows<T>,
    _tiles: Planes<Tile<'spe, T>>,
}

impl<'spe, T: Real> Arriving<'spe, T> {
    pub fn wait(self) -> Source<'spe, T> {
        let (first, second) = (self.tiles.0.wait(), self.tiles.1.map(Transfer::wait));
        Source { rows: self.window.within(&first, second.as_ref()), _tiles: (first, second) }
    }
}

/// What a trip works on in one call.
pub struct Passage<T> {
    pub batch: Batch<T>,
    /// In a long batch, the array that the trip after this one will find in no cache.
    pub later: Option<Points<T>>,
}

/// What is computed at once.
pub struct Piece<T> {
    pub source: Window<T>,
    pub target: Window<T>,
    /// Whatever else its trip needs to know of it.
    pub key: usize,
}

/// One pass of an array through the local stores. Pieces are independent: none writes what another
/// reads or writes.
pub trait Trip<T>: Send + Sync + fmt::Display {
    /// The stage's name in a trace.
    fn name(&self) -> &'static str;

    /// The pieces in a batch of `count`.
    fn pieces(&self, count: usize) -> usize;

    /// The reals of local store that `compute` needs.
    fn scratch(&self) -> usize;

    fn table_bytes(&self) -> usize;

    fn piece(&self, batch: &Batch<T>, index: usize) -> Piece<T>;

    /// On the direct bus, what to prefetch while piece number `index` is computed.
    fn look_ahead(
        &self,
        _: &Passage<T>,
        _index: usize,
        next: Option<&Piece<T>>,
        ahead: &mut Prefetch,
    ) where
        T: Real,
    {
        if let Some(Piece { source, target, .. }) = next {
            if target.at.start.plain().planes != source.at.start.plain().planes {
                target.prefetch(ahead);
            }
            source.prefetch(ahead);
        }
    }

    /// Computes the piece's target from its source, wherever the two lie now. A source that is the
    /// plan's own memory may be overwritten.
    unsafe fn compute(
        &self,
        piece: &Piece<T>,
        from: Rows<T>,
        to: Output<T>,
        scratch: *mut T,
        ahead: &mut Prefetch,
    );
}

/// Runs every `step`th of some pieces of a trip, each while the next is fetched.
pub unsafe fn stream<T: Real>(
    spe: &Spe,
    trip: &dyn Trip<T>,
    passage: &Passage<T>,
    pieces: Range<usize>,
    step: usize,
) -> Result<()> {
    let (scratch, batch, name) = (spe.alloc::<T>(trip.scratch())?, &passage.batch, trip.name());
    let compute = |piece: &Piece<T>, from, rows, ahead: &mut Prefetch| {
        let (source, to) = (piece.source, Output { rows, scale: batch.scale });
        let kind = (std::ptr::from_ref(trip).addr(), source.rows, piece.key > 0);
        // SAFETY: both views are at hand, and have the shapes that the trip asked for.
        unsafe {
            spe.compute::<T>((name, source.points()), kind, |_| {
                trip.compute(piece, from, to, scratch.start(), ahead)
            })
        }
    };
    if spe.bus() == Bus::Direct {
        // The windows are their own tiles, and a cursor stands in for the transfers.
        let (all, mut next) = (trip.pieces(batch.count), None);
        for index in pieces.step_by(step) {
            let (piece, mut ahead) =
                (next.take().unwrap_or_else(|| trip.piece(batch, index)), Prefetch::default());
            next = (index + step < all).then(|| trip.piece(batch, index + step));
            trip.look_ahead(passage, index, next.as_ref(), &mut ahead);
            compute(&piece, piece.source.at, piece.target.at, &mut ahead);
        }
        return Ok(());
    }
    // Double buffering both ways: the local store holds two sources and two targets.
    let mut arrivals = pieces.step_by(step).enumerate().map(|(turn, index)| {
        let piece = trip.piece(batch, index);
        // SAFETY: the module's contract.
        unsafe { piece.source.read(spe, Tag::new(turn % 2)) }
            .map(|arriving| (turn, piece, arriving))
    });
    let (mut next, mut _leaving) = (arrivals.next().transpose()?, None);
    while let Some((turn, piece, arriving)) = next {
        next = arrivals.next().transpose()?;
        // SAFETY: the module's contract.
        let (target, source) = (unsafe { piece.target.write(spe) }?, arriving.wait());
        compute(&piece, source.rows, target.rows, &mut Prefetch::default());
        _leaving = Some(target.commit(Tag::new(2 + turn % 2)));
    }
    Ok(())
}
