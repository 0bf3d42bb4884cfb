//! `--json` and `--plot FILE.svg`: the ways that measurements leave the program.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::output::Output;
use crate::plot::{self, Chart};

/// What a command has measured.
pub trait Results: Serialize {
    fn write_table(&self, out: &mut impl Write) -> io::Result<()>;
    fn charts(&self) -> Vec<Chart>;
}

#[derive(clap::Args)]
pub struct Flags {
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also draw the results
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl Flags {
    /// Checks that the plot can be written, then measures, prints and draws.
    pub fn deliver<R: Results>(&self, measure: impl FnOnce() -> Result<R>) -> Result<R> {
        let mut plot = None;
        if let Some(path) = &self.plot {
            let is_svg = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg"));
            ensure!(is_svg, "--plot takes a file that ends in .svg, not {}", path.display());
            let writing = move || format!("cannot write {}", path.display());
            plot = Some((Output::check(path).with_context(writing)?, writing));
        }
        let results = measure()?;
        if let Some((output, writing)) = plot {
            let svg = plot::draw(&results.charts())?;
            output.write(|file| file.write_all(svg.as_bytes())).with_context(writing)?;
        }
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&results)?)?;
        } else {
            results.write_table(&mut out)?;
        }
        Ok(results)
    }
}
