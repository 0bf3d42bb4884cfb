//! A transfer in flight on the direct bus: a cursor that a kernel steps between butterflies.

use super::region::Extent;
use crate::simd::{Vector, prefetch};

const LINE: usize = 64;

/// Walks the cache lines of up to four extents, each in address order.
#[derive(Default)]
pub struct Prefetch {
    at: usize,
    row_end: usize,
    /// What is left of each extent, after the row that `at` is in. The last comes first.
    extents: [Addresses; 4],
    count: usize,
}

/// An extent that nothing reads through.
#[derive(Default)]
struct Addresses {
    start: usize,
    rows: usize,
    row_bytes: usize,
    stride: usize,
}

impl Prefetch {
    /// Adds an extent, to be walked before those that were added earlier.
    #[inline]
    pub fn push(&mut self, Extent { start, rows, row_bytes, stride }: Extent) {
        self.extents[self.count] = Addresses { start: start.addr(), rows, row_bytes, stride };
        self.count += 1;
    }

    /// Whether there is nothing to fetch.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.count == 0
    }

    /// Asks for the next lines, at a pace to suit a pass that has just worked through `bytes`.
    #[inline(always)]
    pub fn step<V: Vector>(&mut self, bytes: usize) {
        if self.count == 0 {
            return;
        }
        if self.at >= self.row_end {
            let extent = &mut self.extents[(self.count - 1) % 4];
            if extent.rows == 0 {
                self.count -= 1;
                return;
            }
            self.at = extent.start / LINE * LINE;
            self.row_end = extent.start + extent.row_bytes;
            extent.start = extent.start.wrapping_add(extent.stride);
            extent.rows -= 1;
        }
        // The passes of a typical transform cover the next input and output between them. Any
        // faster, and the requests come in bursts that stall the core.
        let passes = if V::REGISTERS == 32 { 4 } else { 5 };
        let lines = ((2 * bytes / passes + LINE / 2) / LINE).max(1);
        for line in 0..lines {
            prefetch(std::ptr::without_provenance(self.at + line * LINE));
        }
        self.at += lines * LINE;
    }
}
