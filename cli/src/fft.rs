//! `cellrt fft`

use std::path::PathBuf;

use anyhow::{Context, Result};
use cellrt::{Complex, Fft, MAX_SPES, Simd, Timeline};

use crate::machine::Machine;
use crate::npy::{self, Input, Precision};
use crate::output::Output;
use crate::trace::Trace;

#[derive(clap::Args)]
pub struct Arguments {
    /// An array of real or complex numbers whose last axis is a power of two, up to 65536
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// The result: complex64 for float16, float32 and complex64 input, otherwise complex128
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,
    /// The inverse transform, scaled by 1/n
    #[arg(long)]
    inverse: bool,
    /// Use the thesis's schedule, with 4, 8 or 16 partitions on 2 to 8 SPEs
    #[arg(long, value_name = "P")]
    partitions: Option<usize>,
    /// Write a timeline, for Perfetto or as a picture, and print its summary
    #[arg(long, value_name = "FILE.json|FILE.svg")]
    trace: Option<PathBuf>,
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
}

/// Checks all that it can before it reads the data, and replaces the output only with a whole one.
fn transform<T: Precision>(arguments: &Arguments, input: Input) -> Result<()>
where
    Complex<T>: npyz::AutoSerialize,
{
    let (shape, name, simd) = (input.shape().to_vec(), arguments.input.display(), Simd::detect()?);
    let len = *shape
        .last()
        .with_context(|| format!("{name} holds one number, which has no axis to transform"))?;
    let fft = Fft::<T>::with_simd(len, simd).with_context(|| {
        format!("cannot transform the last axis of {name}, whose shape is {shape:?}")
    })?;
    let mut fft = match arguments.partitions {
        Some(partitions) => fft
            .partitions(partitions)
            .context("--partitions")?
            .on(&arguments.machine.start(2..=8)?),
        None => fft.on(&arguments.machine.start(1..=MAX_SPES)?),
    };
    let output = Output::check(&arguments.output).with_context(|| arguments.writing())?;
    let trace = arguments.trace.as_deref().map(Trace::check).transpose()?;
    let mut data = input.read().with_context(|| arguments.reading())?;
    let mut transform = || match arguments.inverse {
        true => fft.inverse_in_place(&mut data),
        false => fft.forward_in_place(&mut data),
    };
    if let Some(trace) = trace {
        let (result, timeline) = Timeline::record(transform);
        result?;
        // Standard output may be the result.
        eprintln!("{}", trace.write(&timeline)?);
    } else {
        transform()?;
    }
    output.write(|file| npy::write(file, &shape, &data)).with_context(|| arguments.writing())
}
