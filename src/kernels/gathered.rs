//! Transforms of data that lies in no way that a trip can stream. The calling thread copies it into
//! a buffer and back.

use std::fmt;
use std::sync::Arc;

use super::points::{Layout, Output, Points, Rows, specialise};
use super::schedule::{Batch, Schedule};
use super::table::Memory;
use super::tour::Axis;
use crate::Result;
use crate::eib::Arena;
use crate::simd::{Portable, Real, Vector};
use crate::spe::Runtime;

/// Transforms are gathered together up to this size, at which SPEs share them.
const BLOCK_BYTES: usize = 1 << 20;

/// The side of the squares in which a copy transposes.
const TILE: usize = 16;

type Strided = Axis<isize>;

struct Shape {
    /// The axes that are not transformed: the one that a block runs along, and the rest.
    across: Strided,
    outer: Vec<Strided>,
    /// The transformed axes, in the order in which the buffer has them.
    inner: Vec<Strided>,
    /// The transforms in a block, and the points of each.
    block: usize,
    points: usize,
}

pub struct Gathered<T> {
    shape: Arc<Shape>,
    inner: Box<dyn Schedule<T>>,
    buffer: Arena,
}

impl<T: Real> Gathered<T> {
    /// `inner` transforms packed arrays of the marked axes.
    pub fn new(axes: &[Strided], inner_schedule: Box<dyn Schedule<T>>) -> Result<Self> {
        let (inner, mut outer): (Vec<_>, Vec<_>) =
            axes.iter().partition(|axis| axis.is_transformed);
        let across = outer.pop().unwrap_or(Axis { len: 1, from: 0, to: 0, is_transformed: false });
        let points = inner.iter().map(|axis: &Strided| axis.len).product::<usize>();
        // Neighbours share cache lines, so some come along even if that makes a large block.
        let least = if across.to.abs() == 1 { 8.min(across.len / 4) } else { 1 };
        let block = BLOCK_BYTES.div_ceil(points * 2 * size_of::<T>()).max(least).min(across.len);
        Self::with(Arc::new(Shape { across, outer, inner, block, points }), inner_schedule)
    }

    fn with(shape: Arc<Shape>, inner: Box<dyn Schedule<T>>) -> Result<Self> {
        Ok(Self { buffer: Arena::of::<[T; 2]>(shape.block * shape.points)?, shape, inner })
    }
}

impl<T: Real> Schedule<T> for Gathered<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        let Shape { across, ref outer, ref inner, block, points } = *self.shape;
        let buffer = Points::interleaved(self.buffer.start().cast());
        let mut transform = |from: Points<T>, to: Points<T>, count| {
            // From the input into the buffer, and from there into the output.
            let mut ways = [[across; crate::MAX_RANK + 1]; 2];
            let mut packed = 1;
            for (i, axis) in inner.iter().rev().chain([&Axis { len: count, ..across }]).enumerate()
            {
                (ways[0][i], ways[1][i]) =
                    (Axis { to: packed, ..*axis }, Axis { from: packed, ..*axis });
                packed *= axis.len as isize;
            }
            // SAFETY: the module's contract, and the buffer holds a block.
            unsafe {
                copy(&mut ways[0][..=inner.len()], from, Output::flat(buffer, None));
                self.inner.run(&Batch::in_place(buffer, count, points))?;
                copy(&mut ways[1][..=inner.len()], buffer, Output::flat(to, batch.scale));
            }
            Ok(())
        };
        (0..batch.count).map(|index| batch.part(index, 1)).try_for_each(|one| {
            each_place(outer, one.input, one.output, &mut |from, to| {
                (0..across.len).step_by(block).try_for_each(|first| {
                    transform(
                        step(from, first, across.from),
                        step(to, first, across.to),
                        block.min(across.len - first),
                    )
                })
            })
        })
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Ok(Box::new(Self::with(self.shape.clone(), self.inner.fork(runtime)?)?))
    }

    fn memory(&self) -> Memory {
        Memory { buffers: self.buffer.bytes(), ..Memory::default() }
            + self.inner.memory().always_in_place()
    }
}

impl<T> fmt::Display for Gathered<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gathered {} at a time ({})", self.shape.block, self.inner)
    }
}

#[inline(always)]
fn step<T>(points: Points<T>, steps: usize, stride: isize) -> Points<T> {
    points.offset(steps.wrapping_mul(stride as usize))
}

/// Visits every index of `axes`, with its place in two arrays.
fn each_place<T: Copy, E>(
    axes: &[Strided],
    from: Points<T>,
    to: Points<T>,
    visit: &mut dyn FnMut(Points<T>, Points<T>) -> Result<(), E>,
) -> Result<(), E> {
    let Some((axis, inner)) = axes.split_first() else { return visit(from, to) };
    (0..axis.len)
        .try_for_each(|i| each_place(inner, step(from, i, axis.from), step(to, i, axis.to), visit))
}

/// Copies an array, in squares of the axis that is densest in the target and the one in the source.
unsafe fn copy<T: Real>(axes: &mut [Strided], from: Points<T>, to: Output<T>) {
    let spread =
        |stride: isize, len: usize| if len > 1 { stride.unsigned_abs() } else { usize::MAX };
    axes.sort_unstable_by_key(|axis| std::cmp::Reverse(spread(axis.to, axis.len)));
    let (&mut along, rest) = axes.split_last_mut().expect("there is the block's axis");
    rest.sort_unstable_by_key(|axis| std::cmp::Reverse(spread(axis.from, axis.len)));
    let (down, outer) = rest
        .split_last()
        .map_or((Axis { len: 1, ..along }, &[][..]), |(last, outer)| (*last, outer));
    let run =
        if spread(along.from, along.len) < spread(down.from, down.len) { along.len } else { TILE };
    let Ok(()) = each_place::<T, std::convert::Infallible>(
        outer,
        from,
        to.rows.start,
        &mut |from, start| {
            let to = Output { rows: Rows { start, stride: 0 }, ..to };
            // SAFETY: the module's contract.
            unsafe {
                specialise!(Portable<T, 1>, output to, {
                    for (top, left) in (0..down.len).step_by(TILE).flat_map(|top| (0..along.len).step_by(run).map(move |left| (top, left))) {
                        for row in top..down.len.min(top + TILE) {
                            let (from, at) = (step(from, row, down.from), step(to.rows.start, row, down.to));
                            for i in left..along.len.min(left + run) {
                                to.set(step(at, i, along.to), step(from, i, along.from).get());
                            }
                        }
                    }
                });
            }
            Ok(())
        },
    );
}
