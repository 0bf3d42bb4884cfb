//! Streaming convolution without latency, after W. G. Gardner's partitioning: the first taps are summed
//! directly, and later ones by ever longer transforms, each of which has that much more time.

mod level;

use std::fmt;

use super::matmul::{Grid, Matrix, Product, SCRATCH_BYTES, multiply_alone};
use super::table::{ask_for, table};
use crate::Result;
use crate::eib::Arena;
use crate::simd::{Real, Simd};
use level::Level;

/// The samples after which the levels do their next steps.
const TICK: usize = 32;

/// The shortest partition and the longest. Each is four times the one before.
const SHORTEST: usize = super::chain::MIN_LEN;
const LONGEST: usize = 16384;

/// The taps before the first level's.
const HEAD: usize = 2 * SHORTEST;

/// A level takes all remaining taps if they make no more partitions than this.
const FEW: usize = 16;

/// All samples are slices of reals: one for each, or two if they are complex.
#[derive(Clone)]
pub struct Stream<T> {
    simd: Simd,
    width: usize,
    /// The first taps, reversed: a row of real parts, and one of any imaginary parts.
    head: Vec<T>,
    levels: Vec<Level<T>>,
    /// A ring of samples, written twice over, so that the latest are always one slice.
    history: Vec<T>,
    /// The next sample's place in the ring.
    at: usize,
    scratch: Arena,
}

impl<T: Real> Stream<T> {
    /// There is at least one tap.
    pub fn new(taps: &[T], width: usize, simd: Simd) -> Result<Self> {
        assert!(matches!(width, 1 | 2), "samples are real or complex");
        let count = taps.len() / width;
        // The taps, their spectra, and those of the input.
        ask_for::<[T; 5]>(taps.len())?;
        let reversed = taps.chunks(width).take(HEAD).rev();
        let head = (0..width).flat_map(|part| reversed.clone().map(move |tap| tap[part])).collect();
        let (mut levels, mut len, mut first) = (Vec::new(), SHORTEST, HEAD);
        while first < count {
            let end = if len == LONGEST || count - first <= FEW * len { count } else { 8 * len };
            levels.push(Level::new(&taps[first * width..end * width], width, len, simd)?);
            (len, first) = (4 * len, end);
        }
        let ring = levels.last().map_or(HEAD, |level| 2 * level.len()) + TICK;
        let history = table(2 * ring * width, std::iter::repeat(T::zeroed()))?;
        let scratch = Arena::of::<u8>(SCRATCH_BYTES)?;
        let mut stream = Self { simd, width, head, levels, history, at: 0, scratch };
        stream.reset();
        Ok(stream)
    }

    pub fn period(&self) -> usize {
        self.levels.last().map_or(TICK, Level::len)
    }

    pub fn reset(&mut self) {
        std::hint::black_box(&mut self.history).fill(T::zeroed());
        self.levels.iter_mut().for_each(Level::reset);
        self.at = 0;
    }

    /// Replaces the next samples of the input by those of the output.
    pub fn process(&mut self, mut samples: &mut [T]) {
        let (width, ring) = (self.width, self.history.len() / 2);
        while !samples.is_empty() {
            let (place, within) = (self.at * width, self.at % TICK * width);
            let some;
            (some, samples) = samples.split_at_mut(samples.len().min(TICK * width - within));
            for start in [place, ring + place] {
                self.history[start..][..some.len()].copy_from_slice(some);
            }
            let end = ring + place + some.len();
            self.sum_head(end, some);
            for level in &mut self.levels {
                some.iter_mut()
                    .zip(&level.output()[within..])
                    .for_each(|(sum, &part)| *sum = *sum + part);
                if within + some.len() == TICK * width {
                    level.advance(&self.history[..end - TICK * width]);
                }
            }
            self.at = if end == 2 * ring { 0 } else { (end - ring) / width };
        }
    }

    /// Convolves the first taps with the history up to `end`. That is a matrix product, in which each
    /// row of samples starts one later than the row before.
    fn sum_head(&mut self, end: usize, output: &mut [T]) {
        let (width, taps, reals) = (self.width, self.head.len() / self.width, output.len());
        let window = &self.history[end - reals - (taps - 1) * width..end];
        let mut sums = [T::zeroed(); 4 * TICK];
        let matrix = |start: *const T, pitch, shape| {
            Matrix::new(Grid::row_major(start.cast_mut(), pitch), shape)
        };
        let product = Product {
            alpha: T::nearest(1.0),
            a: matrix(self.head.as_ptr(), taps, [width, taps]),
            b: matrix(window.as_ptr(), width, [taps, reals]),
            beta: T::nearest(0.0),
            c: matrix(sums.as_mut_ptr(), reals, [width, reals]),
        };
        // SAFETY: each matrix lies in its slice, and only `sums` is written.
        unsafe { multiply_alone(self.simd, &product, self.scratch.as_mut_slice()) };
        output.copy_from_slice(&sums[..reals]);
        // A second row has the taps' imaginary parts, which turn each sample by a right angle.
        for (sum, turned) in
            output.chunks_exact_mut(2).zip(sums[reals..width * reals].chunks_exact(2))
        {
            (sum[0], sum[1]) = (sum[0] - turned[1], sum[1] + turned[0]);
        }
    }
}

impl<T: Real> fmt::Display for Stream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} taps directly", self.head.len() / self.width)?;
        self.levels
            .iter()
            .try_for_each(|level| write!(f, ", {} of {}", level.partitions(), level.len()))
    }
}
