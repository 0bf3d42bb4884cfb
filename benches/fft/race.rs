//! Timing contestants side by side.

use std::hint::black_box;
use std::time::{Duration, Instant};

use num_complex::Complex32;

use crate::peers::Transform;
use crate::reference::Reference;

/// The machine drifts, so contestants take turns in many short rounds and each keeps its best.
const ROUNDS: usize = 150;
const ROUND: Duration = Duration::from_millis(2);
/// Large cases stop after this long, with 15 rounds or more.
const RACE: Duration = Duration::from_secs(4);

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

impl Track {
    pub fn new(shape: &[usize], rows: usize) -> Self {
        let (n, axes) = (shape.iter().product::<usize>(), (0..shape.len()).collect::<Vec<_>>());
        let mut random = fastrand::Rng::with_seed(n as u64);
        let input: Vec<_> =
            (0..n * rows).map(|_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5)).collect();
        Self {
            output: input.clone(),
            reference: Reference::forward(&input, shape, &axes),
            input,
            fresh: false,
        }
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

    fn time(&mut self, transform: &mut Transform, calls: u32) -> f64 {
        let start = Instant::now();
        (0..calls).for_each(|_| self.call(transform));
        start.elapsed().as_secs_f64() * 1e6 / f64::from(calls)
    }

    /// The microseconds per call of each contestant's best round.
    pub fn race(&mut self, contestants: &mut [Transform]) -> Vec<f64> {
        let rounds = self.rounds(contestants);
        rounds.into_iter().map(|times| times.into_iter().fold(f64::INFINITY, f64::min)).collect()
    }

    /// The microseconds per call in every round of each contestant.
    pub fn rounds(&mut self, contestants: &mut [Transform]) -> Vec<Vec<f64>> {
        let calls = |transform| (ROUND.as_secs_f64() * 1e6 / self.time(transform, 5)).ceil() as u32;
        let calls: Vec<_> = contestants.iter_mut().map(calls).collect();
        let mut rounds = vec![Vec::new(); contestants.len()];
        let start = Instant::now();
        for _ in (0..ROUNDS).take_while(|&round| round < 15 || start.elapsed() < RACE) {
            for (i, transform) in contestants.iter_mut().enumerate() {
                let paused = Instant::now();
                while paused.elapsed() < PAUSE {}
                self.call(transform);
                rounds[i].push(self.time(transform, calls[i]));
            }
        }
        rounds
    }

    /// The median and the 99.9th percentile of single calls, with the clock's own time in them.
    pub fn percentiles(&mut self, transform: &mut Transform) -> [f64; 2] {
        let mut times: Vec<_> = (0..20_000).map(|_| self.time(transform, 1)).collect();
        times.sort_by(f64::total_cmp);
        [times[times.len() / 2], times[times.len() * 999 / 1000]]
    }
}
