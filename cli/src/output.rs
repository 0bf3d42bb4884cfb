//! Output files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

pub struct Output {
    file: File,
    /// The file's temporary name and its final one. A device or a pipe is written as it is.
    rename: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// Fails now if the file cannot be written, and leaves an existing one as it is.
    pub fn create(path: &Path) -> io::Result<Self> {
        let (path, permissions) = match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Self { file, rename: None }),
            Ok(file) => (fs::canonicalize(path)?, Some(file.metadata()?.permissions())),
            Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
            Err(error) => return Err(error),
        };
        let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
        // Made as any new file is, so that it gets the usual permissions.
        let (file, temporary) = Builder::new()
            .prefix(".cellrt")
            .make_in(folder, |name| File::create_new(name))?
            .into_parts();
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok(Self { file, rename: Some((temporary, path)) })
    }

    pub fn write(
        self,
        contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut writer = BufWriter::with_capacity(1 << 16, self.file);
        contents(&mut writer)?;
        let file = writer.into_inner()?;
        if let Some((temporary, path)) = self.rename {
            file.sync_all()?;
            temporary.persist(path)?;
        }
        Ok(())
    }
}
