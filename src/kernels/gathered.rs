//! Transforms of data that lies in no way that a trip can stream well. The calling thread copies it
//! into a buffer, and back unless the output is packed.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use super::points::{Layout, Points};
use super::schedule::{Batch, Schedule};
use super::table::Memory;
use super::tour::{Axis, SHARE_BYTES};
use crate::Result;
use crate::eib::Arena;
use crate::simd::Real;
use crate::spe::Runtime;

/// Without SPEs to share them, transforms are gathered together up to a size that stays in L1.
const BLOCK_BYTES: usize = 16 << 10;

/// The points of a piece in which a copy transposes, and its most rows.
const TILE: usize = 1024;
const ROWS: usize = 16;

type Strided = Axis<isize>;

struct Shape {
    /// The axes that are not transformed: the one that a block runs along, and the rest.
    across: Strided,
    outer: Vec<Strided>,
    /// The transformed axes, in the order in which the buffer has them.
    inner: Vec<Strided>,
    /// The points of a transform.
    points: usize,
    /// Whether the outputs of a block lie as the buffer does.
    is_packed: bool,
}

pub struct Gathered<T> {
    shape: Arc<Shape>,
    inner: Box<dyn Schedule<T>>,
    /// The transforms in a block.
    block: usize,
    buffer: Arena,
}

impl<T: Real> Gathered<T> {
    /// `schedule` transforms packed arrays of the marked axes.
    pub fn new(
        axes: &[Strided],
        schedule: Box<dyn Schedule<T>>,
        runtime: Option<&Runtime>,
    ) -> Result<Self> {
        let (inner, mut outer): (Vec<Strided>, Vec<_>) =
            axes.iter().partition(|axis| axis.is_transformed);
        let across = outer.pop().unwrap_or(Axis { len: 1, from: 0, to: 0, is_transformed: false });
        let points = inner.iter().map(|axis| axis.len).product::<usize>();
        let follows = |packed: isize, axis: &Strided| {
            (axis.to == packed || axis.len == 1).then(|| packed * axis.len as isize)
        };
        let is_packed = inner.iter().rev().chain([&across]).try_fold(1, follows).is_some();
        Self::with(Arc::new(Shape { across, outer, inner, points, is_packed }), schedule, runtime)
    }

    fn with(
        shape: Arc<Shape>,
        inner: Box<dyn Schedule<T>>,
        runtime: Option<&Runtime>,
    ) -> Result<Self> {
        let Shape { across, points, .. } = *shape;
        let bytes = if runtime.is_some() { SHARE_BYTES } else { BLOCK_BYTES };
        let wanted = bytes.div_ceil(points * 2 * size_of::<T>());
        let block = match across.to.abs().min(across.from.abs()) {
            // Neighbours share cache lines, so some come along even if that makes a large block.
            1 if wanted * points > 1 << 20 => 8.min(across.len / 4).max(1),
            1 => wanted.next_multiple_of(if points > 1 << 14 { 4 } else { 16 }),
            // Short lines go abreast.
            _ => wanted.next_multiple_of(if points > 256 { 1 } else { 16 }),
        };
        let block = block.min(across.len);
        Ok(Self { buffer: Arena::of::<[T; 2]>(block * points)?, block, shape, inner })
    }
}

impl<T: Real> Schedule<T> for Gathered<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        let Shape { across, ref outer, ref inner, points, is_packed } = *self.shape;
        let block = self.block;
        // The buffer has the caller's layout, so that a copy only moves.
        let (start, layout) = (self.buffer.start().cast::<T>(), batch.input.layout);
        let second =
            if layout == Layout::Split { start.wrapping_add(block * points) } else { start };
        let (buffer, mut way) =
            (Points { layout, planes: [start, second] }, [across; crate::MAX_RANK + 1]);
        let mut transform = |from: Points<T>, to: Points<T>, count| {
            let mut copy_with = |from, to, side: fn(Strided, isize) -> Strided| {
                let (block, mut packed) = (Axis { len: count, ..across }, 1);
                for (place, &axis) in way.iter_mut().zip(inner.iter().rev().chain([&block])) {
                    (*place, packed) = (side(axis, packed), packed * axis.len as isize);
                }
                // SAFETY: the module's contract, and the buffer holds a block.
                unsafe { copy(&mut way[..=inner.len()], from, to) }
            };
            copy_with(from, buffer, |axis, to| Axis { to, ..axis });
            let output = if is_packed { to } else { buffer };
            let block =
                Batch { output, scale: batch.scale, ..Batch::in_place(buffer, count, points) };
            // SAFETY: the same.
            unsafe { self.inner.run(&block) }?;
            if !is_packed {
                copy_with(buffer, to, |axis, from| Axis { from, ..axis });
            }
            Ok(())
        };
        (0..batch.count).map(|index| batch.part(index, 1)).try_for_each(|one| {
            each_place(outer, [0; 2], &mut |[from, to]| {
                (0..across.len).step_by(block).try_for_each(|first| {
                    let [from, to] =
                        [from + first as isize * across.from, to + first as isize * across.to];
                    let count = block.min(across.len - first);
                    transform(
                        one.input.offset(from as usize),
                        one.output.offset(to as usize),
                        count,
                    )
                })
            })
        })
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Ok(Box::new(Self::with(self.shape.clone(), self.inner.fork(runtime)?, runtime)?))
    }

    fn memory(&self) -> Memory {
        let inner = self.inner.memory();
        let inner = if self.shape.is_packed {
            Memory { in_place: 0, ..inner }
        } else {
            inner.always_in_place()
        };
        Memory { buffers: self.buffer.bytes(), ..Memory::default() } + inner
    }
}

impl<T> fmt::Display for Gathered<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gathered {} at a time ({})", self.block, self.inner)
    }
}

/// Visits every index of `axes`, with its place in two arrays.
fn each_place<E>(
    axes: &[Strided],
    [from, to]: [isize; 2],
    visit: &mut dyn FnMut([isize; 2]) -> Result<(), E>,
) -> Result<(), E> {
    let Some((axis, inner)) = axes.split_first() else { return visit([from, to]) };
    (0..axis.len as isize)
        .try_for_each(|i| each_place(inner, [from + i * axis.from, to + i * axis.to], visit))
}

/// Copies an array to another of its layout.
unsafe fn copy<T: Real>(axes: &mut [Strided], from: Points<T>, to: Points<T>) {
    let spread =
        |stride: isize, len: usize| if len > 1 { stride.unsigned_abs() } else { usize::MAX };
    // The axis that is densest in the target, and of the others the one that is in the source.
    axes.sort_unstable_by_key(|axis| Reverse(spread(axis.to, axis.len)));
    let (&mut along, rest) = axes.split_last_mut().expect("there is the block's axis");
    rest.sort_unstable_by_key(|axis| Reverse(spread(axis.from, axis.len)));
    let (down, outer) = rest
        .split_last()
        .map_or((Axis { len: 1, ..along }, &[][..]), |(last, outer)| (*last, outer));
    let transposes = spread(down.from, down.len) < spread(along.from, along.len);
    // The inner loop is a long one. In a transpose its far side has few enough rows to stay in L1.
    let (along, down) = if along.len < 8.min(down.len) { (down, along) } else { (along, down) };
    let run = match transposes {
        true if along.from.abs().max(along.to.abs()) >= 64 => ROWS,
        true => TILE / ROWS.min(down.len),
        false => along.len,
    };
    let Ok(()) = each_place::<Infallible>(outer, [0; 2], &mut |[there, here]| {
        let (from, to) = (from.offset(there as usize).planes, to.offset(here as usize));
        // SAFETY: the module's contract.
        unsafe {
            match to.layout {
                Layout::Split => {
                    (0..2).for_each(|i| copy_matrix(from[i], to.planes[i], [down, along], run))
                }
                _ => copy_matrix::<[T; 2]>(from[0].cast(), to.planes[0].cast(), [down, along], run),
            }
        }
        Ok(())
    });
}

/// Goes through a few rows at a time, `run` columns at a time.
unsafe fn copy_matrix<X>(from: *const X, to: *mut X, [down, along]: [Strided; 2], run: usize) {
    for top in (0..down.len).step_by(ROWS) {
        for left in (0..along.len).step_by(run) {
            for row in top as isize..down.len.min(top + ROWS) as isize {
                // SAFETY: the module's contract.
                unsafe {
                    let from = from.offset(row * down.from + left as isize * along.from);
                    let to = to.offset(row * down.to + left as isize * along.to);
                    for i in 0..run.min(along.len - left) as isize {
                        to.offset(i * along.to)
                            .copy_from_nonoverlapping(from.offset(i * along.from), 1);
                    }
                }
            }
        }
    }
}
