//! Filters of lines that fit in a local store: a row comes in, its spectrum is changed there, and
//! only the result leaves.

mod fused;
mod response;

use std::fmt;
use std::sync::Arc;

use super::gains::aligned;
use super::line::Line;
use super::planner::by_count;
use super::points::Points;
use super::schedule::{Batch, Host, Schedule};
use super::tour::{fits, fitting, of_line};
use super::{chain, real};
use crate::eib::{LOCAL_STORE_BYTES, Prefetch};
use crate::simd::{Real, Simd};
use crate::{Error, Result};
use fused::Fused;
pub use response::{Bins, Response};

/// Plans a filter of rows of `len` points, or pairs of real samples, if a local store holds one.
pub fn plan_filter<T: Real>(
    len: usize,
    is_real: bool,
    response: &Response<T>,
    host: Host,
) -> Result<Option<Box<dyn Schedule<T>>>> {
    const NO_ROOM: Error = Error::Unsupported { what: "no local store holds a line" };
    let planned = by_count(len, host, |host| {
        let line = line(len, is_real, response, host)?.filter(|line| fits(&**line, host));
        Ok([of_line(line.ok_or(NO_ROOM)?, host)?])
    });
    match planned {
        Err(error) if error == NO_ROOM => Ok(None),
        planned => planned.map(|[schedule]| Some(schedule)),
    }
}

fn line<T: Real>(
    len: usize,
    is_real: bool,
    response: &Response<T>,
    host: Host,
) -> Result<Option<Arc<dyn Line<T>>>> {
    if len > LOCAL_STORE_BYTES / size_of::<[T; 2]>() {
        return Ok(None);
    }
    if !is_real && len.is_power_of_two() && len >= chain::MIN_LEN {
        return Ok(Some(Arc::new(Fused::new(len, response, host.simd)?)));
    }
    let lines = match is_real {
        true => real::lines(len, host)?,
        false => fitting(len, host.count, host)?.map(|line| [line.clone(), line]),
    };
    let (response, simd) = (response.clone(), host.simd);
    Ok(lines.map(|lines| Arc::new(Ordered { lines, is_real, response, simd }) as _))
}

/// Any other line: its own two transforms, with the spectrum in natural order between them.
struct Ordered<T> {
    lines: [Arc<dyn Line<T>>; 2],
    is_real: bool,
    response: Response<T>,
    simd: Simd,
}

impl<T: Real> Ordered<T> {
    /// The reals of the spectra that are made at once.
    fn spectra(&self) -> usize {
        2 * aligned(self.abreast() * self.lines[0].lens()[1])
    }
}

impl<T: Real> Line<T> for Ordered<T> {
    fn name(&self) -> &'static str {
        "filter"
    }

    fn len(&self) -> usize {
        self.lines[0].len()
    }

    fn scratch(&self) -> usize {
        self.spectra() + self.lines[0].scratch()
    }

    fn table_bytes(&self) -> usize {
        self.lines[0].table_bytes()
    }

    fn abreast(&self) -> usize {
        self.lines[0].abreast()
    }

    unsafe fn transform(&self, batch: &Batch<T>, store: *mut T, ahead: &mut Prefetch) {
        let ([forward, inverse], together) = (&self.lines, self.abreast());
        let ([len, bins], scratch) = (forward.lens(), store.wrapping_add(self.spectra()));
        let (spectra, samples) = (Points::interleaved(store), len << usize::from(self.is_real));
        let (scale, back) = (Some(T::nearest(1.0 / samples as f64)), |it: Points<T>| {
            if self.is_real { it } else { it.exchanged() }
        });
        for some in (0..batch.count).step_by(together).map(|first| batch.part(first, together)) {
            let ([from, to], input, output) = (some.strides, back(spectra), back(some.output));
            // SAFETY: the module's contract.
            unsafe {
                forward.transform(
                    &Batch { output: spectra, strides: [from, bins], ..some },
                    scratch,
                    ahead,
                );
                for spectrum in
                    std::slice::from_raw_parts_mut(store.cast(), some.count * bins).chunks_mut(bins)
                {
                    self.response.apply(spectrum, self.simd);
                }
                inverse.transform(
                    &Batch { input, output, strides: [bins, to], scale, ..some },
                    scratch,
                    ahead,
                );
            }
        }
    }
}

impl<T> fmt::Display for Ordered<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, there and back", self.lines[0])
    }
}
