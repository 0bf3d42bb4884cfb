//! numpy's arrays, as the kernels can take them.
//!
//! As in numpy itself, a program must not change an array on one thread while a call uses it on another.

use std::marker::PhantomData;
use std::ops::Range;

use cellrt::{Complex, Float};
use numpy::npyffi::{NPY_ARRAY_WRITEABLE, PY_ARRAY_API};
use numpy::prelude::*;
use numpy::{Element, PyArrayDescr, PyUntypedArray};
use pyo3::prelude::*;

/// A precision, with numpy's types.
pub trait Precision: Float + Default + From<f32> {
    /// The type of elements of one real, or of two.
    fn dtype(py: Python, width: usize) -> Bound<PyArrayDescr>;
}

impl<T: Float + Default + From<f32> + Element> Precision for T
where
    Complex<T>: Element,
{
    fn dtype(py: Python, width: usize) -> Bound<PyArrayDescr> {
        if width == 1 { T::get_dtype(py) } else { Complex::<T>::get_dtype(py) }
    }
}

/// An aligned array in native byte order, whose elements are `width` reals and a whole number of elements apart.
pub struct Array<'a, 'py, T> {
    array: &'a Bound<'py, PyUntypedArray>,
    width: usize,
    real: PhantomData<T>,
}

impl<'a, 'py, T: Precision> Array<'a, 'py, T> {
    /// `object`, if it is such an array.
    #[inline]
    pub fn of(object: &'a Bound<'py, PyAny>, width: usize) -> Option<Self> {
        let array = object.cast::<PyUntypedArray>().ok()?;
        let size = (width * size_of::<T>()) as isize;
        let is_regular =
            array.is_c_contiguous() || array.strides().iter().all(|stride| stride % size == 0);
        (is_regular
            && array.is_aligned()
            && array.dtype().is_equiv_to(&T::dtype(object.py(), width)))
        .then_some(Self { array, width, real: PhantomData })
    }

    pub fn shape(&self) -> &'a [usize] {
        self.array.shape()
    }

    /// In elements.
    pub fn strides(&self) -> impl Iterator<Item = isize> {
        let size = (self.width * size_of::<T>()) as isize;
        self.array.strides().iter().map(move |stride| stride / size)
    }

    pub fn is_packed(&self) -> bool {
        self.array.is_c_contiguous()
    }

    /// Whether it is packed, and may be written.
    pub fn is_target(&self) -> bool {
        // SAFETY: the array is alive.
        self.is_packed()
            && unsafe { (*self.array.as_array_ptr()).fields.flags } & NPY_ARRAY_WRITEABLE != 0
    }

    /// The element whose indices are all 0.
    pub fn origin(&self) -> *mut T {
        // SAFETY: the array is alive.
        unsafe { (*self.array.as_array_ptr()).fields.data.cast() }
    }

    /// The reals from its lowest to its highest.
    #[inline]
    pub fn span(&self) -> *mut [T] {
        let (mut below, mut elements) = (0, self.array.len());
        if elements == 0 {
            return std::ptr::slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0);
        }
        if !self.is_packed() {
            let reaches = || {
                self.shape()
                    .iter()
                    .zip(self.strides())
                    .map(|(&len, stride)| (len - 1) as isize * stride)
            };
            below = reaches().filter(|&reach| reach < 0).map(isize::unsigned_abs).sum();
            elements = 1 + reaches().map(isize::unsigned_abs).sum::<usize>();
        }
        std::ptr::slice_from_raw_parts_mut(
            self.origin().wrapping_sub(below * self.width),
            elements * self.width,
        )
    }

    /// The reals of an array that must be packed.
    pub fn reals(&self) -> Option<&'a [T]> {
        // SAFETY: the array holds them, and is borrowed.
        self.is_packed().then(|| unsafe { &*self.span() })
    }
}

pub fn overlap<T>(a: *mut [T], b: *mut [T]) -> bool {
    let [a, b]: [Range<usize>; 2] =
        [a, b].map(|it| it.addr()..it.addr() + it.len() * size_of::<T>());
    a.start < b.end && b.start < a.end
}

/// `numpy.empty`, for a shape of `batch` and then `each`.
#[inline]
pub fn empty<'py>(
    dtype: Bound<'py, PyArrayDescr>,
    batch: &[usize],
    each: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    let (py, rank, mut shape) = (dtype.py(), batch.len() + each.len(), [0; cellrt::MAX_RANK]);
    shape[..rank]
        .iter_mut()
        .zip(batch.iter().chain(each))
        .for_each(|(len, &it)| *len = it as isize);
    // SAFETY: `shape` has that rank, and the call takes over the type's reference.
    unsafe {
        let array = PY_ARRAY_API.PyArray_Empty(
            py,
            rank as i32,
            shape.as_mut_ptr(),
            dtype.into_dtype_ptr(),
            0,
        );
        Bound::from_owned_ptr_or_err(py, array)
    }
}
