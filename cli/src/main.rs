//! The `cellrt` program.

mod demo;
mod fft;
mod machine;
mod npy;
mod output;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// The Cell BE's way of computing on ordinary cores, and a fast FFT built on it.
#[derive(Parser)]
#[command(name = "cellrt", version)]
enum Command {
    /// Transform a built-in signal by both schedules, check the results and print their speed
    Demo {
        /// Where to write the timeline of the last transform
        #[arg(long, value_name = "FILE.json|FILE.svg", default_value = "cellrt-demo.svg")]
        trace: PathBuf,
    },
    /// Transform the last axis of a .npy file
    Fft(fft::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo { trace } => demo::run(&trace),
        Command::Fft(arguments) => fft::run(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cellrt: {error:#}");
            ExitCode::FAILURE
        }
    }
}
