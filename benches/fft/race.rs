//! Timing contestants side by side.

use std::hint::black_box;
use std::time::{Duration, Instant};

use bytemuck::cast_slice;
use num_complex::{Complex, Complex32, Complex64};
use rustfft::num_traits::AsPrimitive;
use rustfft::{FftDirection, FftNum, FftPlanner};

use crate::case::Case;
use crate::common::{best, rounds};

/// A precision to race in.
pub trait Number: cellrt::Float + bytemuck::Pod + FftNum + From<f32> + AsPrimitive<f64> {}
impl Number for f32 {}
impl Number for f64 {}

/// A planned transform, from the reals of one array to those of another. In place, it has only the second.
pub type Transform<T = f32> = Box<dyn FnMut(&[T], &mut [T])>;

/// One problem: ordinary `Vec`s that all contestants use.
pub struct Track<T> {
    input: Vec<T>,
    output: Vec<T>,
    /// The reals to leave out at the start of both.
    skew: usize,
    in_place: bool,
    expected: Vec<f64>,
    /// What an unscaled inverse is too large by.
    factor: f64,
    /// Whether the caller writes the input and reads the output around each call.
    pub fresh: bool,
    /// Before each round. It is longer than any thread spins, so that none disturbs the next contestant.
    pub pause: Duration,
}

pub fn random(len: usize) -> Vec<Complex32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5)).collect()
}

fn widened(z: Complex32) -> Complex64 {
    Complex::new(z.re.into(), z.im.into())
}

/// The reference: RustFFT in `f64`, line by line.
fn transform(case: &Case, points: &mut [Complex64], direction: FftDirection) {
    for axis in case.axes() {
        let (n, stride) = (case.shape[axis], case.shape[axis + 1..].iter().product::<usize>());
        let fft = FftPlanner::new().plan_fft(n, direction);
        for slab in points.chunks_mut(n * stride) {
            let mut lines: Vec<_> = (0..n * stride).map(|i| slab[i % n * stride + i / n]).collect();
            fft.process(&mut lines);
            lines.iter().enumerate().for_each(|(i, &z)| slab[i % n * stride + i / n] = z);
        }
    }
}

impl<T: Number> Track<T> {
    pub fn new(case: &Case) -> Self {
        let mut points: Vec<_> = random(case.points()).into_iter().map(widened).collect();
        let n = *case.shape.last().unwrap();
        let (signal, kept) = if case.is_real {
            points.iter_mut().for_each(|z| z.im = 0.0);
            (points.iter().map(|z| z.re).collect(), n / 2 + 1)
        } else {
            (cast_slice(&points).to_vec(), n)
        };
        transform(case, &mut points, FftDirection::Forward);
        for row in points.chunks_mut(n).filter(|_| case.is_real && case.lens().len() == 1) {
            // realfft refuses any rounding error in these.
            (row[0].im, row[if n.is_multiple_of(2) { n / 2 } else { 0 }].im) = (0.0, 0.0);
        }
        let spectrum = points.chunks(n).flat_map(|row| cast_slice(&row[..kept])).copied().collect();
        let [input, expected] =
            if case.is_inverse { [spectrum, signal] } else { [signal, spectrum] };
        Self::with(case, &input, expected)
    }

    pub fn filter(case: &Case, gains: &[Complex32]) -> Self {
        let signal: Vec<_> = random(case.points()).into_iter().map(widened).collect();
        let mut points = signal.clone();
        transform(case, &mut points, FftDirection::Forward);
        for (z, &gain) in points.iter_mut().zip(gains.iter().cycle()) {
            *z *= widened(gain) / gains.len() as f64;
        }
        transform(case, &mut points, FftDirection::Inverse);
        Self::with(case, cast_slice(&signal), cast_slice(&points).to_vec())
    }

    fn with(case: &Case, input: &[f64], expected: Vec<f64>) -> Self {
        let (skew, zero) = (2 * usize::from(case.is_skewed), T::from(0.0));
        let spread =
            input.chunks(2).flat_map(|point| std::iter::repeat_n(point, case.step)).flatten();
        let spread = spread.map(|&x| T::from_f64(x).unwrap());
        let mut input = Vec::with_capacity(skew + input.len() * case.step);
        input.extend(std::iter::repeat_n(zero, skew).chain(spread));
        Self {
            input,
            output: vec![zero; skew + expected.len()],
            skew,
            in_place: case.in_place,
            expected,
            factor: if case.is_inverse {
                case.lens().iter().product::<usize>() as f64
            } else {
                1.0
            },
            fresh: false,
            pause: Duration::from_micros(200),
        }
    }

    /// Passes on a contestant whose output is right.
    pub fn checked(&mut self, transform: Transform<T>) -> Transform<T> {
        self.within(10.0, transform)
    }

    /// The same for a peer. Some lose two digits on long lines.
    pub fn roughly_checked(&mut self, transform: Transform<T>) -> Transform<T> {
        self.within(1e4, transform)
    }

    fn within(&mut self, epsilons: f64, mut transform: Transform<T>) -> Transform<T> {
        self.output.fill(T::from(f32::NAN));
        self.call(&mut transform);
        let [scaled, unscaled] = [1.0, self.factor].map(|factor| {
            let pairs = self.output[self.skew..].iter().zip(&self.expected);
            let error: f64 = pairs.map(|(x, exact)| (x.as_() / factor - exact).powi(2)).sum();
            (error / self.expected.iter().map(|x| x * x).sum::<f64>()).sqrt()
        });
        let epsilon = if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
        // On long awkward lines the reference is itself off by ten of its epsilons.
        let bound = epsilons * epsilon + 20.0 * f64::EPSILON;
        assert!(scaled < bound || unscaled < bound, "a contestant's relative error is {scaled}");
        transform
    }

    #[inline(always)]
    fn call(&mut self, transform: &mut Transform<T>) {
        let (input, output) = (&mut self.input[self.skew..], &mut self.output[self.skew..]);
        if self.fresh {
            input.iter_mut().for_each(|x| *x = -*x);
        }
        if self.in_place {
            output.copy_from_slice(input);
        }
        transform(black_box(input), output);
        if self.fresh {
            black_box(cast_slice::<_, u32>(output).iter().fold(0, |sum, bits| sum ^ bits));
        }
    }

    /// The microseconds per call of each contestant's best round.
    pub fn race(&mut self, contestants: &mut [Transform<T>]) -> Vec<f64> {
        self.rounds(contestants).iter().map(|times| best(times)).collect()
    }

    /// The microseconds per call in every round of each contestant.
    pub fn rounds(&mut self, contestants: &mut [Transform<T>]) -> Vec<Vec<f64>> {
        let length = self.pause;
        let pause = move |_| {
            let paused = Instant::now();
            while paused.elapsed() < length {}
        };
        rounds(contestants.len(), pause, |i| self.call(&mut contestants[i]))
    }

    /// The median and the 99.9th percentile of single calls, with the clock's own time in them.
    pub fn percentiles(&mut self, transform: &mut Transform<T>) -> [f64; 2] {
        let time = |_| {
            let start = Instant::now();
            self.call(transform);
            start.elapsed().as_secs_f64() * 1e6
        };
        let mut times: Vec<_> = (0..20_000).map(time).collect();
        times.sort_by(f64::total_cmp);
        [times[times.len() / 2], times[times.len() * 999 / 1000]]
    }
}
