//! Views of matrices in the caller's slices.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::Float;
use crate::kernels::matmul::{BLOCK, Grid, Matrix};
use crate::{Error, Result, Simd};

/// A matrix to read, in a slice.
///
/// ```
/// use cellrt::MatRef;
///
/// let data = [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0];
/// let matrix = MatRef::row_major(&data, 2, 3)?;
/// assert_eq!((matrix.get(1, 0), matrix.transposed().get(1, 0)), (Some(4.0), Some(2.0)));
/// let right = MatRef::strided(&data[1..], 2, 2, [3, 1])?;
/// assert_eq!(right.get(1, 1), Some(6.0));
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct MatRef<'a, T>(pub(super) Matrix<T>, PhantomData<&'a [T]>);

/// A matrix to write, in a slice. What lies between its elements stays untouched.
///
/// ```
/// use cellrt::{MatMut, MatRef};
///
/// let (rows, mut columns) = ([1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0; 6]);
/// MatMut::column_major(&mut columns, 2, 3)?.copy_from(MatRef::row_major(&rows, 2, 3)?)?;
/// assert_eq!(columns, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
pub struct MatMut<'a, T>(pub(super) Matrix<T>, PhantomData<&'a mut [T]>);

// SAFETY: a `MatRef` is a set of `&T`.
unsafe impl<T: Sync> Send for MatRef<'_, T> {}
// SAFETY: a `MatMut` is a set of `&mut T`.
unsafe impl<T: Send> Send for MatMut<'_, T> {}

/// The elements of a matrix in the block layout: those of all its 64×64 blocks, whole or not.
/// A matrix too large for any slice gives `usize::MAX`.
///
/// ```
/// assert_eq!(cellrt::blocked_len(128, 65), 4 * 64 * 64);
/// ```
pub fn blocked_len(rows: usize, columns: usize) -> usize {
    rows.div_ceil(BLOCK).saturating_mul(columns.div_ceil(BLOCK)).saturating_mul(BLOCK * BLOCK)
}

/// A matrix that is all of `data`, which must have `len` elements.
#[inline]
fn packed<T: Copy>(
    data: NonNull<[T]>,
    shape: [usize; 2],
    len: usize,
    pitch: usize,
) -> Result<Matrix<T>> {
    if data.len() != len {
        return Err(Error::Matrix { shape, expected: len, got: data.len() });
    }
    Ok(Matrix::new(Grid::row_major(data.cast().as_ptr(), pitch), shape))
}

/// Where element (0, 0) is, if the matrix fits in `data`.
fn origin<T>(data: NonNull<[T]>, shape: [usize; 2], steps: [isize; 2]) -> Result<*mut T> {
    let reach = [0, 1].map(|side| {
        if shape.contains(&0) {
            0
        } else {
            (shape[side] - 1).saturating_mul(steps[side].unsigned_abs())
        }
    });
    let expected =
        reach[0].saturating_add(reach[1]).saturating_add(usize::from(!shape.contains(&0)));
    if data.len() < expected {
        return Err(Error::Matrix { shape, expected, got: data.len() });
    }
    let origin = (0..2).filter(|&side| steps[side] < 0).map(|side| reach[side]).sum();
    Ok(data.cast::<T>().as_ptr().wrapping_add(origin))
}

/// Whether two elements of a matrix that fits in a slice have the same place.
fn overlaps([rows, columns]: [usize; 2], steps: [isize; 2]) -> bool {
    let [down, across] = steps.map(isize::unsigned_abs);
    match num_integer::gcd(down, across) {
        _ if rows == 0 || columns == 0 => false,
        0 => rows > 1 || columns > 1,
        // The fewest rows down that some columns across make up for.
        common => across / common < rows && down / common < columns,
    }
}

/// Defines what the two kinds of view have in common.
macro_rules! view {
    ($View:ident, $may_overlap:literal $(, $mut:tt)?) => {
        impl<'a, T: Float> $View<'a, T> {
            /// A matrix whose rows follow each other in `data`.
            ///
            /// # Errors
            ///
            /// Unless `data` has exactly `rows · columns` elements.
            #[inline]
            pub fn row_major(data: &'a $($mut)? [T], rows: usize, columns: usize) -> Result<Self> {
                let len = rows.saturating_mul(columns);
                Ok(Self(packed(data.into(), [rows, columns], len, columns)?, PhantomData))
            }

            /// A matrix whose columns follow each other, with the same errors.
            #[inline]
            pub fn column_major(data: &'a $($mut)? [T], rows: usize, columns: usize) -> Result<Self> {
                let len = rows.saturating_mul(columns);
                let Matrix { grid, .. } = packed(data.into(), [rows, columns], len, columns)?;
                let grid = Grid::row_major(grid.start, rows).transposed();
                Ok(Self(Matrix::new(grid, [rows, columns]), PhantomData))
            }

            /// A matrix with `strides` elements from one row to the next, and from one column to the next.
            ///
            /// Strides may be negative, and those of a [`MatRef`] 0. `data` starts at the element with
            /// the lowest address, and may go on beyond the highest.
            ///
            /// # Errors
            ///
            /// If `data` is too short, or two elements of a [`MatMut`] have the same place.
            pub fn strided(
                data: &'a $($mut)? [T],
                rows: usize,
                columns: usize,
                strides: [isize; 2],
            ) -> Result<Self> {
                let start = origin(data.into(), [rows, columns], strides)?;
                // SAFETY: all elements lie in `data`.
                unsafe { Self::from_raw(start, [rows, columns], strides) }
            }

            /// As [`strided`](Self::strided), from the address of element (0, 0), for matrices that another
            /// language owns. What lies between the elements is not borrowed, and may be another matrix.
            ///
            /// # Safety
            ///
            /// All elements are in one allocation, and may be borrowed in this view's way for `'a`.
            #[inline]
            pub unsafe fn from_raw(start: *mut T, shape: [usize; 2], strides: [isize; 2]) -> Result<Self> {
                if !$may_overlap && overlaps(shape, strides) {
                    return Err(Error::Overlap { shape, strides });
                }
                Ok(Self(Matrix::new(Grid { start, steps: strides }, shape), PhantomData))
            }

            /// A matrix in the block layout: row-major blocks of 64×64 elements, which follow each other
            /// row by row. Blocks at the edges take their whole room, and the rest of it is never touched.
            ///
            /// # Errors
            ///
            /// Unless `data` has exactly [`blocked_len`] elements.
            pub fn blocked(data: &'a $($mut)? [T], rows: usize, columns: usize) -> Result<Self> {
                let first = packed(data.into(), [rows, columns], blocked_len(rows, columns), BLOCK)?;
                let leaps = [blocked_len(1, columns), BLOCK * BLOCK].map(|leap| leap as isize);
                Ok(Self(Matrix { leaps: Some(leaps), ..first }, PhantomData))
            }

            /// The same elements with rows and columns exchanged. Nothing is copied.
            #[must_use]
            #[inline]
            pub fn transposed(self) -> Self {
                Self(self.0.transposed(), PhantomData)
            }

            /// The number of rows and of columns.
            pub fn shape(&self) -> [usize; 2] {
                self.0.shape
            }

            /// An element, if the matrix has it.
            pub fn get(&self, row: usize, column: usize) -> Option<T> {
                let [rows, columns] = self.0.shape;
                // SAFETY: the view borrows all its elements.
                (row < rows && column < columns).then(|| unsafe { *self.0.from(row, column).start })
            }
        }

        /// Shows the shape and the strides.
        impl<T> fmt::Debug for $View<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let Matrix { grid: Grid { steps, .. }, shape: [rows, columns], leaps } = &self.0;
                let blocks = if leaps.is_some() { " within blocks" } else { "" };
                write!(f, "{}({rows}×{columns}, strides {steps:?}{blocks})", stringify!($View))
            }
        }
    };
}

view!(MatRef, true);
view!(MatMut, false, mut);

impl<T: Float> MatMut<'_, T> {
    /// The same matrix, to read.
    pub fn as_ref(&self) -> MatRef<'_, T> {
        MatRef(self.0, PhantomData)
    }

    /// The same matrix, to hand to one call and use again after it.
    pub fn as_mut(&mut self) -> MatMut<'_, T> {
        MatMut(self.0, PhantomData)
    }

    /// Copies the elements of `source`, and so converts between any two layouts.
    ///
    /// # Errors
    ///
    /// If the shapes differ, or if [`Simd::detect`] fails.
    pub fn copy_from(&mut self, source: MatRef<'_, T>) -> Result<()> {
        Error::check_shapes("the source", source.shape(), "the target", self.shape())?;
        // SAFETY: the views borrow their elements, this one exclusively.
        unsafe { T::convert(Simd::detect()?, &source.0, &self.0) };
        Ok(())
    }
}
