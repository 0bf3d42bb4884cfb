//! The vector format of the PFA paper.

use std::fmt;

use num_complex::Complex;

use super::calls::Direction;
use super::shape::Geometry;
use super::{Fft, Float};
use crate::kernels::Points;
use crate::{Error, Result};

/// An image whose rows, or *traces*, are interleaved in groups of `width`, so that a vector
/// register holds the same point of neighbouring traces.
///
/// A plan with [`steps`](Fft::steps) transforms it as it is. Convert once, keep the image through all
/// processing, and convert back at the end.
///
/// ```
/// use cellrt::{Complex, Fft, VectorImage};
///
/// let mut image = VectorImage::from_scalar(&[Complex::new(1.0f32, 0.0); 15 * 28], [15, 28], 4)?;
/// let mut fft = Fft::new([15, 28])?.steps(3)?;
/// fft.forward_vector_in_place(&mut image)?;
/// image.set(0, 0, image.get(0, 0) * 2.0);
/// fft.inverse_vector_in_place(&mut image)?;
/// assert!((image.to_scalar()[100].re - 2.0).abs() < 1e-6);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone)]
pub struct VectorImage<T> {
    shape: [usize; 2],
    width: usize,
    reals: Vec<T>,
}

impl<T: Float> VectorImage<T> {
    /// An image of zeros.
    ///
    /// # Errors
    ///
    /// Unless the width is 4, 8, 16 or 32, if the shape has no points, or if memory is short.
    pub fn new(shape: [usize; 2], width: usize) -> Result<Self> {
        Error::check_width(width)?;
        Geometry::new(&shape)?;
        let len =
            shape.iter().map(|len| len.next_multiple_of(width)).fold(2, usize::saturating_mul);
        let reals = crate::kernels::table(len, std::iter::repeat(T::zeroed()))?;
        Ok(Self { shape, width, reals })
    }

    /// Converts a row-major image.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), or if `points` does not have that shape's size.
    pub fn from_scalar(points: &[Complex<T>], shape: [usize; 2], width: usize) -> Result<Self> {
        Error::check_size("the image", Geometry::new(&shape)?.points, points.len())?;
        let mut image = Self::new(shape, width)?;
        for (trace, points) in points.chunks(shape[1]).enumerate() {
            let first = image.place(trace, 0);
            for (element, z) in image.reals[first..].chunks_mut(2 * width).zip(points) {
                (element[0], element[width]) = (z.re, z.im);
            }
        }
        Ok(image)
    }

    /// The image in row-major order.
    pub fn to_scalar(&self) -> Vec<Complex<T>> {
        let mut points = Vec::with_capacity(self.shape[0] * self.shape[1]);
        for trace in 0..self.shape[0] {
            let elements =
                self.reals[self.place(trace, 0)..].chunks(2 * self.width).take(self.shape[1]);
            points.extend(elements.map(|element| Complex::new(element[0], element[self.width])));
        }
        points
    }

    /// The traces, and the points of each.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The traces in a group.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One point. Panics if the image has none there.
    pub fn get(&self, trace: usize, point: usize) -> Complex<T> {
        let place = self.place(trace, point);
        Complex::new(self.reals[place], self.reals[place + self.width])
    }

    /// Sets one point. Panics if the image has none there.
    pub fn set(&mut self, trace: usize, point: usize, z: Complex<T>) {
        let place = self.place(trace, point);
        (self.reals[place], self.reals[place + self.width]) = (z.re, z.im);
    }

    /// The format itself, which is the same on every CPU: group by group and point by point, `width`
    /// real parts and then `width` imaginary parts. Both axes are padded to a multiple of `width`.
    /// What the padding holds is unspecified, and never reaches a result.
    pub fn as_slice(&self) -> &[T] {
        &self.reals
    }

    /// The same, to change.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.reals
    }

    fn place(&self, trace: usize, point: usize) -> usize {
        let Self { shape, width, .. } = *self;
        assert!(
            trace < shape[0] && point < shape[1],
            "[{trace}, {point}] of an image of {shape:?}"
        );
        (trace / width * shape[1].next_multiple_of(width) + point) * 2 * width + trace % width
    }
}

impl<T> fmt::Debug for VectorImage<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VectorImage({:?}, {} wide)", self.shape, self.width)
    }
}

/// Transforms in the vector format. They fail unless the plan has [`steps`](Fft::steps), and the
/// images its shape and width.
impl<T: Float> Fft<T> {
    /// The forward transform of `input`, which stays untouched.
    pub fn forward_vector(
        &mut self,
        input: &VectorImage<T>,
        output: &mut VectorImage<T>,
    ) -> Result<()> {
        self.vectorized(Direction::Forward, Some(input), output)
    }

    /// The inverse transform of `input`, which stays untouched.
    pub fn inverse_vector(
        &mut self,
        input: &VectorImage<T>,
        output: &mut VectorImage<T>,
    ) -> Result<()> {
        self.vectorized(Direction::Inverse, Some(input), output)
    }

    /// Replaces `image` by its forward transform.
    pub fn forward_vector_in_place(&mut self, image: &mut VectorImage<T>) -> Result<()> {
        self.vectorized(Direction::Forward, None, image)
    }

    /// Replaces `image` by its inverse transform.
    pub fn inverse_vector_in_place(&mut self, image: &mut VectorImage<T>) -> Result<()> {
        self.vectorized(Direction::Inverse, None, image)
    }

    fn vectorized(
        &mut self,
        direction: Direction,
        input: Option<&VectorImage<T>>,
        output: &mut VectorImage<T>,
    ) -> Result<()> {
        let (width, to) = (output.width, Points::interleaved(output.reals.as_mut_ptr()));
        if input
            .into_iter()
            .chain([&*output])
            .any(|it| it.shape != self.shape() || it.width != width)
        {
            let what = "images in the vector format must have the plan's shape, and the same width";
            return Err(Error::Unsupported { what });
        }
        let from = input.map_or(to, |image| Points::interleaved(image.reals.as_ptr()));
        let batch = self.batch(direction, 1, from, to);
        // SAFETY: both images have the plan's shape, the schedule checks their width, and the
        // borrows keep them apart.
        unsafe { self.schedule()?.run_vectorized(&batch, width) }
    }
}
