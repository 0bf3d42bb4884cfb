//! A level: taps in partitions of one length, convolved by overlap-save in the frequency domain.
//!
//! Its taps start two partitions in. So when a partition of input is complete, the result is not due
//! for another, and the work is spread evenly over the ticks until then.

use std::ops::Range;
use std::sync::Arc;

use super::TICK;
use crate::eib::{Arena, Prefetch};
use crate::kernels::chain::{Chain, Course, Wrap, chain};
use crate::kernels::points::Points;
use crate::simd::{Real, Simd};
use crate::{Error, Result};

/// The points that one step multiplies.
const SLICE: usize = 512;

/// The smallest part of a level's work.
#[derive(Clone)]
enum Step {
    Open,
    Forward(usize),
    Multiply { partition: usize, points: Range<usize> },
    Back(usize),
    Close,
}

/// What clones share.
struct Plan<T> {
    chain: Arc<dyn Chain<T>>,
    /// The samples of a partition, and the reals of a sample.
    len: usize,
    width: usize,
    partitions: usize,
    /// The spectrum of each partition, scaled.
    taps: Arena,
    /// The steps of each tick.
    ticks: Vec<Vec<Step>>,
}

#[derive(Clone)]
pub struct Level<T> {
    plan: Arc<Plan<T>>,
    /// The spectra of as many windows as there are partitions, in a ring, and the newest of them.
    windows: Arena,
    newest: usize,
    sum: Arena,
    /// Two partitions of samples, of which the second is the output.
    result: Arena,
    tick: usize,
}

impl<T: Real> Plan<T> {
    /// The reals of two partitions of samples, and as many of a spectrum.
    fn reals(&self) -> usize {
        2 * self.len * self.width
    }

    fn spectrum(&self, spectra: &Arena, index: usize) -> *mut T {
        spectra.start().cast::<T>().wrapping_add(index * self.reals())
    }

    /// Two partitions of samples as the chain's points.
    fn points(&self, samples: *const T) -> Points<T> {
        match self.width {
            1 => Points::split(samples, samples.wrapping_add(self.len)),
            _ => Points::interleaved(samples),
        }
    }

    /// Deals the steps out to the ticks by their estimated costs. The first reads the window before it
    /// is gone, and the last replaces the output just as that is used up.
    fn deal(&mut self) -> Result<()> {
        let (points, parts) = (self.reals() / 2, self.chain.parts());
        let part = points / parts * (points.ilog2() as usize - 2) / 3;
        let slices = (0..points).step_by(SLICE).map(|first| first..points.min(first + SLICE));
        let multiplies = (0..self.partitions).flat_map(|partition| {
            slices.clone().map(move |points| (points.len(), Step::Multiply { partition, points }))
        });
        let steps = std::iter::once((points, Step::Open))
            .chain((0..parts).map(|index| (part, Step::Forward(index))))
            .chain(multiplies)
            .chain((0..parts).map(|index| (part, Step::Back(index))));
        let (count, mut spent) = (self.len / TICK, 0);
        let each = (steps.clone().map(|step| step.0).sum::<usize>() + points).div_ceil(count);
        self.ticks = vec![Vec::new(); count];
        for (cost, step) in steps {
            let tick = &mut self.ticks[spent / each];
            tick.try_reserve(2).map_err(|_| Error::Memory { bytes: 2 * size_of_val(&tick[..]) })?;
            tick.push(step);
            spent += cost;
        }
        self.ticks[count - 1].push(Step::Close);
        Ok(())
    }
}

impl<T: Real> Level<T> {
    /// `taps` are this level's own, and `len` is a power of four.
    pub fn new(taps: &[T], width: usize, len: usize, simd: Simd) -> Result<Self> {
        let wrap = if width == 1 { Wrap::RightAngle } else { Wrap::Cyclic };
        let (points, partitions) = (len * width, taps.len().div_ceil(len * width));
        let spectra = |count: usize| Arena::of::<T>(2 * points * count);
        let (chain, mut result) = (chain::<T>(points, wrap, simd), spectra(1)?);
        let mut plan =
            Plan { chain, len, width, partitions, taps: spectra(partitions)?, ticks: Vec::new() };
        plan.deal()?;
        let (scale, ahead) = (T::nearest(1.0 / points as f64), &mut Prefetch::default());
        for (index, taps) in taps.chunks(points).enumerate() {
            let (padded, spectrum) = (result.as_mut_slice::<T>(), plan.spectrum(&plan.taps, index));
            padded.iter_mut().zip(taps).for_each(|(scaled, &tap)| *scaled = tap * scale);
            // SAFETY: both arenas have the chain's size.
            unsafe {
                plan.chain.open(plan.points(padded.as_ptr()), spectrum);
                plan.chain.run(0..plan.chain.parts(), Course::Forward, spectrum, ahead);
            }
            padded.fill(T::zeroed());
        }
        let (windows, sum) = (spectra(partitions)?, spectra(1)?);
        let mut level = Self { plan: Arc::new(plan), windows, newest: 0, sum, result, tick: 0 };
        level.reset();
        Ok(level)
    }

    /// The samples of a partition.
    pub fn len(&self) -> usize {
        self.plan.len
    }

    pub fn partitions(&self) -> usize {
        self.plan.partitions
    }

    /// Forgets all input. Writing the zeros also has the system map their pages now, and not in a call.
    pub fn reset(&mut self) {
        for arena in [&mut self.windows, &mut self.sum, &mut self.result] {
            std::hint::black_box(arena.as_mut_slice::<u8>()).fill(0);
        }
        self.tick = 0;
    }

    /// What it adds to the samples of this tick.
    pub fn output(&mut self) -> &[T] {
        let Plan { len, width, .. } = *self.plan;
        &self.result.as_mut_slice()[(len + self.tick * TICK) * width..][..TICK * width]
    }

    /// Does the steps at the end of a tick. `past` ends where that tick began.
    pub fn advance(&mut self, past: &[T]) {
        let (plan, ahead) = (&*self.plan, &mut Prefetch::default());
        let (chain, sum) = (&*plan.chain, plan.spectrum(&self.sum, 0));
        if self.tick == 0 {
            self.newest = (self.newest + 1) % plan.partitions;
        }
        let window = |age: usize| {
            plan.spectrum(&self.windows, (self.newest + plan.partitions - age) % plan.partitions)
        };
        for step in plan.ticks[self.tick].iter().cloned() {
            // SAFETY: the arenas are ours, and they and the slice have the chain's size.
            unsafe {
                match step {
                    Step::Open => chain
                        .open(plan.points(past[past.len() - plan.reals()..].as_ptr()), window(0)),
                    Step::Forward(part) => {
                        chain.run(part..part + 1, Course::Forward, window(0), ahead)
                    }
                    Step::Multiply { partition, points } => {
                        let factors = [window(partition), plan.spectrum(&plan.taps, partition)];
                        chain.multiply(
                            factors.map(|it| it.cast_const()),
                            sum,
                            points,
                            partition > 0,
                        );
                    }
                    Step::Back(part) => chain.run(part..part + 1, Course::Back, sum, ahead),
                    Step::Close => chain.close(sum, plan.points(plan.spectrum(&self.result, 0))),
                }
            }
        }
        self.tick = (self.tick + 1) % plan.ticks.len();
    }
}
