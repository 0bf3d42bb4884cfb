//! The trip that transforms whole lines.

use std::fmt;
use std::sync::Arc;

use super::loops::{Dim, Loops};
use crate::Result;
use crate::eib::{LINE, LOCAL_STORE_BYTES, Prefetch};
use crate::kernels::line::{Line, Method};
use crate::kernels::points::{Output, Rows};
use crate::kernels::schedule::{Batch, Host};
use crate::kernels::trips::{Piece, Trip, Window};
use crate::simd::Real;

pub struct Lines<T> {
    line: Arc<dyn Line<T>>,
    loops: Loops,
    /// The dimension that a piece's lines are neighbours in, and whether it runs on through the batch.
    across: Dim,
    spans_batch: bool,
    per_piece: usize,
}

/// The bytes that double buffering both ways takes for pieces of `points`.
fn tiles<T>(points: usize, host: Host) -> usize {
    if host.is_dma() { 4 * (points * 2 * size_of::<T>() + 2 * LINE) } else { 0 }
}

/// Whether a local store holds a line's scratch and its tiles.
pub fn fits<T>(line: &dyn Line<T>, host: Host) -> bool {
    let [from, to] = line.lens();
    let tiles = tiles::<T>(per_piece(line, host) * from.max(to), host);
    (line.scratch() * size_of::<T>()).next_multiple_of(LINE) + tiles <= LOCAL_STORE_BYTES
}

/// The arithmetic of `rows` lines of `n` points, if it fits.
pub fn fitting<T: Real>(n: usize, rows: usize, host: Host) -> Result<Option<Arc<dyn Line<T>>>> {
    let method =
        Method::choose::<T>(n, rows, host.simd).filter(|_| tiles::<T>(n, host) < LOCAL_STORE_BYTES);
    let line = method.map(|method| method.build::<T>(n, host.simd)).transpose()?;
    Ok(line.filter(|line| fits(&**line, host)))
}

/// The lines in a piece. Large pieces make up for finding the next; on the DMA bus small ones start
/// the overlap sooner.
pub fn per_piece<T>(line: &dyn Line<T>, host: Host) -> usize {
    let bytes = if host.is_dma() { 8 << 10 } else { 32 << 10 };
    (bytes / (line.len() * 2 * size_of::<T>())).max(1).next_multiple_of(line.abreast())
}

impl<T: Real> Lines<T> {
    /// The lines of `dims`, outermost first. `in_blocks` keeps each run of the innermost apart.
    pub fn new(line: Arc<dyn Line<T>>, mut dims: Vec<Dim>, in_blocks: bool, host: Host) -> Self {
        let [from, to] = line.lens();
        let mut across = dims.pop().unwrap_or(Dim { len: 1, from, to, twiddle: 0 });
        if !in_blocks {
            across = across.widened(&mut dims);
        }
        let spans_batch = !in_blocks && dims.is_empty() && [across.from, across.to] == [from, to];
        Self { across, spans_batch, per_piece: per_piece(&*line, host), line, loops: Loops(dims) }
    }
}

impl<T: Real> Trip<T> for Lines<T> {
    fn name(&self) -> &'static str {
        self.line.name()
    }

    fn pieces(&self, count: usize) -> usize {
        match self.spans_batch {
            true => (count * self.across.len).div_ceil(self.per_piece),
            false => count * self.loops.rounds() * self.across.len.div_ceil(self.per_piece),
        }
    }

    fn scratch(&self) -> usize {
        self.line.scratch()
    }

    fn table_bytes(&self) -> usize {
        self.line.table_bytes()
    }

    fn piece(&self, batch: &Batch<T>, mut index: usize) -> Piece<T> {
        let Dim { len, from, to, .. } = self.across;
        let mut lines = Batch { count: batch.count * len, strides: [from, to], ..*batch };
        if !self.spans_batch {
            let each = len.div_ceil(self.per_piece);
            (lines.input, lines.output, _) = self.loops.locate(batch, index / each);
            (lines.count, index) = (len, index % each);
        }
        let part = lines.part(index * self.per_piece, self.per_piece);
        let (window, [from, to]) =
            (|at, len| Window { at, rows: part.count, len }, self.line.lens());
        Piece {
            source: window(part.inputs(), from),
            target: window(part.outputs().rows, to),
            key: 0,
        }
    }

    unsafe fn compute(
        &self,
        piece: &Piece<T>,
        from: Rows<T>,
        to: Output<T>,
        scratch: *mut T,
        ahead: &mut Prefetch,
    ) {
        let (count, strides) = (piece.source.rows, [from.stride, to.rows.stride]);
        let batch =
            Batch { count, input: from.start, output: to.rows.start, strides, scale: to.scale };
        // SAFETY: the module's contract.
        unsafe { self.line.transform(&batch, scratch, ahead) }
    }
}

impl<T> fmt::Display for Lines<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "lines of {} = {}", self.line.len(), self.line)
    }
}
