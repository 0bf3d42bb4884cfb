//! `cellrt matmul`

mod exercise;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use cellrt::{Error, MAX_SPES, MatMut, MatRef, Matmul, Simd, probe};

use crate::npy::{self, Input, Precision};
use crate::output::Output;
use crate::target::{Host, Target};
use crate::trace::Trace;
pub use exercise::Exercise;

#[derive(clap::Args)]
#[command(
    override_usage = "cellrt matmul [OPTIONS] A.npy B.npy -o C.npy\n       cellrt matmul [OPTIONS] -m SIDE"
)]
pub struct Arguments {
    /// A real matrix or vector
    #[arg(value_name = "A.npy", required_unless_present = "side", requires_all = ["b", "output"])]
    #[arg(conflicts_with_all = RANDOM)]
    a: Option<PathBuf>,
    /// Another
    #[arg(value_name = "B.npy")]
    b: Option<PathBuf>,
    /// Their product: float32 if both are float16 or float32, otherwise float64
    #[arg(short, long, value_name = "C.npy", conflicts_with_all = RANDOM)]
    output: Option<PathBuf>,
    /// Time C += A·B for random square matrices with this side
    #[arg(short = 'm', long, value_parser = 1..=exercise::MAX_SIDE as i64)]
    side: Option<i64>,
    /// Verify that result
    #[arg(short, long)]
    verify: bool,
    /// Store those matrices as 64×64 blocks
    #[arg(long)]
    blocked: bool,
    /// Give them double precision
    #[arg(long)]
    double: bool,
    /// Write a timeline, for Perfetto or as a picture, and print its summary
    #[arg(long, value_name = "FILE.json|FILE.svg")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

/// The flags for random matrices.
const RANDOM: [&str; 4] = ["side", "verify", "blocked", "double"];

pub fn run(arguments: &Arguments) -> Result<()> {
    Simd::detect()?;
    let trace = arguments.trace.as_deref().map(Trace::check).transpose()?;
    match (arguments.side, &arguments.a, &arguments.b, &arguments.output) {
        (Some(side), ..) if arguments.double => random::<f64>(arguments, side as usize, trace),
        (Some(side), ..) => random::<f32>(arguments, side as usize, trace),
        (None, Some(a), Some(b), Some(c)) => {
            let inputs = [
                Input::open(a).with_context(reading(a))?,
                Input::open(b).with_context(reading(b))?,
            ];
            let files =
                if inputs.iter().all(Input::is_single) { files::<f32> } else { files::<f64> };
            files(&arguments.target, [a, b, c], inputs, trace)
        }
        _ => unreachable!("the parser asks for a side or three files"),
    }
}

fn reading(path: &Path) -> impl Fn() -> String {
    move || format!("cannot read {}", path.display())
}

/// The shape of a factor. As in numpy, a vector lies along the side that is summed over.
fn matrix(path: &Path, input: &Input, vector: fn(usize) -> [usize; 2]) -> Result<[usize; 2]> {
    match *input.shape() {
        [len] => Ok(vector(len)),
        [rows, columns] => Ok([rows, columns]),
        ref shape => bail!("{} has shape {shape:?}, and is no matrix or vector", path.display()),
    }
}

/// Checks the shapes and paths before it reads the data. The output is replaced only with a whole one.
fn files<T: Precision>(
    target: &Target,
    [a_path, b_path, c_path]: [&Path; 3],
    [a, b]: [Input; 2],
    trace: Option<Trace>,
) -> Result<()> {
    let ([m, k], [rows, n]) = (matrix(a_path, &a, |k| [1, k])?, matrix(b_path, &b, |k| [k, 1])?);
    let multiplying = || format!("cannot multiply {} by {}", a_path.display(), b_path.display());
    if k != rows {
        return Err(Error::Factors { a: [m, k], b: [rows, n] }).with_context(multiplying);
    }
    let shape = [&a.shape()[..a.shape().len() - 1], &b.shape()[1..]].concat();
    let writing = || format!("cannot write {}", c_path.display());
    let (host, output) =
        (target.start(1..=MAX_SPES)?, Output::check(c_path).with_context(writing)?);
    trace.iter().try_for_each(|trace| trace.check_apart_from(&output))?;
    let (a, b) = (a.read().with_context(reading(a_path))?, b.read().with_context(reading(b_path))?);
    let mut c = npy::zeros::<T>(m.saturating_mul(n)).with_context(multiplying)?;
    host.run(trace, || {
        let (a, b) = (MatRef::row_major(&a, m, k)?, MatRef::row_major(&b, k, n)?);
        let c = MatMut::row_major(&mut c, m, n)?;
        Matmul::new().on(host.runtime()).run(T::narrow(1.0), a, b, T::narrow(0.0), c)
    })?;
    output.write(|file| npy::write(file, &shape, &c)).with_context(writing)
}

/// The program of Hackenberg's page.
fn random<T: Precision>(arguments: &Arguments, side: usize, trace: Option<Trace>) -> Result<()> {
    let (host, simd, mut out) =
        (arguments.target.start(1..=MAX_SPES)?, Simd::detect()?, std::io::stdout());
    let mut exercise = Exercise::<T>::new(side, arguments.blocked)?;
    let (real, layout) =
        (std::any::type_name::<T>(), if arguments.blocked { "in blocks" } else { "row-major" });
    writeln!(out, "C += A·B for random {side}×{side} matrices of {real}, {layout}.")?;
    let (runtime, spes) = (host.runtime(), host.runtime().spes());
    let mut matmul = Matmul::new().on(runtime);
    let (peak, cores, whose) = match &host {
        Host::Real(_) => {
            writeln!(out, "SPEs: {spes}. Bus: {:?}. Back end: {simd}.\n", runtime.bus())?;
            let peak = probe::peak(simd)?.multiply_add[size_of::<T>() / 8];
            if side <= 2048 {
                // Waking the SPEs and mapping their local stores would take a noticeable part of the time.
                exercise.multiply(&mut matmul)?;
            }
            (peak, spes.min(runtime.cores()), "this host's measured")
        }
        Host::Modelled(model, _) => {
            writeln!(out, "SPEs: {spes}. All times are modelled, on a {}.\n", model.name)?;
            // Four multiply-adds in a cycle, or two in seven.
            (model.clock * if size_of::<T>() == 4 { 8.0 } else { 4.0 / 7.0 }, spes, "the SPEs'")
        }
    };
    let (mut outcome, times) = host.run(trace, || exercise.multiply(&mut matmul))?;
    if let Some(times) = times {
        outcome.gflops = 2.0 * (side as f64).powi(3) / times.total;
        for (effort, nanos) in outcome.efforts.iter_mut().zip(times.spes) {
            effort.time = Duration::from_secs_f64(nanos / 1e9);
        }
    }
    for (spe, effort) in outcome.efforts.iter().enumerate() {
        let gflops = effort.flops as f64 / effort.time.as_nanos() as f64;
        match effort.flops {
            0 => writeln!(out, "SPE {spe:>2}: had no part"),
            _ => writeln!(out, "SPE {spe:>2}: {gflops:>7.2} GFLOPS, for {:.1?}", effort.time),
        }?;
    }
    let (gflops, share) = (outcome.gflops, 100.0 * outcome.gflops / (peak * cores as f64));
    writeln!(out, "Total:  {gflops:>7.2} GFLOPS, as the caller timed it")?;
    writeln!(out, "That is {share:.1}% of {whose} peak, {cores} × {peak:.1} GFLOPS.")?;
    if arguments.verify {
        exercise.verify()?;
        writeln!(out, "Verified: the result is exact.")?;
    }
    Ok(())
}
