//! Strided pieces of memory: what a DMA list describes.

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::simd::copy_past_the_cache;
use crate::{Error, Result};

/// `rows` rows of `row_bytes` bytes, `stride` bytes apart. It carries no right to touch them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub start: *mut u8,
    pub rows: usize,
    pub row_bytes: usize,
    pub stride: usize,
}

impl Extent {
    #[inline]
    pub fn bytes(self) -> usize {
        self.rows * self.row_bytes
    }

    /// The runs of neighbouring bytes, and their length.
    pub fn runs(self) -> (usize, usize) {
        let is_one = self.stride == self.row_bytes || self.row_bytes == 0;
        if is_one { (1, self.bytes()) } else { (self.rows, self.row_bytes) }
    }

    /// The same rows with no gaps, at `start`.
    #[inline]
    pub fn packed_at(self, start: *mut u8) -> Self {
        Self { start, stride: self.row_bytes, ..self }
    }

    /// Copies the rows into `to`, which has the same shape, for this core or `for_another` to read.
    ///
    /// # Safety
    ///
    /// `self` is readable and `to` writable, and they do not overlap.
    pub unsafe fn copy_to(self, to: Self, for_another: bool) {
        // Gaps on either side keep the rows apart.
        let (rows, bytes) = if to.stride == to.row_bytes { self } else { to }.runs();
        let row = |extent: Self, row: usize| extent.start.wrapping_add(row * extent.stride);
        let rows = (0..rows).map(|i| (row(self, i).cast_const(), row(to, i)));
        // SAFETY: the caller's promise.
        unsafe {
            if for_another {
                copy_past_the_cache(rows, bytes);
            } else {
                rows.for_each(|(from, to)| from.copy_to_nonoverlapping(to, bytes));
            }
        }
    }
}

/// The shape that both kinds of region share. Rows to write do not overlap.
#[derive(Debug)]
struct Shape<T> {
    start: *mut T,
    rows: usize,
    len: usize,
    stride: usize,
}

impl<T> Clone for Shape<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Shape<T> {}

impl<T> Shape<T> {
    fn flat(data: *mut [T]) -> Self {
        Self { start: data.cast(), rows: 1, len: data.len(), stride: data.len() }
    }

    fn strided(data: *mut [T], rows: usize, len: usize, stride: usize) -> Result<Self> {
        Error::check_range("the length of a row", 0, stride, len)?;
        let reach =
            rows.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(len));
        Error::check_range("the reach of a region", 0, data.len().min(usize::MAX - 1), reach)?;
        // Without a second row the stride is arbitrary, and must not overflow when made bytes.
        Ok(Self {
            start: data.cast(),
            rows,
            len,
            stride: if rows > 1 { stride } else { len.min(reach) },
        })
    }

    fn row(self, row: usize) -> *mut [T] {
        assert!(row < self.rows, "row {row} of a region of {} rows", self.rows);
        std::ptr::slice_from_raw_parts_mut(self.start.wrapping_add(row * self.stride), self.len)
    }

    fn split_rows(self, at: usize) -> [Self; 2] {
        assert!(at <= self.rows, "split at row {at} of a region of {} rows", self.rows);
        let start = self.start.wrapping_add(at * self.stride);
        [Self { rows: at, ..self }, Self { start, rows: self.rows - at, ..self }]
    }

    fn split_columns(self, at: usize) -> [Self; 2] {
        assert!(at <= self.len, "split at column {at} of a region of {} columns", self.len);
        let start = self.start.wrapping_add(at);
        [Self { len: at, ..self }, Self { start, len: self.len - at, ..self }]
    }

    #[inline]
    fn extent(self) -> Extent {
        let size = size_of::<T>();
        let row_bytes = if self.rows == 0 { 0 } else { self.len * size };
        Extent { start: self.start.cast(), rows: self.rows, row_bytes, stride: self.stride * size }
    }
}

/// Evenly spaced rows of a borrowed array: the source of a get. A slice converts to one row.
///
/// ```
/// use cellrt::Region;
///
/// let matrix = [1, 2, 3, 4, 5, 6];
/// let right = Region::strided(&matrix[1..], 2, 2, 3)?;
/// assert_eq!([right.row(0), right.row(1)], [[2, 3], [5, 6]]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Region<'a, T>(Shape<T>, PhantomData<&'a [T]>);

/// Evenly spaced rows of a mutably borrowed array: the destination of a put.
///
/// ```
/// use cellrt::RegionMut;
///
/// let mut matrix = [0; 6];
/// let (mut left, mut right) = RegionMut::strided(&mut matrix, 2, 3, 3)?.split_columns(1);
/// left.row_mut(1).fill(1);
/// right.row_mut(0).fill(2);
/// assert_eq!(matrix, [0, 2, 2, 1, 0, 0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Debug)]
pub struct RegionMut<'a, T>(Shape<T>, PhantomData<&'a mut [T]>);

// SAFETY: a `Region` is a set of `&[T]`.
unsafe impl<T: Sync> Send for Region<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Region<'_, T> {}
// SAFETY: a `RegionMut` is a set of `&mut [T]`.
unsafe impl<T: Send> Send for RegionMut<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for RegionMut<'_, T> {}

/// Defines what the two kinds of region have in common.
macro_rules! region {
    ($Region:ident $(, $mut:tt)?) => {
        impl<'a, T> $Region<'a, T> {
            /// `rows` rows of `len` elements from the start of `data`, `stride` elements apart.
            ///
            /// # Errors
            ///
            /// If the rows overlap, or reach past the end of `data`.
            pub fn strided(data: &'a $($mut)? [T], rows: usize, len: usize, stride: usize) -> Result<Self> {
                Ok(Self(Shape::strided(NonNull::from(data).as_ptr(), rows, len, stride)?, PhantomData))
            }

            /// # Safety
            ///
            /// The rows may be borrowed in this way, all at once, for `'a`, or at least from
            /// when they are first touched until the last transfer of them completes.
            #[inline]
            pub(crate) unsafe fn from_raw(start: *mut T, rows: usize, len: usize, stride: usize) -> Self {
                Self(Shape { start, rows, len, stride }, PhantomData)
            }

            /// The number of rows.
            pub fn rows(&self) -> usize {
                self.0.rows
            }

            /// The elements in each row.
            pub fn row_len(&self) -> usize {
                self.0.len
            }

            /// The rows before `at`, and the rest. Panics if there are fewer.
            pub fn split_rows(self, at: usize) -> (Self, Self) {
                self.0.split_rows(at).map(|shape| Self(shape, PhantomData)).into()
            }

            /// The columns before `at`, and the rest. Panics if there are fewer.
            pub fn split_columns(self, at: usize) -> (Self, Self) {
                self.0.split_columns(at).map(|shape| Self(shape, PhantomData)).into()
            }

            #[inline]
            pub(crate) fn extent(&self) -> Extent {
                self.0.extent()
            }
        }

        impl<'a, T> From<&'a $($mut)? [T]> for $Region<'a, T> {
            fn from(data: &'a $($mut)? [T]) -> Self {
                Self(Shape::flat(NonNull::from(data).as_ptr()), PhantomData)
            }
        }
    };
}

region!(Region);
region!(RegionMut, mut);

impl<'a, T> Region<'a, T> {
    /// Row `row`. Panics if there is none.
    pub fn row(&self, row: usize) -> &'a [T] {
        // SAFETY: the region borrows its rows for `'a`.
        unsafe { &*self.0.row(row) }
    }

    /// The arguments of [`from_raw`](Self::from_raw).
    #[inline]
    pub(crate) fn into_raw(self) -> (*mut T, usize, usize, usize) {
        (self.0.start, self.0.rows, self.0.len, self.0.stride)
    }
}

impl<'a, T> RegionMut<'a, T> {
    /// Row `row`, for as long as the region's borrow. Panics if there is none.
    pub fn into_row(self, row: usize) -> &'a mut [T] {
        // SAFETY: the region borrows its rows exclusively for `'a`, and is given up.
        unsafe { &mut *self.0.row(row) }
    }

    /// Row `row`. Panics if there is none.
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        RegionMut(self.0, PhantomData).into_row(row)
    }

    /// The same rows, to read.
    pub fn as_region(&self) -> Region<'_, T> {
        Region(self.0, PhantomData)
    }
}
