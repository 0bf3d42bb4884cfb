//! Files that are put together byte by byte, and a folder to run the program in.

#![allow(dead_code, reason = "each test program uses a part")]

use std::fs;
use std::process::{Command, Output};

use cellrt::Complex;
use tempfile::TempDir;

pub type C = Complex<f64>;

pub fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!(
        "{:<117}\n",
        format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}")
    );
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

pub fn doubles(shape: &str, values: impl IntoIterator<Item = f64>) -> Vec<u8> {
    npy("'<f8'", false, shape, &values.into_iter().flat_map(f64::to_le_bytes).collect::<Vec<_>>())
}

fn widened<S: npyz::Deserialize>(file: npyz::NpyFile<&[u8]>, widen: fn(S) -> C) -> Vec<C> {
    file.into_vec().unwrap().into_iter().map(widen).collect()
}

/// A folder with `in.npy`, and an `out.npy` that is not ours.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(input: &[u8]) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("in.npy"), input).unwrap();
        fs::write(folder.path().join("out.npy"), "precious").unwrap();
        Self(folder)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cellrt"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs a command that writes `out.npy`, and returns that file's type, shape and values.
    pub fn result(&self, line: &str) -> (String, Vec<u64>, Vec<C>) {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        let bytes = self.bytes("out.npy");
        let file = npyz::NpyFile::new(&bytes[..]).unwrap();
        let (descr, shape) = (file.dtype().descr(), file.shape().to_vec());
        let values = match &descr[1..descr.len() - 1] {
            "<c8" => widened(file, |z: Complex<f32>| C::new(z.re.into(), z.im.into())),
            "<f4" => widened(file, |x: f32| f64::from(x).into()),
            "<f8" => widened(file, |x: f64| x.into()),
            _ => widened(file, |z: C| z),
        };
        (descr, shape, values)
    }

    pub fn refuses(&self, command: &mut Command, cause: &str) {
        let files = || fs::read_dir(self.0.path()).unwrap().count();
        let (before, output) = (files(), command.output().unwrap());
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && message.contains(cause),
            "{cause}: {message}"
        );
        assert_eq!(self.bytes("out.npy"), b"precious");
        assert_eq!(files(), before);
    }
}
