//! Output files that are replaced whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::{Builder, NamedTempFile};

pub enum Output {
    /// A device, a pipe or standard output, which is written as it is.
    Stream(File),
    /// A file, behind any links, and what it is like if it exists.
    File(PathBuf, Option<Metadata>),
}

impl Output {
    /// Fails now if `path` cannot be written, and changes nothing.
    pub fn check(path: &Path) -> Result<Self> {
        let existing = match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Self::Stream(file)),
            Ok(file) => Some(file.metadata()?),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        #[cfg(unix)]
        if let Some(existing) = &existing {
            use std::os::{fd::AsFd, unix::fs::MetadataExt};
            let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
            if stdout
                .metadata()
                .is_ok_and(|its| (its.dev(), its.ino()) == (existing.dev(), existing.ino()))
            {
                return Ok(Self::Stream(stdout));
            }
        }
        // Opening has refused any loop of links.
        let (named, mut path) = (path, std::path::absolute(path)?);
        ensure!(
            !path.as_os_str().to_string_lossy().ends_with(std::path::is_separator),
            "it is no file name"
        );
        while let Ok(target) = fs::read_link(&path) {
            path = path.with_file_name("").join(target);
        }
        if existing.is_some() && !path.exists() {
            // It is open somewhere, and has no name any more.
            return Ok(Self::Stream(File::create(named)?));
        }
        temporary_beside(&path)?;
        let name = path.file_name().context("it is no file name")?;
        Ok(Self::File(path.with_file_name("").canonicalize()?.join(name), existing))
    }

    pub fn write(
        self,
        contents: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        let fill = |file: &File| -> io::Result<()> {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            contents(&mut writer)?;
            io::Write::flush(&mut writer)
        };
        let (path, existing) = match self {
            Self::Stream(file) => return Ok(fill(&file)?),
            Self::File(path, existing) => (path, existing),
        };
        let temporary = temporary_beside(&path)?;
        let file = temporary.as_file();
        if let Some(existing) = existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away. Anyone may keep its group, if they are in it.
                let _ = fchown(file, None, Some(existing.gid()));
                let _ = fchown(file, Some(existing.uid()), None);
            }
            file.set_permissions(existing.permissions())?;
        }
        fill(file)?;
        file.sync_all()?;
        temporary.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    }
}

/// Prints a line on standard error. If nobody reads that, the work goes on.
pub fn note(line: impl std::fmt::Display) {
    let _ = io::Write::write_fmt(&mut io::stderr(), format_args!("{line}\n"));
}

/// A new file that can be renamed to `path`. It is made as any other, with the usual permissions.
fn temporary_beside(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().context("it is no file name")?;
    let made = Builder::new().prefix(".cellrt").make_in(folder, |name| File::create_new(name));
    made.with_context(|| format!("cannot create a file in {}", folder.display()))
}
