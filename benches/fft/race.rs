//! Timing contestants side by side.

use std::hint::black_box;
use std::time::{Duration, Instant};

use num_complex::Complex32;

use crate::common::{best, rounds};
use crate::peers::Transform;
use crate::reference::Reference;

/// Longer than any SPE spins, so that none disturbs the next contestant.
const PAUSE: Duration = Duration::from_micros(200);

/// One problem: ordinary `Vec`s that all contestants use.
pub struct Track {
    input: Vec<Complex32>,
    output: Vec<Complex32>,
    reference: Reference,
    /// Whether the caller writes the input and reads the output around each call.
    pub fresh: bool,
}

pub fn random(len: usize) -> Vec<Complex32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5)).collect()
}

impl Track {
    pub fn new(shape: &[usize], rows: usize) -> Self {
        let (n, axes) = (shape.iter().product::<usize>(), (0..shape.len()).collect::<Vec<_>>());
        let input = random(n * rows);
        Self {
            output: input.clone(),
            reference: Reference::forward(&input, shape, &axes),
            input,
            fresh: false,
        }
    }

    /// One line of `n` real samples, which is even.
    pub fn real(n: usize) -> Self {
        let (input, output) = (random(n / 2), random(n / 2 + 1));
        let samples: Vec<Complex32> =
            bytemuck::cast_slice::<_, f32>(&input).iter().map(Into::into).collect();
        Self {
            reference: Reference::forward(&samples, &[n], &[0]).halved(&[n], 0),
            input,
            output,
            fresh: false,
        }
    }

    pub fn filter(gains: &[Complex32], rows: usize) -> Self {
        let track = Self::new(&[gains.len()], rows);
        Self { reference: track.reference.filtered(&Reference::of(gains), &[gains.len()]), ..track }
    }

    /// Passes on a contestant whose output is right.
    pub fn checked(&mut self, mut transform: Transform) -> Transform {
        self.output.fill(Complex32::new(f32::NAN, 0.0));
        transform(&self.input, &mut self.output);
        let error = self.reference.error(&self.output);
        assert!(error < 1e-6, "a contestant's relative error is {error}");
        transform
    }

    fn call(&mut self, transform: &mut Transform) {
        if self.fresh {
            self.input.iter_mut().for_each(|z| *z = -*z);
        }
        transform(black_box(&self.input), &mut self.output);
        if self.fresh {
            black_box(
                bytemuck::cast_slice::<_, u32>(&self.output).iter().fold(0, |sum, bits| sum ^ bits),
            );
        }
    }

    /// The microseconds per call of each contestant's best round.
    pub fn race(&mut self, contestants: &mut [Transform]) -> Vec<f64> {
        self.rounds(contestants).iter().map(|times| best(times)).collect()
    }

    /// The microseconds per call in every round of each contestant.
    pub fn rounds(&mut self, contestants: &mut [Transform]) -> Vec<Vec<f64>> {
        let pause = |_| {
            let paused = Instant::now();
            while paused.elapsed() < PAUSE {}
        };
        rounds(contestants.len(), pause, |i| self.call(&mut contestants[i]))
    }

    /// The median and the 99.9th percentile of single calls, with the clock's own time in them.
    pub fn percentiles(&mut self, transform: &mut Transform) -> [f64; 2] {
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
