//! `cellrt matmul`

mod exercise;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cellrt::{Error, MAX_SPES, MatMut, MatRef, Matmul, Simd, probe};

use crate::machine::Machine;
use crate::npy::{self, Input, Precision};
use crate::output::Output;
use crate::trace::{Trace, traced};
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
    machine: Machine,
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
            files(&arguments.machine, [a, b, c], inputs, trace)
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
    machine: &Machine,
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
    let (runtime, output) =
        (machine.start(1..=MAX_SPES)?, Output::check(c_path).with_context(writing)?);
    trace.iter().try_for_each(|trace| trace.check_apart_from(&output))?;
    let (a, b) = (a.read().with_context(reading(a_path))?, b.read().with_context(reading(b_path))?);
    let mut c = npy::zeros::<T>(m.saturating_mul(n)).with_context(multiplying)?;
    traced(trace, || {
        let (a, b) = (MatRef::row_major(&a, m, k)?, MatRef::row_major(&b, k, n)?);
        let c = MatMut::row_major(&mut c, m, n)?;
        Matmul::new().on(&runtime).run(T::narrow(1.0), a, b, T::narrow(0.0), c)
    })?;
    output.write(|file| npy::write(file, &shape, &c)).with_context(writing)
}

/// The program of Hackenberg's page.
fn random<T: Precision>(arguments: &Arguments, side: usize, trace: Option<Trace>) -> Result<()> {
    let (runtime, simd, mut out) =
        (arguments.machine.start(1..=MAX_SPES)?, Simd::detect()?, std::io::stdout());
    let mut exercise = Exercise::<T>::new(side, arguments.blocked)?;
    let (real, layout) =
        (std::any::type_name::<T>(), if arguments.blocked { "in blocks" } else { "row-major" });
    writeln!(out, "C += A·B for random {side}×{side} matrices of {real}, {layout}.")?;
    writeln!(out, "SPEs: {}. Bus: {:?}. Back end: {simd}.\n", runtime.spes(), runtime.bus())?;
    let (mut matmul, peak) =
        (Matmul::new().on(&runtime), probe::peak(simd)?.multiply_add[size_of::<T>() / 8]);
    if side <= 2048 {
        // Waking the SPEs and mapping their local stores would take a noticeable part of the time.
        exercise.multiply(&mut matmul)?;
    }
    let outcome = traced(trace, || exercise.multiply(&mut matmul))?;
    for (spe, effort) in outcome.efforts.iter().enumerate() {
        let gflops = effort.flops as f64 / effort.time.as_nanos() as f64;
        match effort.flops {
            0 => writeln!(out, "SPE {spe:>2}: had no part"),
            _ => writeln!(out, "SPE {spe:>2}: {gflops:>7.2} GFLOPS, for {:.1?}", effort.time),
        }?;
    }
    let cores = runtime.spes().min(runtime.cores());
    let (gflops, all) = (outcome.gflops, peak * cores as f64);
    writeln!(out, "Total:  {gflops:>7.2} GFLOPS, as the caller timed it")?;
    writeln!(
        out,
        "That is {:.1}% of this host's measured peak, {cores} × {peak:.1} GFLOPS.",
        100.0 * gflops / all
    )?;
    if arguments.verify {
        exercise.verify()?;
        writeln!(out, "Verified: the result is exact.")?;
    }
    Ok(())
}
