//! The `cellrt` program.

mod barriers;
mod demo;
mod fft;
mod machine;
mod matmul;
mod model;
mod npy;
mod npy_header;
mod output;
mod plot;
mod probe;
mod results;
mod section;
mod study;
mod target;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// The Cell BE's way of computing on ordinary cores, and a fast FFT built on it.
#[derive(Parser)]
#[command(name = "cellrt", version)]
enum Command {
    /// Transform built-in signals and images, multiply matrices, check the results and print their speed
    Demo {
        /// Where to write the timeline of the thesis's longest transform
        #[arg(long, value_name = "FILE.json|FILE.svg", default_value = "cellrt-demo.svg")]
        trace: PathBuf,
    },
    /// Transform a .npy file, along its last axis or others
    Fft(fft::Arguments),
    /// Multiply two .npy files, or time a product of random matrices
    Matmul(matmul::Arguments),
    /// Stress-test barriers, and measure what they cost
    Barriers(barriers::Arguments),
    /// Measure this host's flops, message latency and DMA bandwidth, beside the Cell's
    Probe(probe::Arguments),
    /// Time FFTs by size, by batch and chain, and with work between forward and inverse
    Study(study::Arguments),
    /// Set the papers' figures beside those of a timing model of the Cell and a simulated SPU
    Model(model::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo { trace } => demo::run(&trace),
        Command::Fft(arguments) => fft::run(&arguments),
        Command::Matmul(arguments) => matmul::run(&arguments),
        Command::Barriers(arguments) => barriers::run(&arguments),
        Command::Probe(arguments) => probe::run(&arguments),
        Command::Study(arguments) => study::run(&arguments),
        Command::Model(arguments) => model::run(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("cellrt: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
