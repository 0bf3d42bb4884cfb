//! The transforms of a plan: checking the caller's arrays, and making a batch of them.

use num_complex::Complex;

use super::{Fft, Float};
use crate::kernels::{Batch, Points, Schedule};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Direction {
    Forward,
    Inverse,
}

impl<T: Float> Fft<T> {
    /// The forward transform of `input`, which stays untouched.
    pub fn forward(&mut self, input: &[Complex<T>], output: &mut [Complex<T>]) -> Result<()> {
        self.out_of_place(Direction::Forward, input, output)
    }

    /// The inverse transform of `input`, which stays untouched.
    pub fn inverse(&mut self, input: &[Complex<T>], output: &mut [Complex<T>]) -> Result<()> {
        self.out_of_place(Direction::Inverse, input, output)
    }

    /// Replaces `data` by its forward transform.
    pub fn forward_in_place(&mut self, data: &mut [Complex<T>]) -> Result<()> {
        self.in_place(Direction::Forward, data)
    }

    /// Replaces `data` by its inverse transform.
    pub fn inverse_in_place(&mut self, data: &mut [Complex<T>]) -> Result<()> {
        self.in_place(Direction::Inverse, data)
    }

    /// [`forward`](Self::forward), with real and imaginary parts in separate arrays.
    pub fn forward_split(
        &mut self,
        re: &[T],
        im: &[T],
        out_re: &mut [T],
        out_im: &mut [T],
    ) -> Result<()> {
        self.split(Direction::Forward, [re, im], [out_re, out_im])
    }

    /// [`inverse`](Self::inverse), with real and imaginary parts in separate arrays.
    pub fn inverse_split(
        &mut self,
        re: &[T],
        im: &[T],
        out_re: &mut [T],
        out_im: &mut [T],
    ) -> Result<()> {
        self.split(Direction::Inverse, [re, im], [out_re, out_im])
    }

    fn out_of_place(
        &mut self,
        direction: Direction,
        input: &[Complex<T>],
        output: &mut [Complex<T>],
    ) -> Result<()> {
        let from = (Points::interleaved(input.as_ptr().cast()), input.len());
        // SAFETY: both have that many points, and the borrows keep them apart.
        unsafe {
            self.run(
                direction,
                from,
                (Points::interleaved(output.as_mut_ptr().cast()), output.len()),
            )
        }
    }

    fn in_place(&mut self, direction: Direction, data: &mut [Complex<T>]) -> Result<()> {
        if self.choice.geometry.spans.is_some() && !self.choice.geometry.is_symmetric() {
            return Err(Error::Unsupported {
                what: "in place, both arrays must have the same strides",
            });
        }
        let data = (Points::interleaved(data.as_mut_ptr().cast()), data.len());
        // SAFETY: the data has that many points, is borrowed exclusively, and is read as it is written.
        unsafe { self.run(direction, data, data) }
    }

    fn split(
        &mut self,
        direction: Direction,
        [re, im]: [&[T]; 2],
        [out_re, out_im]: [&mut [T]; 2],
    ) -> Result<()> {
        Error::check_size("the imaginary input", re.len(), im.len())?;
        Error::check_size("the imaginary output", out_re.len(), out_im.len())?;
        let from = (Points::split(re.as_ptr(), im.as_ptr()), re.len());
        let to = (Points::split(out_re.as_mut_ptr(), out_im.as_mut_ptr()), out_re.len());
        // SAFETY: all have that many elements, and the borrows keep the outputs apart.
        unsafe { self.run(direction, from, to) }
    }

    /// # Safety
    ///
    /// The input has that many points to read and the output to write, in the same layout. They do
    /// not overlap, or are the same memory with the same strides.
    #[inline(always)]
    unsafe fn run(
        &mut self,
        direction: Direction,
        (input, points): (Points<T>, usize),
        (output, room): (Points<T>, usize),
    ) -> Result<()> {
        let len = self.len();
        let (count, input, output) = match &self.choice.geometry.spans {
            Some([from, to]) => (
                1,
                input.offset(from.origin("the input", points)?),
                output.offset(to.origin("the output", room)?),
            ),
            None => {
                Error::check_size("the output", points, room)?;
                (Error::check_batch(len, points)?, input, output)
            }
        };
        let batch = self.batch(direction, count, input, output);
        let schedule = self.schedule()?;
        // SAFETY: the caller's promise, and the arrays reach as far as the batch does.
        if batch.count == 0 { Ok(()) } else { unsafe { schedule.run(&batch) } }
    }

    #[inline]
    pub(super) fn batch(
        &self,
        direction: Direction,
        count: usize,
        input: Points<T>,
        output: Points<T>,
    ) -> Batch<T> {
        let (input, output) = match direction {
            Direction::Forward => (input, output),
            Direction::Inverse => (input.exchanged(), output.exchanged()),
        };
        Batch {
            count,
            input,
            output,
            strides: [self.len(); 2],
            scale: self.factors[direction as usize],
        }
    }

    #[inline]
    pub(super) fn schedule(&mut self) -> Result<&mut dyn Schedule<T>> {
        self.schedule.as_deref_mut().map(|schedule| schedule as _).map_err(|error| error.clone())
    }
}
