//! `cellrt fft`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cellrt::{Complex, Fft, MAX_SPES, Runtime, Simd};

use crate::machine::Machine;
use crate::npy::{self, Input, Precision};
use crate::output::Output;
use crate::trace::{Trace, traced};

#[derive(clap::Args)]
pub struct Arguments {
    /// An array of real or complex numbers, of any shape
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// The result: complex64 for float16, float32 and complex64 input, otherwise complex128
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,
    /// The inverse transform, scaled by 1/n
    #[arg(long)]
    inverse: bool,
    /// The axes to transform, separated by commas; -1 is the last [default: -1, or -2,-1 with --steps]
    #[arg(long, value_name = "0,1", value_delimiter = ',', allow_hyphen_values = true)]
    axes: Vec<isize>,
    /// Use the PFA paper's schedule for an image, in 2 or 3 steps
    #[arg(long, value_name = "2|3", value_parser = 2..=3, conflicts_with = "partitions")]
    steps: Option<i64>,
    /// Use the thesis's schedule, with 4, 8 or 16 partitions on 2 to 8 SPEs
    #[arg(long, value_name = "P")]
    partitions: Option<usize>,
    /// Write a timeline, for Perfetto or as a picture, and print its summary
    #[arg(long, value_name = "FILE.json|FILE.svg")]
    trace: Option<PathBuf>,
    /// Print the plan's recipe and memory
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    machine: Machine,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let input = Input::open(&arguments.input).with_context(|| arguments.reading())?;
    if input.is_single() {
        transform::<f32>(arguments, input)
    } else {
        transform::<f64>(arguments, input)
    }
}

impl Arguments {
    fn reading(&self) -> String {
        format!("cannot read {}", self.input.display())
    }

    fn writing(&self) -> String {
        format!("cannot write {}", self.output.display())
    }

    /// The axes to transform in an array of `shape`, counted from 0.
    fn axes(&self, shape: &[usize]) -> Result<Vec<usize>> {
        let (default, rank) =
            (if self.steps.is_some() { &[-2, -1][..] } else { &[-1] }, shape.len());
        let mut axes = Vec::new();
        for &named in if self.axes.is_empty() { default } else { &self.axes } {
            let axis =
                if named < 0 { rank.checked_add_signed(named) } else { Some(named as usize) };
            let axis = axis
                .filter(|&axis| axis < rank)
                .with_context(|| format!("it has no axis {named}"))?;
            ensure!(!axes.contains(&axis), "--axes names axis {axis} twice");
            ensure!(shape[axis] > 0, "the length of axis {axis} must be at least 1, not 0");
            axes.push(axis);
        }
        Ok(axes)
    }

    /// The plan for the axes from the first transformed one on. Those before it are a batch.
    fn plan<T: Precision>(
        &self,
        shape: &[usize],
        axes: &[usize],
        runtime: &Runtime,
    ) -> Result<Fft<T>> {
        let first = axes.iter().copied().min().unwrap_or(0);
        let axes: Vec<_> = axes.iter().map(|axis| axis - first).collect();
        let mut fft = Fft::along(&shape[first..], &axes)?;
        if let Some(steps) = self.steps {
            fft = fft.steps(steps as usize).context("--steps")?;
        }
        if let Some(partitions) = self.partitions {
            fft = fft.partitions(partitions).context("--partitions")?;
        }
        Ok(fft.on(runtime))
    }
}

/// Checks the flags and paths before it reads the data, and plans only for data that is really there.
/// The output is replaced only with a whole one.
fn transform<T: Precision>(arguments: &Arguments, input: Input) -> Result<()>
where
    Complex<T>: npyz::AutoSerialize,
{
    let (shape, name) = (input.shape().to_vec(), arguments.input.display());
    Simd::detect()?;
    let transforming = || format!("cannot transform {name}, whose shape is {shape:?}");
    let axes = arguments.axes(&shape).with_context(transforming)?;
    let runtime = arguments.machine.start(if arguments.partitions.is_some() {
        2..=8
    } else {
        1..=MAX_SPES
    })?;
    let output = Output::check(&arguments.output).with_context(|| arguments.writing())?;
    let trace = arguments.trace.as_deref().map(Trace::check).transpose()?;
    let mut data = input.read().with_context(|| arguments.reading())?;
    let plan = (!data.is_empty()).then(|| arguments.plan::<T>(&shape, &axes, &runtime));
    let mut fft = plan.transpose().with_context(transforming)?;
    if let Some(fft) = fft.as_ref().filter(|_| arguments.verbose) {
        eprintln!("{fft}");
    }
    let transform = || match &mut fft {
        Some(fft) if arguments.inverse => fft.inverse_in_place(&mut data),
        Some(fft) => fft.forward_in_place(&mut data),
        None => Ok(()),
    };
    traced(trace, transform)?;
    output.write(|file| npy::write(file, &shape, &data)).with_context(|| arguments.writing())
}
