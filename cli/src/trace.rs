//! `--trace FILE`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cellrt::Timeline;

use crate::output::Output;

/// A file that a timeline can be written to.
pub struct Trace {
    path: PathBuf,
    output: Output,
    is_svg: bool,
}

impl Trace {
    pub fn check(path: &Path) -> Result<Self> {
        let is_svg = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "svg" => true,
            Some(extension) if extension == "json" => false,
            _ => bail!("--trace takes a file that ends in .json or .svg, not {}", path.display()),
        };
        let output =
            Output::check(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path: path.into(), output, is_svg })
    }

    /// Writes the file, and returns the text for the terminal.
    pub fn write(self, timeline: &Timeline) -> Result<String> {
        let Self { path, output, is_svg } = self;
        output
            .write(|file| if is_svg { timeline.write_svg(file) } else { timeline.write_json(file) })
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(format!("Timeline in {}:\n{}", path.display(), timeline.summary()))
    }
}

/// Runs `work`, and writes its timeline if that is asked for.
pub fn traced<R>(trace: Option<Trace>, work: impl FnOnce() -> cellrt::Result<R>) -> Result<R> {
    let Some(trace) = trace else { return Ok(work()?) };
    let (result, timeline) = Timeline::record(work);
    let value = result?;
    // Standard output may be the result.
    eprintln!("{}", trace.write(&timeline)?);
    Ok(value)
}
