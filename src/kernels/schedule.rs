//! What a plan runs.

use std::fmt;

use super::line::Small;
use super::points::{Layout, Output, Points, Rows};
use super::table::Memory;
use crate::eib::Bus;
use crate::simd::{Real, Simd};
use crate::spe::Runtime;
use crate::{Error, Result};

/// A batch of forward transforms. Its output is its input, or does not overlap it.
#[derive(Clone, Copy)]
pub struct Batch<T> {
    pub count: usize,
    pub input: Points<T>,
    pub output: Points<T>,
    /// The points from one transform's input to the next one's, and the same for the outputs.
    pub strides: [usize; 2],
    pub scale: Option<T>,
}

// SAFETY: a batch only names memory. Whoever follows its pointers is bound by the module's contract.
unsafe impl<T: Sync> Sync for Batch<T> {}

impl<T: Real> Batch<T> {
    /// Whether it is an inverse, if it is one of the two usual kinds: interleaved, and scaled only if inverse.
    #[inline(always)]
    pub fn usual_direction(&self) -> Option<bool> {
        match (self.input.layout, self.output.layout, self.scale) {
            (Layout::Interleaved, Layout::Interleaved, None) => Some(false),
            (Layout::Exchanged, Layout::Exchanged, _) => Some(true),
            _ => None,
        }
    }

    /// The inputs and outputs of such a batch, in a form from which the compiler can see its kind.
    #[inline(always)]
    pub fn usual<const INVERSE: bool>(&self) -> (Rows<T>, Output<T>) {
        let (layout, scale) = (Layout::paired(INVERSE), self.scale.unwrap_or(T::nearest(1.0)));
        let rows = self.outputs().rows.assume(layout);
        (self.inputs().assume(layout), Output { rows, scale: INVERSE.then_some(scale) })
    }
}

impl<T: Copy> Batch<T> {
    /// `count` unscaled transforms of `len` points, one after the other and in place.
    pub fn in_place(points: Points<T>, count: usize, len: usize) -> Self {
        Self { count, input: points, output: points, strides: [len; 2], scale: None }
    }

    /// Up to `count` transforms from number `first` on.
    #[inline(always)]
    pub fn part(&self, first: usize, count: usize) -> Self {
        let (input, output) = (self.inputs().row(first), self.outputs().rows.row(first));
        Self { count: count.min(self.count - first), input, output, ..*self }
    }

    /// The inputs, with a transform in each row.
    #[inline(always)]
    pub fn inputs(&self) -> Rows<T> {
        Rows { start: self.input, stride: self.strides[0] }
    }

    /// The outputs, with a transform in each row.
    #[inline(always)]
    pub fn outputs(&self) -> Output<T> {
        Output { rows: Rows { start: self.output, stride: self.strides[1] }, scale: self.scale }
    }
}

/// A way to run batches of one shape, together with its working memory. If a batch has more than one
/// array, they are packed.
pub trait Schedule<T>: Send + Sync + fmt::Display {
    /// Transforms the batch.
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()>;

    /// Transforms a batch of images in the vector format of `width`.
    unsafe fn run_vectorized(&mut self, _batch: &Batch<T>, _width: usize) -> Result<()> {
        Err(Error::Unsupported { what: "the vector format needs a plan with steps" })
    }

    /// The same schedule with the same tables and working memory of its own, on a runtime with the
    /// bus that it was planned for.
    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>>;

    /// Code that transforms one packed array on the calling thread, to the same bits.
    fn small(&self) -> Option<&Small<T>> {
        None
    }

    /// Allocates now what a call for one array would, in place or not.
    fn reserve(&mut self, _in_place: bool) -> Result<()> {
        Ok(())
    }

    fn memory(&self) -> Memory;
}

/// What a schedule is planned for.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub simd: Simd,
    pub runtime: Option<&'a Runtime>,
    /// The transforms to expect in a call.
    pub count: usize,
}

impl Host<'_> {
    pub fn is_dma(self) -> bool {
        self.runtime.is_some_and(|runtime| runtime.bus() == Bus::Dma)
    }
}
