//! Lines so short that they never leave the registers, and every cycle on the way to their code counts.
//!
//! That code takes one interleaved line, and scales only an inverse. Anything else is staged.

pub mod dense;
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
use crate::simd::{Real, Vector};

/// Transforms the line of a plan, from the first pointer to the second. An inverse is scaled.
type Code<T> = unsafe fn(&Small<T>, *const T, *mut T, T);

#[derive(Clone)]
pub struct Small<T> {
    n: usize,
    /// Forward, and with real and imaginary parts exchanged.
    code: [Code<T>; 2],
    table: Arc<Arena>,
    /// Whether the code reads all of its input before it writes.
    pub works_in_place: bool,
    copy: unsafe fn(Points<T>, Output<T>, usize),
    name: String,
}

impl<T> Small<T> {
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
        Ok(Self { n, code, table: table.into(), works_in_place: true, copy: copy_row::<V>, name })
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
        let (n, scale) = (self.n, batch.scale.unwrap_or(T::nearest(1.0)));
        let is_inverse = batch.output.layout == Layout::Exchanged;
        let wanted = if is_inverse { Layout::Exchanged } else { Layout::Interleaved };
        let stage = Points { layout: wanted, planes: [scratch; 2] };
        let stages_input = batch.input.layout != wanted
            || !self.works_in_place && batch.input.planes == batch.output.planes;
        let stages_output = batch.output.layout != wanted || !is_inverse && batch.scale.is_some();
        for index in 0..batch.count {
            ahead.pass(2 * n * size_of::<[T; 2]>());
            let (input, output) = (batch.inputs().row(index), batch.outputs().rows.row(index));
            let (from, to) = (
                if stages_input { stage } else { input },
                if stages_output { stage.offset(n) } else { output },
            );
            // SAFETY: the module's contract.
            unsafe {
                if stages_input {
                    (self.copy)(input, Output::flat(from, None), n);
                }
                self.run(is_inverse, from.planes[0], to.planes[0], scale);
                if stages_output {
                    (self.copy)(to, Output::flat(output, batch.scale), n);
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
