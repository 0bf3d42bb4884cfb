//! `cellrt fft`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cellrt::{Complex, Fft, MAX_SPES, RealFft, Runtime, Simd};

use crate::npy::{self, Element, Input, Precision};
use crate::output::{Output, note};
use crate::target::{Host, Target};
use crate::trace::Trace;

#[derive(clap::Args)]
pub struct Arguments {
    /// An array of real or complex numbers, of any shape
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// The result: in single precision for float16, float32 and complex64 input, otherwise in double
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,
    /// The inverse transform, scaled by 1/n
    #[arg(long)]
    inverse: bool,
    /// Real samples to the n/2 + 1 bins along the axis that is named last, or with --inverse back
    #[arg(long, conflicts_with_all = ["steps", "partitions"])]
    real: bool,
    /// The samples along that axis in a real inverse [default: the even number]
    #[arg(long, value_name = "N", requires_all = ["real", "inverse"])]
    len: Option<usize>,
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
    /// Print the plan's recipe, and for a complex transform its memory
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    target: Target,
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

    /// The shape of the samples of a real transform, and that of its bins.
    fn real_shapes(&self, shape: &[usize], axis: usize) -> Result<[Vec<usize>; 2]> {
        let ([mut samples, mut bins], len) = ([shape.to_vec(), shape.to_vec()], shape[axis]);
        if !self.inverse {
            bins[axis] = len / 2 + 1;
            return Ok([samples, bins]);
        }
        let n = self.len.unwrap_or((len - 1).saturating_mul(2).max(1));
        ensure!(
            n > 0 && n / 2 + 1 == len,
            "--len {n} does not go with the {len} bins of axis {axis}"
        );
        samples[axis] = n;
        Ok([samples, bins])
    }

    fn plan<T: Precision>(
        &self,
        shape: &[usize],
        axes: &[usize],
        runtime: &Runtime,
    ) -> Result<Fft<T>> {
        let (shape, axes) = without_batch(shape, axes);
        let mut fft = Fft::along(shape, &axes)?;
        if let Some(steps) = self.steps {
            fft = fft.steps(steps as usize).context("--steps")?;
        }
        if let Some(partitions) = self.partitions {
            fft = fft.partitions(partitions).context("--partitions")?;
        }
        Ok(fft.on(runtime))
    }
}

/// The shape and the axes from the first transformed one on. Those before it are a batch.
fn without_batch<'a>(shape: &'a [usize], axes: &[usize]) -> (&'a [usize], Vec<usize>) {
    let first = axes.iter().copied().min().unwrap_or(0);
    (&shape[first..], axes.iter().map(|axis| axis - first).collect())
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
    let host = arguments.target.start(if arguments.partitions.is_some() {
        2..=8
    } else {
        1..=MAX_SPES
    })?;
    let output = Output::check(&arguments.output).with_context(|| arguments.writing())?;
    let trace = arguments.trace.as_deref().map(Trace::check).transpose()?;
    trace.iter().try_for_each(|trace| trace.check_apart_from(&output))?;
    if arguments.real {
        let shapes =
            arguments.real_shapes(&shape, axes[axes.len() - 1]).with_context(transforming)?;
        let plan = || {
            let (shape, axes) = without_batch(&shapes[0], &axes);
            let fft =
                RealFft::<T>::along(shape, &axes).with_context(transforming)?.on(host.runtime());
            arguments.verbose.then(|| note(format_args!("{fft:?}")));
            Ok(fft)
        };
        let files = (input, output, trace);
        return match arguments.inverse {
            true => real((arguments, &host), files, &shapes[0], plan, RealFft::inverse),
            false => real((arguments, &host), files, &shapes[1], plan, RealFft::forward),
        };
    }
    let mut data = input.read().with_context(|| arguments.reading())?;
    let plan = (!data.is_empty()).then(|| arguments.plan::<T>(&shape, &axes, host.runtime()));
    let mut fft = plan.transpose().with_context(transforming)?;
    if let Some(fft) = fft.as_ref().filter(|_| arguments.verbose) {
        note(fft);
    }
    let transform = || match &mut fft {
        Some(fft) if arguments.inverse => fft.inverse_in_place(&mut data),
        Some(fft) => fft.forward_in_place(&mut data),
        None => Ok(()),
    };
    host.run(trace, transform)?;
    output.write(|file| npy::write(file, &shape, &data)).with_context(|| arguments.writing())
}

/// One direction of a real transform, whose result has `shape`.
fn real<T: Precision, From: Element, To: Element + npyz::AutoSerialize>(
    (arguments, host): (&Arguments, &Host),
    (input, output, trace): (Input, Output, Option<Trace>),
    shape: &[usize],
    plan: impl Fn() -> Result<RealFft<T>>,
    transform: impl Fn(&mut RealFft<T>, &[From], &mut [To]) -> cellrt::Result<()>,
) -> Result<()> {
    let data = input.read().with_context(|| arguments.reading())?;
    let mut fft = (!data.is_empty()).then(plan).transpose()?;
    let mut result = npy::zeros(if data.is_empty() { 0 } else { shape.iter().product() })?;
    host.run(trace, || fft.as_mut().map_or(Ok(()), |fft| transform(fft, &data, &mut result)))?;
    output.write(|file| npy::write(file, shape, &result)).with_context(|| arguments.writing())
}
