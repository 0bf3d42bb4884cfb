//! The transforms of a plan: checking the caller's arrays, and making a batch of them.

use num_complex::Complex;

use super::{Fft, Float};
use crate::kernels::{Batch, Points, Schedule};
use crate::trace::Call;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Direction {
    Forward,
    Inverse,
}

impl<T: Float> Fft<T> {
    /// The forward transform of `input`, which stays untouched.
    #[inline]
    pub fn forward(&mut self, input: &[Complex<T>], output: &mut [Complex<T>]) -> Result<()> {
        self.out_of_place(Direction::Forward, input, output)
    }

    /// The inverse transform of `input`, which stays untouched.
    #[inline]
    pub fn inverse(&mut self, input: &[Complex<T>], output: &mut [Complex<T>]) -> Result<()> {
        self.out_of_place(Direction::Inverse, input, output)
    }

    /// Replaces `data` by its forward transform.
    #[inline]
    pub fn forward_in_place(&mut self, data: &mut [Complex<T>]) -> Result<()> {
        self.in_place(Direction::Forward, data)
    }

    /// Replaces `data` by its inverse transform.
    #[inline]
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

    #[inline(always)]
    fn out_of_place(
        &mut self,
        direction: Direction,
        input: &[Complex<T>],
        output: &mut [Complex<T>],
    ) -> Result<()> {
        // SAFETY: both have that many points, and the borrows keep them apart.
        unsafe { self.interleaved(direction, input, output, false) }
    }

    #[inline(always)]
    fn in_place(&mut self, direction: Direction, data: &mut [Complex<T>]) -> Result<()> {
        let data = std::ptr::from_mut(data);
        // SAFETY: the data has that many points, is borrowed exclusively, and is read as it is written.
        unsafe { self.interleaved(direction, data, data, true) }
    }

    /// # Safety
    ///
    /// The input is readable and the output writable. They are the same memory `in_place`, and otherwise apart.
    #[inline(always)]
    unsafe fn interleaved(
        &mut self,
        direction: Direction,
        input: *const [Complex<T>],
        output: *mut [Complex<T>],
        in_place: bool,
    ) -> Result<()> {
        let (is_inverse, scale) =
            (matches!(direction, Direction::Inverse), self.factors[direction as usize]);
        // SAFETY: the caller's promise.
        unsafe {
            match &self.small {
                Some(small)
                    if [input.len(), output.len()] == [self.len(); 2]
                        && (is_inverse || scale.is_none())
                        && !Call::is_wanted() =>
                {
                    small.run(
                        is_inverse,
                        input.cast(),
                        output.cast(),
                        scale.unwrap_or(T::nearest(1.0)),
                    );
                    Ok(())
                }
                _ => self.scheduled(direction, input, output, in_place),
            }
        }
    }

    /// The same, by way of the schedule.
    #[inline(never)]
    unsafe fn scheduled(
        &mut self,
        direction: Direction,
        input: *const [Complex<T>],
        output: *mut [Complex<T>],
        in_place: bool,
    ) -> Result<()> {
        if in_place && self.choice.geometry.spans.is_some() && !self.choice.geometry.is_symmetric()
        {
            return Err(Error::Unsupported {
                what: "in place, both arrays must have the same strides",
            });
        }
        let [from, to] = [input, output.cast_const()]
            .map(|array| (Points::interleaved(array.cast()), array.len()));
        // SAFETY: the caller's promise.
        unsafe { self.run(direction, from, to) }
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
