//! `--trace FILE`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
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

    /// Fails if `result` would replace it.
    pub fn check_apart_from(&self, result: &Output) -> Result<()> {
        let is_same =
            matches!([&self.output, result], [Output::File(a, _), Output::File(b, _)] if a == b);
        ensure!(!is_same, "--trace and the result both name {}", self.path.display());
        Ok(())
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
