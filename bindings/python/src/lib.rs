//! `cellrt._native`. It runs plans on arrays that suit them, and leaves all conversion to the Python package.

mod array;
mod linear;
mod plan;
mod pool;
mod timeline;

use cellrt::Error;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

/// A call on fewer reals keeps the GIL. It takes some microseconds, and getting the GIL back can take milliseconds.
const LONG: usize = 1 << 14;

fn exception(error: Error) -> PyErr {
    match error {
        Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Spawn { .. } => PyOSError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// Does work on about `reals`, without the GIL if that is long.
#[inline]
fn work<R: Send>(
    py: Python,
    reals: usize,
    body: impl FnOnce() -> cellrt::Result<R> + Send,
) -> PyResult<R> {
    if reals < LONG { body() } else { py.detach(body) }.map_err(exception)
}

/// SPEs for plans to share.
#[pyclass(frozen)]
struct Runtime(cellrt::Runtime);

#[pymethods]
impl Runtime {
    #[new]
    fn new(spes: usize) -> PyResult<Self> {
        cellrt::Runtime::builder().spes(spes).build().map(Self).map_err(exception)
    }
}

/// The SPEs that can work at once.
#[pyfunction]
fn usable_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(cellrt::MAX_SPES)
}

#[pyfunction]
fn next_fast_len(len: usize) -> usize {
    cellrt::next_fast_len(len)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::linear::{Multiplier, convolve};
    #[pymodule_export]
    use super::plan::Plan;
    #[pymodule_export]
    use super::timeline::Recorder;
    #[pymodule_export]
    use super::{Runtime, next_fast_len, usable_cores};

    #[pymodule_export]
    const MAX_LEN: usize = cellrt::MAX_LEN;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
