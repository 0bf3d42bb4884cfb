//! Real transforms of an even length. Neighbouring samples are the two parts of one point, so a complex
//! transform of half the length gives the spectra of the even and of the odd samples, *tangled*. One
//! pass over each bin and its mirror image tells them apart and joins them.

mod abreast;
mod tangle;

use std::fmt;
use std::sync::Arc;

use super::compound::dealt;
use super::line::{Line, Method, Small};
use super::planner::{by_count, packed, plan};
use super::schedule::{Batch, Host, Schedule};
use super::table::Memory;
use super::tour::{fits, fitting, of_line};
use crate::Result;
use crate::eib::Prefetch;
use crate::simd::Real;
use crate::spe::Runtime;
use tangle::{Tangle, tangle};

/// The points of a row's input and of its output.
fn lens(half: usize, is_inverse: bool) -> [usize; 2] {
    [is_inverse, !is_inverse].map(|are_bins| half + usize::from(are_bins))
}

/// One direction of a real transform, around a complex one.
#[derive(Clone)]
pub struct Halved<T, Inner> {
    tangle: Arc<dyn Tangle<T>>,
    is_inverse: bool,
    inner: Inner,
}

/// Transforms a batch of interleaved rows, one at a time. The output is not the input.
#[inline(always)]
unsafe fn run<T: Real>(
    (tangle, is_inverse): (&dyn Tangle<T>, bool),
    batch: &Batch<T>,
    mut inner: impl FnMut(&Batch<T>) -> Result<()>,
) -> Result<()> {
    let scale = batch.scale.unwrap_or(T::nearest(1.0));
    for one in (0..batch.count).map(|index| batch.part(index, 1)) {
        let to = one.output.planes[0];
        // SAFETY: the module's contract.
        unsafe {
            if is_inverse {
                tangle.run(true, one.input.planes[0], to, scale);
                inner(&Batch::in_place(one.output.exchanged(), 1, one.strides[1]))?;
            } else {
                inner(&Batch { scale: None, ..one })?;
                tangle.run(false, to, to, scale);
            }
        }
    }
    Ok(())
}

impl<T: Real> Line<T> for Halved<T, Arc<dyn Line<T>>> {
    fn len(&self) -> usize {
        self.tangle.half()
    }

    fn lens(&self) -> [usize; 2] {
        lens(self.len(), self.is_inverse)
    }

    fn scratch(&self) -> usize {
        self.inner.scratch()
    }

    fn table_bytes(&self) -> usize {
        self.inner.table_bytes() + self.tangle.bytes()
    }

    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        let done = unsafe {
            run((&*self.tangle, self.is_inverse), batch, |some| {
                self.inner.transform(some, scratch, ahead);
                Ok(())
            })
        };
        done.expect("a line cannot fail");
    }
}

/// Both directions of a row so short that every cycle on the way to its code counts.
#[derive(Clone)]
pub struct Short<T> {
    tangle: Arc<dyn Tangle<T>>,
    small: Small<T>,
}

impl<T: Real> Short<T> {
    /// The code that [`plan_real`]'s schedules run for one row, if it is such.
    pub fn plan(half: usize, host: Host) -> Result<Option<Self>> {
        let line = if half <= Small::<T>::MAX_LEN && !host.is_dma() {
            fitting(half, 1, host)?
        } else {
            None
        };
        let small = line.and_then(|line| line.small().cloned());
        small.map(|small| Ok(Self { tangle: tangle(half, host.simd)?, small })).transpose()
    }

    /// Transforms one row. The output is not the input.
    #[inline(always)]
    pub unsafe fn run(&self, is_inverse: bool, from: *const T, to: *mut T, scale: T) {
        // SAFETY: the module's contract.
        unsafe {
            if is_inverse {
                self.tangle.run(true, from.cast_mut(), to, scale);
                self.small.run(true, to, to, T::nearest(1.0));
            } else {
                self.small.run(false, from, to, T::nearest(1.0));
                self.tangle.run(false, to, to, scale);
            }
        }
    }
}

/// Beyond a local store, the SPEs share the complex transform and the calling thread does the rest.
impl<T: Real> Schedule<T> for Halved<T, Box<dyn Schedule<T>>> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        // SAFETY: the module's contract.
        unsafe { run((&*self.tangle, self.is_inverse), batch, |one| self.inner.run(one)) }
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        let (tangle, inner) = (self.tangle.clone(), self.inner.fork(runtime)?);
        Ok(Box::new(Self { tangle, is_inverse: self.is_inverse, inner }))
    }

    fn reserve(&mut self, _in_place: bool) -> Result<()> {
        self.inner.reserve(self.is_inverse)
    }

    fn memory(&self) -> Memory {
        Memory { tables: self.tangle.bytes(), ..Memory::default() } + self.inner.memory()
    }
}

impl<T, Inner: fmt::Display> fmt::Display for Halved<T, Inner> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pairs of samples ({})", self.inner)
    }
}

/// The forward and the inverse transform of `2 · half` samples, if a local store holds them.
pub fn lines<T: Real>(half: usize, host: Host) -> Result<Option<[Arc<dyn Line<T>>; 2]>> {
    // Abreast, untangling takes no shuffles, and so that pays at greater lengths.
    if let Some(lanes) = Method::lanes_abreast::<T>(half, host.count, host.simd) {
        let both = host.simd.with_vector(lanes, abreast::Plan(half));
        if both.iter().all(|line| fits(&**line, host)) {
            return Ok(Some(both));
        }
    }
    let Some(inner) = fitting::<T>(half, 1, host)? else { return Ok(None) };
    let tangle = tangle(half, host.simd)?;
    let both = [false, true].map(|is_inverse| {
        Arc::new(Halved { tangle: tangle.clone(), is_inverse, inner: inner.clone() })
            as Arc<dyn Line<T>>
    });
    Ok(both.iter().all(|line| fits(&**line, host)).then_some(both))
}

/// Plans both directions for rows of `2 · half` samples. A batch counts those as `half` points.
pub fn plan_real<T: Real>(half: usize, host: Host) -> Result<[Box<dyn Schedule<T>>; 2]> {
    by_count(half, host, |host| {
        if let Some(lines) = lines(half, host)? {
            let [forward, inverse] = lines.map(|line| of_line(line, host));
            return Ok([forward?, inverse?]);
        }
        let (forward, tangle) = (plan(&packed(&[half]), host)?, tangle(half, host.simd)?);
        let both = [(true, forward.fork(host.runtime)?), (false, forward)];
        let [inverse, forward] = both.map(|(is_inverse, inner)| {
            let one = Halved { tangle: tangle.clone(), is_inverse, inner };
            dealt(Box::new(one), half, host.runtime)
        });
        Ok([forward?, inverse?])
    })
}
