//! `cellrt study`: the experiments of Owens, Sengupta and Horn, *Assessment of GPUs for DoD DSP
//! Applications*, section 4, on this host.

#[cfg(feature = "gpu")]
mod gpu;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cellrt::{Bins, Complex, Fft, Filter, MAX_SPES, Runtime, Simd};
use serde::Serialize;

use crate::machine::Machine;
use crate::plot::{Chart, Style};
use crate::results::{Flags, Results};
use crate::section::{Row, Section};

type Point = Complex<f32>;

/// The points of the largest batch.
const BATCH_POINTS: usize = 1 << 20;
/// The forward-inverse pairs of a chain.
const PAIRS: [usize; 3] = [1, 5, 20];
/// The multiplies of each bin, and the angle that each turns it by.
const MULTIPLIES: [u32; 9] = [1, 2, 5, 10, 20, 50, 100, 200, 500];
const TURN: f32 = 1.0;

fn sizes() -> impl Iterator<Item = usize> {
    (6..=16).map(|power| 1 << power)
}

/// The numbers of transforms of `n` points in the second experiment.
fn batches(n: usize) -> impl Iterator<Item = usize> {
    (0..=5).map(|power| 1 << (2 * power)).filter(move |batch| batch * n <= BATCH_POINTS)
}

/// And in the third.
fn full_batch(n: usize) -> usize {
    1024.min(BATCH_POINTS / n)
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The length of the transforms in the second and third experiments
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = 2..=BATCH_POINTS as i64)]
    points: i64,
    /// Compare with the adapter whose name contains this [default: the fastest kind there is]
    #[cfg(feature = "gpu")]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Serialize)]
struct Study {
    simd: &'static str,
    spes: usize,
    points: usize,
    sections: [Section; 3],
    #[cfg(feature = "gpu")]
    gpu: gpu::Comparison,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let measure = || {
        let (simd, points) = (Simd::detect()?.name(), arguments.points as usize);
        let mut bench = Bench::new(arguments.machine.start(1..=MAX_SPES)?);
        #[cfg(feature = "gpu")]
        let named = arguments.adapter.as_deref().map(cellrt::gpu::Gpu::named).transpose()?;
        let sections = [bench.latency()?, bench.issue(points)?, bench.multiplies(points)?];
        Ok(Study {
            simd,
            spes: bench.runtime.spes(),
            points,
            #[cfg(feature = "gpu")]
            gpu: gpu::compare(named, &mut bench, &sections, points)?,
            sections,
        })
    };
    arguments.flags.deliver(measure).map(drop)
}

/// The microseconds per call of the best round, of at least three and 30 ms.
fn micros(mut call: impl FnMut() -> cellrt::Result<()>) -> Result<f64> {
    let (start, mut best, mut calls, mut rounds) = (Instant::now(), f64::INFINITY, 1, 0);
    while rounds < 3 || start.elapsed() < Duration::from_millis(30) {
        let round = Instant::now();
        (0..calls).try_for_each(|_| call())?;
        best = best.min(round.elapsed().as_secs_f64() * 1e6 / f64::from(calls));
        (calls, rounds) = ((500.0 / best).clamp(1.0, 1e4) as u32, rounds + 1);
    }
    Ok(best)
}

fn fft_flops(n: usize) -> f64 {
    5.0 * n as f64 * (n as f64).log2()
}

struct Bench {
    runtime: Runtime,
    input: Vec<Point>,
    output: Vec<Point>,
}

impl Bench {
    fn new(runtime: Runtime) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let point = |_| Point::new(random.f32() - 0.5, random.f32() - 0.5);
        let input: Vec<_> = (0..BATCH_POINTS).map(point).collect();
        Self { runtime, output: input.clone(), input }
    }

    /// Checks that the first `len` points of the output are the input times `factor`.
    fn check(&self, len: usize, factor: Point) -> Result<()> {
        let mut pairs = self.input.iter().zip(&self.output[..len]);
        ensure!(pairs.all(|(x, y)| (x * factor - y).norm_sqr() < 1e-7), "a round trip is wrong");
        Ok(())
    }

    fn latency(&mut self) -> Result<Section> {
        let row = |n: usize| {
            let (mut fft, output) = (Fft::new(n)?.on(&self.runtime), &mut self.output[..n]);
            let time = micros(|| fft.forward(&self.input[..n], output))?;
            fft.inverse_in_place(output)?;
            self.check(n, Point::ONE)?;
            Ok(Row::new(n.to_string(), [time, fft_flops(n) / time / 1e3].map(Some)))
        };
        Ok(Section {
            name: "latency",
            title: "One FFT, by size",
            unit: "µs and GFLOPS",
            series: &["µs", "GFLOPS"],
            rows: sizes().map(row).collect::<Result<_>>()?,
            note: "On the study's GPU the time hardly depended on the size.".into(),
            style: Style::Lines,
        })
    }

    fn issue(&mut self, n: usize) -> Result<Section> {
        let mut fft = Fft::new(n)?.on(&self.runtime);
        let mut time = |batch: usize, pairs: usize| -> Result<_> {
            let (input, output) = (&self.input[..batch * n], &mut self.output[..batch * n]);
            let time = micros(|| {
                fft.forward(input, output)?;
                (1..pairs).try_for_each(|_| {
                    fft.inverse_in_place(output).and(fft.forward_in_place(output))
                })?;
                fft.inverse_in_place(output)
            })?;
            self.check(batch * n, Point::ONE).map(|()| Some(time / (2 * pairs * batch) as f64))
        };
        let row = |batch: usize| {
            let times: Vec<_> = PAIRS.iter().map(|&it| time(batch, it)).collect::<Result<_>>()?;
            Ok(Row::new(batch.to_string(), times))
        };
        Ok(Section {
            name: "issue",
            title: "Time per FFT, by batch size and by chained forward-inverse pairs",
            unit: "µs",
            series: &["1 pair", "5 pairs", "20 pairs"],
            rows: batches(n).map(row).collect::<Result<_>>()?,
            note: "The study's GPU and CPU both took about 20 µs at 1,024 of 1,024 points and 20 pairs.".into(),
            style: Style::Lines,
        })
    }

    fn multiplies(&mut self, n: usize) -> Result<Section> {
        let (batch, turn) = (full_batch(n), Point::cis(TURN));
        let row = |count: u32| {
            let change = move |Bins { re, im, .. }: Bins<f32>| {
                for _ in 0..count {
                    for (re, im) in re.iter_mut().zip(&mut *im) {
                        Complex { re: *re, im: *im } = Point::new(*re, *im) * turn;
                    }
                }
            };
            let mut filter = Filter::from_fn(n, change)?.on(&self.runtime);
            let (input, output) = (&self.input[..batch * n], &mut self.output[..batch * n]);
            let time = micros(|| filter.apply(input, output))?;
            self.check(batch * n, turn.powu(count))?;
            let flops = batch as f64 * (2.0 * fft_flops(n) + 6.0 * n as f64 * f64::from(count));
            Ok(Row::new(count.to_string(), [time / 1e3, flops / time / 1e3].map(Some)))
        };
        Ok(Section {
            name: "multiplies",
            title: "A batch, by complex multiplies between forward and inverse",
            unit: "ms and GFLOPS",
            series: &["ms", "GFLOPS"],
            rows: MULTIPLIES.into_iter().map(row).collect::<Result<_>>()?,
            note: format!(
                "The batch has {batch}. The study's GPU passed 60 GFLOPS at 500 multiplies."
            ),
            style: Style::Lines,
        })
    }
}

impl Results for Study {
    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { simd, spes, points, sections, .. } = self;
        writeln!(
            out,
            "Back end: {simd}, SPEs: {spes}. Batches are of transforms of {points} points, in f32."
        )?;
        sections.iter().try_for_each(|section| section.write(out, 2))?;
        #[cfg(feature = "gpu")]
        self.gpu.write_table(out)?;
        Ok(())
    }

    fn charts(&self) -> Vec<Chart> {
        let charts = self.sections.iter().map(Section::chart);
        #[cfg(feature = "gpu")]
        let charts = charts.chain(self.gpu.charts());
        charts.collect()
    }
}
