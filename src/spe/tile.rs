//! Tiles: the way to write one program that is at home on both buses.
//!
//! On the DMA bus a tile is a buffer in the local store, which a get fills or a put drains. On the
//! direct bus it is the main memory itself, and nothing is copied.

use std::ops::Deref;

use bytemuck::Pod;

use super::context::Core;
use super::{Buffer, Spe, Transfer};
use crate::Result;
use crate::eib::{Bus, Extent, Region, RegionMut, Tag};

/// Rows of main memory, at hand to read.
///
/// ```
/// use cellrt::{Region, Runtime, Tag};
///
/// let matrix = [1, 2, 3, 4, 5, 6];
/// let sums = Runtime::new()?.run([Region::strided(&matrix, 2, 1, 3)?], |spe, column| {
///     let tile = spe.read(Tag::new(0), column)?.wait();
///     Ok(tile.row(0)[0] + tile.row(1)[0])
/// })?;
/// assert_eq!(sums, [5]);
/// # Ok::<(), cellrt::Error>(())
/// ```
pub struct Tile<'spe, T> {
    /// The first element. It is in `buffer` if there is one, and otherwise borrowed for the job.
    start: *mut T,
    rows: usize,
    len: usize,
    stride: usize,
    buffer: Option<Buffer<'spe, T>>,
}

/// Rows of main memory, at hand to write. Until they are [committed](Self::commit), what main
/// memory holds there is unspecified.
///
/// ```
/// use cellrt::{Runtime, Tag};
///
/// let mut data = [1, 2, 3];
/// Runtime::new()?.run([&mut data[..]], |spe, data| {
///     let mut tile = spe.update(Tag::new(0), data)?.wait();
///     tile.row_mut(0).reverse();
///     tile.commit(Tag::new(0)).wait();
///     Ok(())
/// })?;
/// assert_eq!(data, [3, 2, 1]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[must_use = "a tile must be committed"]
pub struct TileMut<'spe, T> {
    core: &'spe Core<'spe>,
    tile: Tile<'spe, T>,
    /// Borrowed exclusively for the job.
    home: Extent,
}

impl<T> Tile<'_, T> {
    /// All rows.
    #[inline]
    pub fn region(&self) -> Region<'_, T> {
        // SAFETY: the invariant of `start`.
        unsafe { Region::from_raw(self.start, self.rows, self.len, self.stride) }
    }

    /// Row `row`. Panics if there is none.
    pub fn row(&self, row: usize) -> &[T] {
        self.region().row(row)
    }

    /// The first element and the stride, for a kernel whose tiles may be the same memory.
    #[inline]
    pub(crate) fn raw(&self) -> (*mut T, usize) {
        (self.start, self.stride)
    }
}

impl<'spe, T> TileMut<'spe, T> {
    /// All rows.
    pub fn region_mut(&mut self) -> RegionMut<'_, T> {
        let Tile { start, rows, len, stride, .. } = self.tile;
        // SAFETY: the tile's own buffer, or `home`.
        unsafe { RegionMut::from_raw(start, rows, len, stride) }
    }

    /// Row `row`. Panics if there is none.
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        self.region_mut().into_row(row)
    }

    /// Starts to write the tile back.
    #[inline]
    pub fn commit(self, tag: Tag) -> Transfer<'spe, Tile<'spe, T>> {
        // SAFETY: the invariant of `home`.
        unsafe { self.tile.transfer(self.core, tag, self.home, false) }
    }
}

impl<'spe, T> Deref for TileMut<'spe, T> {
    type Target = Tile<'spe, T>;

    fn deref(&self) -> &Self::Target {
        &self.tile
    }
}

impl<'spe, T> Tile<'spe, T> {
    /// Copies between the tile's buffer, if it has one, and `home`.
    ///
    /// # Safety
    ///
    /// `home` has the tile's shape, and is borrowed, as the direction needs, until the job ends.
    #[inline]
    unsafe fn transfer(
        mut self,
        core: &'spe Core<'spe>,
        tag: Tag,
        home: Extent,
        get: bool,
    ) -> Transfer<'spe, Self> {
        let Some(buffer) = self.buffer.take() else { return Transfer::idle(core, self) };
        // SAFETY: the caller's promise.
        let transfer = unsafe { Transfer::from(buffer).with_memory(tag, home, get) };
        transfer
            .expect("the buffer has the tile's size")
            .map(|buffer| Self { buffer: Some(buffer), ..self })
    }
}

impl<'env> Spe<'_, 'env> {
    #[inline]
    fn tile<T: Pod>(&self, region: Region<'_, T>) -> Result<Tile<'_, T>> {
        let (start, rows, len, stride) = region.into_raw();
        if self.bus() == Bus::Direct {
            return Ok(Tile { start, rows, len, stride, buffer: None });
        }
        let buffer = self.alloc(rows.saturating_mul(len))?;
        Ok(Tile { start: buffer.start(), rows, len, stride: len, buffer: Some(buffer) })
    }

    /// Starts to fetch a tile.
    ///
    /// # Errors
    ///
    /// On the DMA bus, if the local store has no room for it.
    #[inline]
    pub fn read<T: Pod + Sync>(
        &self,
        tag: Tag,
        from: impl Into<Region<'env, T>>,
    ) -> Result<Transfer<'_, Tile<'_, T>>> {
        let from = from.into();
        // SAFETY: `'env` outlives the job.
        Ok(unsafe { self.tile(from)?.transfer(&self.core, tag, from.extent(), true) })
    }

    /// Opens a tile to compute into. What it holds at first is unspecified.
    ///
    /// # Errors
    ///
    /// On the DMA bus, if the local store has no room for it.
    #[inline]
    pub fn write<T: Pod + Send>(
        &self,
        to: impl Into<RegionMut<'env, T>>,
    ) -> Result<TileMut<'_, T>> {
        let to = to.into();
        Ok(TileMut { core: &self.core, tile: self.tile(to.as_region())?, home: to.extent() })
    }

    /// Starts to fetch a tile that is to be changed in place.
    ///
    /// # Errors
    ///
    /// On the DMA bus, if the local store has no room for it.
    pub fn update<T: Pod + Send>(
        &self,
        tag: Tag,
        place: impl Into<RegionMut<'env, T>>,
    ) -> Result<Transfer<'_, TileMut<'_, T>>> {
        let TileMut { core, tile, home } = self.write(place)?;
        // SAFETY: the invariant of `home`.
        Ok(unsafe { tile.transfer(core, tag, home, true) }.map(|tile| TileMut { core, tile, home }))
    }
}
