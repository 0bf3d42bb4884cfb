//! `cellrt demo`

use std::f64::consts::TAU;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cellrt::{Bus, Complex, Fft, Matmul, Runtime, Simd, Throttle, Timeline};

use crate::matmul::Exercise;
use crate::trace::Trace;

/// Sizes, with the partitions and the GFLOPS of the thesis's best runs on eight SPEs or fewer.
const THESIS: [(usize, usize, f64); 5] =
    [(1024, 4, 12.2), (2048, 8, 18.9), (4096, 8, 25.9), (8192, 16, 28.9), (16384, 16, 33.6)];

/// Images whose sides the PFA paper's schedules take.
const IMAGES: [[usize; 2]; 2] = [[240, 240], [504, 720]];

/// The relative L2 error that a result must stay under.
const BOUND: f64 = 3e-7;

/// A chirp that sweeps every frequency along each axis, and its exact spectrum: for even lengths the
/// opposite chirp, by Gauss's sum.
fn chirp(shape: &[usize]) -> (Vec<Complex<f32>>, Vec<Complex<f64>>) {
    let (mut points, mut gain) = (vec![Complex::ONE], Complex::<f64>::ONE);
    for &n in shape {
        let point = move |j: usize| Complex::cis(TAU * (j * j % (2 * n)) as f64 / (2 * n) as f64);
        points = points
            .iter()
            .flat_map(|&outer| (0..n).map(move |j| outer * point(j)))
            .collect::<Vec<Complex<f64>>>();
        gain *= Complex::from_polar((n as f64).sqrt(), TAU / 8.0);
    }
    points.iter().map(|z| (Complex::new(z.re as f32, z.im as f32), gain * z.conj())).unzip()
}

/// Checks and times a plan, and returns its cells of the table.
fn measure(mut fft: Fft<f32>) -> Result<String> {
    let n = fft.len();
    let ((signal, exact), mut spectrum) = (chirp(fft.shape()), vec![Complex::ZERO; n]);
    let calls = (1usize << 16).div_ceil(n).min(16);
    let (start, mut best) = (Instant::now(), f64::INFINITY);
    while start.elapsed() < Duration::from_millis(100) {
        let round = Instant::now();
        (0..calls).try_for_each(|_| fft.forward(&signal, &mut spectrum))?;
        best = best.min(round.elapsed().as_secs_f64() * 1e6 / calls as f64);
    }
    let miss = |(z, exact): (&Complex<f32>, &Complex<f64>)| {
        (Complex::new(f64::from(z.re), f64::from(z.im)) - exact).norm_sqr()
    };
    let error = spectrum.iter().zip(&exact).map(miss).sum::<f64>().sqrt() / n as f64;
    ensure!(error < BOUND, "{fft:?} has a relative error of {error:e}");
    let gflops = 5.0 * n as f64 * (n as f64).log2() / best / 1e3;
    Ok(format!("{best:>8.2} {gflops:>7.1} {error:>8.1e}"))
}

/// Checks and times the matrix product, on the calling thread and by blocks on the SPEs of `cell`.
fn products(out: &mut impl Write, cell: &Runtime) -> Result<()> {
    let peak = cellrt::probe::peak(Simd::detect()?)?.multiply_add[0];
    writeln!(out, "\nC += A·B in GFLOPS, verified. One core's peak is {peak:.0}.\n")?;
    writeln!(out, "{:>6}   {:>7}   {:>20}", "side", "default", "blocks on those SPEs")?;
    for side in [128, 512] {
        let best = |mut matmul: Matmul<f32>| -> Result<f64> {
            let (mut exercise, start, mut best) =
                (Exercise::new(side, false)?, Instant::now(), 0f64);
            while best == 0.0 || start.elapsed() < Duration::from_millis(50) && exercise.has_room()
            {
                best = best.max(exercise.multiply(&mut matmul)?.gflops);
            }
            exercise.verify().map(|()| best)
        };
        let (default, blocks) = (best(Matmul::new())?, best(Matmul::new().on(cell))?);
        writeln!(out, "{side:>6}   {default:>7.1}   {blocks:>20.1}")?;
    }
    Ok(())
}

pub fn run(trace: &Path) -> Result<()> {
    let trace = Trace::check(trace)?;
    let (mut out, simd) = (std::io::stdout(), Simd::detect()?);
    let spes = std::thread::available_parallelism()?.get().clamp(2, 8);
    let cell = Runtime::builder().spes(spes).bus(Bus::Dma).throttle(Throttle::CELL).build()?;
    writeln!(out, "The FFT of a chirp in f32, on the {simd} back end.")?;
    writeln!(out, "  default:  on the calling thread")?;
    writeln!(
        out,
        "  thesis:   partitioned over {spes} pinned SPEs, with DMA throttled to the Cell's 25.6 GB/s"
    )?;
    writeln!(out, "  Cell:     what the thesis measured on a QS20 blade\n")?;
    writeln!(out, "{:>6}   {:-^25}   {:-^36}   {:-^6}", "", " default ", " thesis ", " Cell ")?;
    let columns = format!("{:>8} {:>7} {:>8}", "µs", "GFLOPS", "error");
    writeln!(out, "points   {columns}   partitions {columns}   GFLOPS")?;
    for (n, partitions, published) in THESIS {
        let fft = Fft::new(n)?;
        let (default, thesis) =
            (measure(fft.clone())?, measure(fft.on(&cell).partitions(partitions)?)?);
        writeln!(out, "{n:>6}   {default}   {partitions:>10} {thesis}   {published:>6}")?;
    }

    writeln!(out, "\nThe 2D FFT of a chirp. The PFA paper's two steps run on the same SPEs.\n")?;
    writeln!(out, "{:>7}   {:-^25}   {:-^25}", "", " default ", " two steps ")?;
    writeln!(out, "{:>7}   {columns}   {columns}", "image")?;
    for [rows, len] in IMAGES {
        let fft = Fft::new([rows, len])?;
        let (default, steps) = (measure(fft.clone())?, measure(fft.steps(2)?.on(&cell))?);
        writeln!(out, "{rows}×{len}   {default}   {steps}")?;
    }
    writeln!(out, "\nEvery result is within {BOUND:e} of the exact spectrum.")?;
    products(&mut out, &cell)?;

    let (n, partitions, _) = THESIS[THESIS.len() - 1];
    let (mut fft, signal) = (Fft::new(n)?.on(&cell).partitions(partitions)?, chirp(&[n]).0);
    let mut spectrum = signal.clone();
    let mut record = || {
        // Recording takes long enough for the SPEs to fall asleep.
        fft.forward(&signal, &mut spectrum)?;
        let (result, timeline) = Timeline::record(|| fft.forward(&signal, &mut spectrum));
        result.map(|()| timeline)
    };
    record()?; // allocates the trace buffers
    writeln!(out, "\n{}", trace.write(&record()?)?)?;
    if cfg!(debug_assertions) {
        writeln!(out, "This is a debug build. For real speeds, run it with --release.")?;
    }
    Ok(())
}
