//! The dimensions that a trip only steps through.

use crate::kernels::points::Points;
use crate::kernels::schedule::Batch;

/// A dimension, with its stride in the trip's source, in its target, and in its twiddles.
#[derive(Clone, Copy, Debug)]
pub struct Dim {
    pub len: usize,
    pub from: usize,
    pub to: usize,
    pub twiddle: usize,
}

impl Dim {
    /// Takes in the last of the `outer` dimensions, for as long as that steps to where this one ends.
    pub fn widened(mut self, outer: &mut Vec<Self>) -> Self {
        let strides = |dim: &Self| [dim.from, dim.to, dim.twiddle];
        while let Some(next) =
            outer.pop_if(|next| strides(next) == strides(&self).map(|it| it * self.len))
        {
            self.len *= next.len;
        }
        self
    }
}

/// Outermost first. The batch lies outside them all.
pub struct Loops(pub Vec<Dim>);

impl Loops {
    /// The rounds for one transform.
    pub fn rounds(&self) -> usize {
        self.0.iter().map(|dim| dim.len).product()
    }

    /// Where round `index` reads and writes, and its place among the twiddles.
    #[inline]
    pub fn locate<T: Copy>(
        &self,
        batch: &Batch<T>,
        mut index: usize,
    ) -> (Points<T>, Points<T>, usize) {
        let (mut from, mut to, mut twiddle) = (0, 0, 0);
        for dim in self.0.iter().rev() {
            let i = index % dim.len;
            index /= dim.len;
            (from, to, twiddle) = (from + i * dim.from, to + i * dim.to, twiddle + i * dim.twiddle);
        }
        (
            batch.inputs().row(index).offset(from),
            batch.outputs().rows.row(index).offset(to),
            twiddle,
        )
    }
}
