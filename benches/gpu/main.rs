//! The GPU's transforms and filters against cuFFT, on resident batches. `benches/gpu/run` installs that and runs
//! this. `POINTS` sets the size of a batch.

#[allow(dead_code, reason = "this race needs a part")]
#[path = "../common/mod.rs"]
mod common;
mod cuda;

use cellrt::Complex;
use cellrt::gpu::{Buffer, Fft, Filter, Gpu, Schedule};
use common::{best, figure, header, rounds, setting};
use cuda::{Cuda, FORWARD, INVERSE, Memory, Result};

type Point = Complex<f32>;

/// The resident calls that are queued before each wait, so that the figures are the device's and not the wait's.
const DEPTH: usize = 64;

/// The first two have targets.
const SHAPES: [&[usize]; 10] =
    [&[1024], &[4096], &[16], &[64], &[256], &[2048], &[16384], &[65536], &[64, 64], &[1024, 1024]];

/// Runs so many calls and waits for them. Then it copies their result into a slice, if there is one.
type Contestant<'a> = Box<dyn FnMut(usize, Option<&mut [Point]>) -> Result<()> + 'a>;

struct Rig {
    gpu: Gpu,
    input: Vec<Point>,
    resident: Buffer,
    /// With its input and its output.
    cuda: Option<(Cuda, [Memory; 2])>,
}

fn noise(len: usize, seed: u64) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| Point::new(random.f32() - 0.5, random.f32() - 0.5)).collect()
}

fn main() -> Result<()> {
    let cuda = Cuda::new()?;
    if cuda.is_none() {
        println!("There is no NVIDIA driver, and so no cuFFT.");
    }
    // A ratio means something only on the same card.
    let gpu = Gpu::named(cuda.as_ref().map_or("", |it| &it.name))?;
    let points = setting("POINTS", if gpu.is_software() { 1 << 20 } else { 1 << 24 }) as usize;
    assert!(points.is_multiple_of(1 << 20), "POINTS must be a multiple of 1048576");
    println!("Adapter: {gpu}. Times are in µs, for {points} points.");
    if gpu.is_software() {
        println!("It is software that runs on the CPU. Its times are not a GPU's.");
    }
    let input = noise(points, 0);
    let upload = |cuda: Cuda| -> Result<_> {
        let memory = [cuda.upload(&input)?, cuda.upload(&input)?];
        Ok((cuda, memory))
    };
    let (cuda, resident) = (cuda.map(upload).transpose()?, Buffer::from_slice(&gpu, &input)?);
    let rig = Rig { gpu, input, resident, cuda };
    for (title, race) in [
        ("Forward. Target: 0.8 at 1,024 and 4,096 points", Rig::forward as fn(&_, &_) -> _),
        ("Forward, multiply and inverse. Target: 2 at 1,024 and 4,096 points", Rig::filter),
    ] {
        println!("\n## {title}\n");
        header(&[
            "Shape",
            "Tiled",
            "Study's",
            "With transfer",
            "cuFFT",
            "cuFFT / tiled",
            "Tiled GB/s",
        ]);
        SHAPES.iter().try_for_each(|shape| race(&rig, shape))?;
    }
    Ok(())
}

impl Rig {
    fn forward(&self, shape: &[usize]) -> Result<()> {
        let mut expected = self.input.clone();
        cellrt::Fft::new(shape)?.forward_in_place(&mut expected)?;
        let mut tiled = Fft::new(&self.gpu, shape)?;
        let (mut study, mut sent) = (tiled.clone().schedule(Schedule::Study)?, tiled.clone());
        let mut contestants = vec![
            self.resident(move |from, to| tiled.forward(from, to))?,
            self.resident(move |from, to| study.forward(from, to))?,
        ];
        if let Some((cuda, [from, to])) = &self.cuda {
            let plan = cuda.plan(shape, self.input.len())?;
            contestants.push(peer(cuda, *to, move || cuda.transform(plan, *from, *to, FORWARD)));
        }
        self.race(shape, contestants, self.sent(move |from, to| sent.forward(from, to)), &expected)
    }

    fn filter(&self, shape: &[usize]) -> Result<()> {
        let (mut expected, gains) = (self.input.clone(), noise(shape.iter().product(), 1));
        cellrt::Filter::new(shape, &gains)?.apply_in_place(&mut expected)?;
        let mut tiled = Filter::new(&self.gpu, shape, &gains)?;
        let (mut study, mut sent) = (tiled.clone().schedule(Schedule::Study)?, tiled.clone());
        let mut contestants = vec![
            self.resident(move |from, to| tiled.apply(from, to))?,
            self.resident(move |from, to| study.apply(from, to))?,
        ];
        if let Some((cuda, [from, to])) = &self.cuda {
            let scaled: Vec<_> = gains.iter().map(|gain| gain / gains.len() as f32).collect();
            let (plan, gains) = (cuda.plan(shape, self.input.len())?, cuda.upload(&scaled)?);
            contestants.push(peer(cuda, *to, move || {
                cuda.transform(plan, *from, *to, FORWARD)?;
                cuda.multiply(*to, gains)?;
                cuda.transform(plan, *to, *to, INVERSE)
            }));
        }
        self.race(shape, contestants, self.sent(move |from, to| sent.apply(from, to)), &expected)
    }

    /// Prints a row. Transfers are timed apart, because the card idles during them and may slow its clock.
    fn race(
        &self,
        shape: &[usize],
        resident: Vec<Contestant>,
        sent: Contestant,
        expected: &[Point],
    ) -> Result<()> {
        let times = time(resident, if self.gpu.is_software() { 1 } else { DEPTH }, expected)?;
        let (tiled, cufft) = (times[0], times.get(2).copied());
        // Each point is read once and written once, at the least.
        let rate = 2e-3 * size_of_val(expected) as f64 / tiled;
        let ours = [tiled, times[1], time(vec![sent], 1, expected)?[0]].map(Some);
        let cells = ours.into_iter().chain([cufft, cufft.map(|it| it / tiled), Some(rate)]);
        let cells: Vec<_> = cells.map(|cell| cell.map_or("-".into(), figure)).collect();
        println!("| {shape:?} | {} |", cells.join(" | "));
        Ok(())
    }

    fn resident<'a>(
        &'a self,
        mut call: impl FnMut(&Buffer, &mut Buffer) -> cellrt::Result<()> + 'a,
    ) -> Result<Contestant<'a>> {
        let mut target = Buffer::new(&self.gpu, self.input.len())?;
        Ok(Box::new(move |calls, result| {
            (0..calls).try_for_each(|_| call(&self.resident, &mut target))?;
            Ok(result.map_or_else(|| self.gpu.finish(), |it| target.read(it))?)
        }))
    }

    fn sent<'a>(
        &'a self,
        mut call: impl FnMut(&[Point], &mut [Point]) -> cellrt::Result<()> + 'a,
    ) -> Contestant<'a> {
        let mut output = self.input.clone();
        Box::new(move |calls, result| {
            let output = result.unwrap_or(&mut output);
            Ok((0..calls).try_for_each(|_| call(&self.input, output))?)
        })
    }
}

fn peer<'a>(cuda: &'a Cuda, output: Memory, call: impl Fn() -> Result<()> + 'a) -> Contestant<'a> {
    Box::new(move |calls, result| {
        (0..calls).try_for_each(|_| call())?;
        result.map_or_else(|| cuda.finish(), |it| cuda.download(output, it))
    })
}

/// The microseconds of each one's call, if its result is the CPU's.
fn time(mut contestants: Vec<Contestant>, calls: usize, expected: &[Point]) -> Result<Vec<f64>> {
    for (i, contestant) in contestants.iter_mut().enumerate() {
        let mut result = vec![Point::ZERO; expected.len()];
        contestant(1, Some(&mut result))?;
        let energy = |z: Point| f64::from(z.norm_sqr());
        let error: f64 = result.iter().zip(expected).map(|(a, b)| energy(a - b)).sum();
        let error = (error / expected.iter().copied().map(energy).sum::<f64>()).sqrt();
        assert!(error < 2e-6, "contestant {i} has an error of {error:e}");
    }
    let times = rounds(contestants.len(), drop, |i| contestants[i](calls, None).unwrap());
    Ok(times.iter().map(|times| best(times) / calls as f64).collect())
}
