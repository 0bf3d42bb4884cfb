//! Transforms of data that lies in no way that a trip can stream well. The calling thread copies it
//! into a buffer, and back unless the output is packed.

mod route;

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
pub use route::each_place;
use route::{Route, Strided};

/// Without SPEs to share them, transforms are gathered together up to a size that stays in L1.
const BLOCK_BYTES: usize = 16 << 10;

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
    /// For a whole block and for the last one: into the buffer, and out of it.
    routes: [[Route; 2]; 2],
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
            1 if points > 1 << 17 => 8.min(across.len / 4).max(1),
            1 => wanted.next_multiple_of(if points > 1 << 14 { 4 } else { 16 }),
            // Short lines go abreast.
            _ => wanted.next_multiple_of(if points > 256 { 1 } else { 16 }),
        };
        let block = block.min(across.len);
        let routes = [block, across.len % block].map(|count| {
            let block = Axis { len: count, ..across };
            let packed = shape.inner.iter().rev().chain([&block]).scan(1, |packed, &axis| {
                Some((axis, std::mem::replace(packed, *packed * axis.len as isize)))
            });
            [
                Route::new(packed.clone().map(|(axis, to)| Axis { to, ..axis })),
                Route::new(packed.map(|(axis, from)| Axis { from, ..axis })),
            ]
        });
        Ok(Self { routes, buffer: Arena::of::<[T; 2]>(block * points)?, block, shape, inner })
    }
}

impl<T: Real> Schedule<T> for Gathered<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        let Shape { across, ref outer, points, is_packed, .. } = *self.shape;
        let block = self.block;
        // The buffer has the caller's layout, so that a copy only moves.
        let (start, layout) = (self.buffer.start().cast::<T>(), batch.input.layout);
        let second =
            if layout == Layout::Split { start.wrapping_add(block * points) } else { start };
        let buffer = Points { layout, planes: [start, second] };
        (0..batch.count).map(|index| batch.part(index, 1)).try_for_each(|one| {
            each_place(outer, [0; 2], &mut |[from, to]| {
                let mut first = 0;
                while first < across.len {
                    let from = one.input.offset((from + first as isize * across.from) as usize);
                    let to = one.output.offset((to + first as isize * across.to) as usize);
                    let (count, output) =
                        (block.min(across.len - first), if is_packed { to } else { buffer });
                    let [inwards, outwards] = &self.routes[usize::from(count < block)];
                    // SAFETY: the module's contract, and the buffer holds a block.
                    unsafe {
                        inwards.copy(from, buffer);
                        self.inner.run(&Batch {
                            output,
                            scale: batch.scale,
                            ..Batch::in_place(buffer, count, points)
                        })?;
                        if !is_packed {
                            outwards.copy(buffer, to);
                        }
                    }
                    first += count;
                }
                Ok(())
            })
        })
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        Ok(Box::new(Self::with(self.shape.clone(), self.inner.fork(runtime)?, runtime)?))
    }

    fn reserve(&mut self, _in_place: bool) -> Result<()> {
        self.inner.reserve(!self.shape.is_packed)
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
