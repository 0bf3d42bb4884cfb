//! A real transform along the one axis that is shorter in the spectrum.

use std::fmt;

use bytemuck::Zeroable;
use num_complex::Complex;

use super::float::Choice;
use super::shape::Geometry;
use super::{Fft, Float, Norm};
use crate::kernels::{Batch, Points, Schedule, Short, ask_for, table};
use crate::{Result, Runtime};

/// Arrays pass through a buffer together up to this size, at which SPEs share them.
pub const CHUNK_BYTES: usize = 1 << 20;

/// The first `len` elements of a buffer, which grows if it must.
pub fn grown<X: Zeroable + Clone>(buffer: &mut Vec<X>, len: usize) -> Result<&mut [X]> {
    if buffer.len() < len {
        *buffer = table(len, std::iter::repeat(X::zeroed()))?;
    }
    Ok(&mut buffer[..len])
}

/// Its calls take any number of whole *slabs*: the axis, with all that follow it.
pub enum Halving<T> {
    /// Rows of an even length are transformed as `half` pairs of samples, forward and inverse.
    Paired { half: usize, schedules: [Box<dyn Schedule<T>>; 2], short: Option<Short<T>> },
    /// Any other slab is copied to a complex one, of the axis and the rest.
    Widened { fft: Box<Fft<T>>, buffer: Vec<Complex<T>> },
}

impl<T: Float> Halving<T> {
    pub fn new(choice: &Choice, axis: usize) -> Result<Self> {
        let shape = &choice.geometry.shape;
        ask_for::<[T; 2]>(choice.geometry.transformed())?;
        let (n, rest) = (shape[axis], shape[axis + 1..].iter().product());
        if rest == 1 && n.is_multiple_of(2) {
            let (half, host) = (n / 2, choice.host());
            return Ok(Self::Paired {
                half,
                schedules: T::real(half, host)?,
                short: T::short(half, host)?,
            });
        }
        let mut slab = Geometry::new(&[n, rest])?;
        slab.choose(&[0])?;
        Ok(Self::Widened {
            fft: Fft::planned(choice.of(slab), Norm::None)?.into(),
            buffer: Vec::new(),
        })
    }

    pub fn fork(&self, runtime: Option<&Runtime>) -> Result<Self> {
        Ok(match self {
            Self::Paired { half, schedules: [forward, inverse], short } => Self::Paired {
                half: *half,
                short: short.clone(),
                schedules: [forward.fork(runtime)?, inverse.fork(runtime)?],
            },
            Self::Widened { fft, .. } => {
                Self::Widened { fft: fft.fork(runtime).into(), buffer: Vec::new() }
            }
        })
    }

    /// Code for one row, which is faster than the way through the schedules.
    #[inline(always)]
    pub fn short(&self) -> Option<&Short<T>> {
        if let Self::Paired { short, .. } = self { short.as_ref() } else { None }
    }

    #[inline]
    pub fn forward(
        &mut self,
        samples: &[T],
        bins: &mut [Complex<T>],
        scale: Option<T>,
    ) -> Result<()> {
        match self {
            Self::Paired { half, schedules: [forward, _], .. } => run(
                &mut **forward,
                (samples, *half),
                (bytemuck::cast_slice_mut(bins), *half + 1),
                scale,
            ),
            Self::Widened { fft, buffer } => {
                let (slabs, scale) = (Slabs::of(fft), scale.unwrap_or(T::nearest(1.0)));
                let chunks = bins.chunks_mut(slabs.together * slabs.kept);
                samples.chunks(slabs.together * slabs.len).zip(chunks).try_for_each(
                    |(samples, bins)| {
                        let wide = grown(buffer, samples.len())?;
                        wide.iter_mut()
                            .zip(samples)
                            .for_each(|(z, &x)| *z = Complex::new(x, T::zeroed()));
                        fft.forward_in_place(wide)?;
                        for (bins, wide) in bins.chunks_mut(slabs.kept).zip(wide.chunks(slabs.len))
                        {
                            for (bin, z) in bins.iter_mut().zip(wide) {
                                *bin = Complex::new(z.re * scale, z.im * scale);
                            }
                            slabs.make_real(bins);
                        }
                        Ok(())
                    },
                )
            }
        }
    }

    #[inline]
    pub fn inverse(
        &mut self,
        bins: &[Complex<T>],
        samples: &mut [T],
        scale: Option<T>,
    ) -> Result<()> {
        match self {
            Self::Paired { half, schedules: [_, inverse], .. } => run(
                &mut **inverse,
                (bytemuck::cast_slice(bins), *half + 1),
                (samples, *half),
                scale,
            ),
            Self::Widened { fft, buffer } => {
                let (slabs, scale) = (Slabs::of(fft), scale.unwrap_or(T::nearest(1.0)));
                let chunks = bins.chunks(slabs.together * slabs.kept);
                samples.chunks_mut(slabs.together * slabs.len).zip(chunks).try_for_each(
                    |(samples, bins)| {
                        let wide = grown(buffer, samples.len())?;
                        for (bins, wide) in bins.chunks(slabs.kept).zip(wide.chunks_mut(slabs.len))
                        {
                            slabs.complete(bins, wide);
                        }
                        fft.inverse_in_place(wide)?;
                        samples.iter_mut().zip(wide).for_each(|(x, z)| *x = z.re * scale);
                        Ok(())
                    },
                )
            }
        }
    }
}

/// Runs a schedule from rows of some points to as many of some others, both as interleaved reals.
#[inline]
fn run<T: Float>(
    schedule: &mut dyn Schedule<T>,
    (input, from): (&[T], usize),
    (output, to): (&mut [T], usize),
    scale: Option<T>,
) -> Result<()> {
    let count = if input.len() == 2 * from { 1 } else { input.len() / (2 * from) };
    assert_eq!(output.len(), 2 * to * count);
    let (input, output) =
        (Points::interleaved(input.as_ptr()), Points::interleaved(output.as_mut_ptr()));
    let batch = Batch { count, input, output, strides: [from, to], scale };
    // SAFETY: both slices hold the batch, and the borrows keep them apart.
    if count == 0 { Ok(()) } else { unsafe { schedule.run(&batch) } }
}

/// The sizes of widened slabs.
struct Slabs {
    n: usize,
    /// The points at each index of the axis, those of a slab, and those that a real spectrum keeps.
    row: usize,
    len: usize,
    kept: usize,
    together: usize,
}

impl Slabs {
    fn of<T>(fft: &Fft<T>) -> Self {
        let (n, row, len) = (fft.shape()[0], fft.shape()[1], fft.len());
        let together = CHUNK_BYTES.div_ceil(len * size_of::<Complex<T>>());
        Self { n, row, len, kept: (n / 2 + 1) * row, together }
    }

    /// Clears the imaginary parts of the bins that are their own mirror images.
    fn make_real<T: Float>(&self, bins: &mut [Complex<T>]) {
        for k in [0, if self.n.is_multiple_of(2) { self.n / 2 } else { 0 }] {
            bins[k * self.row..][..self.row].iter_mut().for_each(|bin| bin.im = T::zeroed());
        }
    }

    /// Makes a whole spectrum of the bins that were kept.
    fn complete<T: Float>(&self, bins: &[Complex<T>], whole: &mut [Complex<T>]) {
        let (low, high) = whole.split_at_mut(self.kept);
        low.copy_from_slice(bins);
        self.make_real(low);
        let conjugate =
            |(image, bin): (&mut Complex<T>, &Complex<T>)| *image = Complex::new(bin.re, -bin.im);
        if self.row == 1 {
            return high.iter_mut().rev().zip(&bins[1..]).for_each(conjugate);
        }
        high.rchunks_mut(self.row).flatten().zip(&bins[self.row..]).for_each(conjugate);
    }
}

impl<T> fmt::Display for Halving<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paired { schedules: [forward, _], .. } => forward.fmt(f),
            Self::Widened { fft, .. } => write!(f, "as complex points ({})", fft.recipe()),
        }
    }
}
