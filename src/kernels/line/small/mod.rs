//! Lines so short that they never leave the registers, and every cycle on the way to their code counts.
//!
//! That code takes one interleaved line, and scales only an inverse. Anything else is staged.

pub mod dense;
pub mod mirrored;
pub mod paired;
pub mod single;
pub mod square;

use std::fmt;
use std::sync::Arc;

use super::Line;
use crate::Result;
use crate::eib::{Arena, Prefetch};
use crate::kernels::points::{Layout, Output, Points};
use crate::kernels::schedule::Batch;
use crate::kernels::strip::copy_row;
use crate::simd::{Real, Vector, prefetch};

/// The bytes by which prefetching runs ahead in a batch.
const AHEAD: usize = 4096;

/// Transforms the line of a plan, from the first pointer to the second, which may be the same. An inverse is scaled.
type Code<T> = unsafe fn(&Small<T>, *const T, *mut T, T);

#[derive(Clone)]
pub struct Small<T> {
    n: usize,
    /// Forward, and with real and imaginary parts exchanged.
    code: [Code<T>; 2],
    table: Arc<Arena>,
    copy: unsafe fn(Points<T>, Output<T>, usize),
    name: String,
}

impl<T> Small<T> {
    pub const MAX_LEN: usize = 256;

    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    unsafe fn new<V: Vector<Real = T>>(
        n: usize,
        code: [Code<T>; 2],
        vectors: &[V],
        name: String,
    ) -> Result<Self> {
        let table = Arena::of::<V>(vectors.len())?;
        // SAFETY: the arena is aligned for vectors, and has room for them.
        unsafe {
            table.start().cast::<V>().copy_from_nonoverlapping(vectors.as_ptr(), vectors.len())
        };
        Ok(Self { n, code, table: table.into(), copy: copy_row::<V>, name })
    }

    #[inline(always)]
    fn table<X>(&self) -> *const X {
        self.table.start().cast()
    }

    /// An unscaled forward transform, or an inverse one times `scale`.
    #[inline(always)]
    pub unsafe fn run(&self, is_inverse: bool, from: *const T, to: *mut T, scale: T) {
        // SAFETY: the module's contract.
        unsafe { self.code[usize::from(is_inverse)](self, from, to, scale) }
    }
}

impl<T: Real> Line<T> for Small<T> {
    fn len(&self) -> usize {
        self.n
    }

    fn scratch(&self) -> usize {
        4 * self.n
    }

    fn table_bytes(&self) -> usize {
        self.table.bytes()
    }

    fn small(&self) -> Option<&Self> {
        Some(self)
    }

    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch) {
        let (is_inverse, scale) =
            (batch.output.layout == Layout::Exchanged, batch.scale.unwrap_or(T::nearest(1.0)));
        let wanted = Layout::paired(is_inverse);
        let stages_input = batch.input.layout != wanted;
        let stages_output = batch.output.layout != wanted || !is_inverse && batch.scale.is_some();
        if stages_input || stages_output {
            // SAFETY: the module's contract.
            return unsafe {
                self.staged(batch, Points { layout: wanted, planes: [scratch; 2] }, stages_output)
            };
        }
        let (mut from, mut to) = (batch.input.planes[0], batch.output.planes[0]);
        let quads = if ahead.is_idle() { 0 } else { (self.n * size_of::<[T; 2]>()).div_ceil(256) };
        for _ in 0..batch.count {
            // The cursor's bursts would stall so short a transform, and the core finds the output's lines itself.
            for quad in 0..quads {
                (0..4).for_each(|line| {
                    prefetch(from.wrapping_byte_add(AHEAD + 256 * quad + 64 * line).cast())
                });
            }
            // SAFETY: the module's contract.
            unsafe { self.run(is_inverse, from, to, scale) };
            (from, to) =
                (from.wrapping_add(2 * batch.strides[0]), to.wrapping_add(2 * batch.strides[1]));
        }
    }
}

impl<T: Real> Small<T> {
    /// Copies each input to `stage`, and if it `stages_output` has that follow it there.
    #[inline(never)]
    unsafe fn staged(&self, batch: &Batch<T>, stage: Points<T>, stages_output: bool) {
        let (n, scale) = (self.n, batch.scale.unwrap_or(T::nearest(1.0)));
        for one in (0..batch.count).map(|index| batch.part(index, 1)) {
            let to = if stages_output { stage.offset(n) } else { one.output };
            // SAFETY: the module's contract.
            unsafe {
                (self.copy)(one.input, Output::flat(stage, None), n);
                self.run(stage.layout == Layout::Exchanged, stage.planes[0], to.planes[0], scale);
                if stages_output {
                    (self.copy)(to, one.outputs(), n);
                }
            }
        }
    }
}

impl<T> fmt::Display for Small<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
