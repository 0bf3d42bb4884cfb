//! The two ways that a filter runs.

use std::fmt;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;

use super::float::Choice;
use super::halving::{CHUNK_BYTES, grown};
use super::{Fft, Float, Norm, RealFft};
use crate::kernels::{Batch, Points, Response, Schedule};
use crate::{Result, Runtime, Simd};

pub enum Filtering<T> {
    /// One SPE program, for rows of `points`, or of as many pairs of real samples.
    Lines { points: usize, schedule: Box<dyn Schedule<T>> },
    /// The spectrum passes through main memory, and the calling thread changes it.
    Staged { transforms: Transforms<T>, spectra: Vec<Complex<T>> },
}

/// Both directions, for signals as slices of reals.
pub enum Transforms<T> {
    Complex(Box<Fft<T>>),
    Real(Box<RealFft<T>>),
}

impl<T: Float> Transforms<T> {
    pub fn new(choice: &Choice, is_real: bool) -> Result<Self> {
        Ok(match is_real {
            true => Self::Real(
                RealFft::planned(choice.clone(), choice.geometry.shape.len() - 1)?.into(),
            ),
            false => Self::Complex(Fft::planned(choice.clone(), Norm::Backward)?.into()),
        })
    }

    pub fn bins(&self) -> usize {
        match self {
            Self::Complex(fft) => fft.len(),
            Self::Real(fft) => fft.bins_len(),
        }
    }

    pub fn forward(&mut self, signal: &[T], spectra: &mut [Complex<T>]) -> Result<()> {
        match self {
            Self::Complex(fft) => fft.forward(cast_slice(signal), spectra),
            Self::Real(fft) => fft.forward(signal, spectra),
        }
    }

    fn inverse(&mut self, spectra: &[Complex<T>], signal: &mut [T]) -> Result<()> {
        match self {
            Self::Complex(fft) => fft.inverse(spectra, cast_slice_mut(signal)),
            Self::Real(fft) => fft.inverse(spectra, signal),
        }
    }
}

impl<T: Float> Filtering<T> {
    pub fn new(choice: &Choice, is_real: bool, response: &Response<T>) -> Result<Self> {
        let (len, shape) = (choice.geometry.points, &choice.geometry.shape);
        if shape.last() == Some(&len) && (!is_real || len.is_multiple_of(2)) {
            let points = len >> usize::from(is_real);
            if let Some(schedule) = T::filter(points, is_real, response, choice.host())? {
                return Ok(Self::Lines { points, schedule });
            }
        }
        Ok(Self::Staged { transforms: Transforms::new(choice, is_real)?, spectra: Vec::new() })
    }

    pub fn fork(&self, runtime: Option<&Runtime>) -> Result<Self> {
        let transforms = match self {
            Self::Lines { points, schedule } => {
                return Ok(Self::Lines { points: *points, schedule: schedule.fork(runtime)? });
            }
            Self::Staged { transforms, .. } => match transforms {
                Transforms::Complex(fft) => Transforms::Complex(fft.fork(runtime).into()),
                Transforms::Real(fft) => Transforms::Real(fft.fork(runtime).into()),
            },
        };
        Ok(Self::Staged { transforms, spectra: Vec::new() })
    }

    /// Filters `count` arrays into `output`, from an input of the same length or else in place.
    #[inline]
    pub fn run(
        &mut self,
        response: &Response<T>,
        simd: Simd,
        count: usize,
        input: Option<&[T]>,
        output: &mut [T],
    ) -> Result<()> {
        match self {
            _ if count == 0 => Ok(()),
            Self::Lines { points, schedule } => {
                let is_whole = |len| len == 2 * count * *points;
                assert!(is_whole(output.len()) && input.is_none_or(|it| is_whole(it.len())));
                let batch =
                    Batch::in_place(Points::interleaved(output.as_mut_ptr()), count, *points);
                let input = input.map_or(batch.input, |input| Points::interleaved(input.as_ptr()));
                // SAFETY: both slices hold the batch, and the borrows keep them apart.
                unsafe { schedule.run(&Batch { input, ..batch }) }
            }
            Self::Staged { transforms, spectra } => {
                let (bins, reals) = (transforms.bins(), output.len() / count);
                let chunk = reals * CHUNK_BYTES.div_ceil(bins * size_of::<Complex<T>>());
                for (index, output) in output.chunks_mut(chunk).enumerate() {
                    let spectra = grown(spectra, output.len() / reals * bins)?;
                    let input =
                        input.map_or(&*output, |input| &input[index * chunk..][..output.len()]);
                    transforms.forward(input, spectra)?;
                    spectra
                        .chunks_mut(bins)
                        .for_each(|spectrum| T::respond(response, spectrum, simd));
                    transforms.inverse(spectra, output)?;
                }
                Ok(())
            }
        }
    }
}

impl<T> fmt::Display for Filtering<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lines { schedule, .. } => schedule.fmt(f),
            Self::Staged { transforms, .. } => match transforms {
                Transforms::Complex(fft) => write!(f, "through main memory, by {fft:?}"),
                Transforms::Real(fft) => write!(f, "through main memory, by {fft:?}"),
            },
        }
    }
}
