//! Trips: streaming an array through the local stores, piece by piece, on either bus.
//!
//! A problem that no local store holds takes several trips, and main memory carries it from one to
//! the next. A schedule only says what the pieces of each trip are and what to compute on them.

use super::points::{Layout, Points, Rows};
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

    /// Adds the window to a cursor.
    #[inline(always)]
    pub fn prefetch(self, ahead: &mut Prefetch) {
        let Rows { start: Points { layout, planes }, stride } = self.at;
        let size = layout.width() * size_of::<T>();
        for plane in &planes[..2 / layout.width()] {
            ahead.push(Extent {
                start: plane.cast(),
                rows: self.rows,
                row_bytes: self.len * size,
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

/// One pass of an array through the local stores. Pieces are independent: none writes what another
/// reads or writes.
pub trait Trip<T: Real> {
    /// The stage's name in a trace.
    const NAME: &str;

    fn pieces(&self) -> usize;

    /// The reals of local store that `compute` needs.
    fn scratch(&self) -> usize {
        0
    }

    fn source(&self, piece: usize) -> Window<T>;
    fn target(&self, piece: usize) -> Window<T>;

    /// On the direct bus, what to prefetch while `piece` is computed.
    #[inline(always)]
    fn look_ahead(&self, piece: usize, ahead: &mut Prefetch) {
        if piece + 1 < self.pieces() {
            self.target(piece + 1).prefetch(ahead);
            self.source(piece + 1).prefetch(ahead);
        }
    }

    /// Computes the piece's target from its source, wherever the two lie now. A source that is the
    /// plan's own memory may be overwritten.
    unsafe fn compute(
        &self,
        piece: usize,
        from: Rows<T>,
        to: Rows<T>,
        scratch: *mut T,
        ahead: &mut Prefetch,
    );
}

/// Runs some pieces of a trip, each while the next is fetched.
pub unsafe fn stream<T: Real, J: Trip<T>>(
    spe: &Spe,
    trip: &J,
    pieces: impl Iterator<Item = usize>,
) -> Result<()> {
    let scratch = spe.alloc::<T>(trip.scratch())?;
    let compute = |piece, size, from, to, ahead: &mut Prefetch| {
        let _stage = spe.stage(J::NAME, size);
        // SAFETY: both views are at hand, and have the shapes that the trip asked for.
        unsafe { trip.compute(piece, from, to, scratch.start(), ahead) }
    };
    if spe.bus() == Bus::Direct {
        // The windows are their own tiles, and a cursor stands in for the transfers.
        for piece in pieces {
            let (source, mut ahead) = (trip.source(piece), Prefetch::default());
            trip.look_ahead(piece, &mut ahead);
            compute(piece, source.points(), source.at, trip.target(piece).at, &mut ahead);
        }
        return Ok(());
    }
    // Double buffering both ways: the local store holds two sources and two targets.
    let mut arrivals = pieces.enumerate().map(|(turn, piece)| {
        // SAFETY: the module's contract.
        unsafe { trip.source(piece).read(spe, Tag::new(turn % 2)) }
            .map(|tiles| (turn, piece, tiles))
    });
    let (mut next, mut _leaving) = (arrivals.next().transpose()?, None);
    while let Some((turn, piece, (first, second))) = next {
        next = arrivals.next().transpose()?;
        // SAFETY: the module's contract.
        let (source, target) = (trip.source(piece), unsafe { trip.target(piece).write(spe) }?);
        let (first, second) = (first.wait(), second.map(Transfer::wait));
        let from = source.within(&first, second.as_ref());
        compute(piece, source.points(), from, target.rows, &mut Prefetch::default());
        _leaving = Some(target.commit(Tag::new(2 + turn % 2)));
    }
    Ok(())
}
