//! How a length is factored into passes: plain data, chosen by rule and never by timing.

use std::fmt;

use crate::kernels::lanes::{Pass, radices};

/// The bytes of a band: double-buffered in and out, half a local store.
const BAND_BYTES: usize = 32 << 10;

/// A length is `parts * rows * len`.
///
/// Every `rows`th group of `parts` neighbouring inputs belongs to one *strip*. Solving a strip
/// transforms its `parts` sub-problems of `len` points side by side, and leaves one row of `len`
/// elements. Combining takes a *band* of columns from all rows, merges the rows, and then merges
/// the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// The sub-problems in a strip.
    pub parts: usize,
    /// The strips.
    pub rows: usize,
    /// The points of a sub-problem.
    pub len: usize,
    /// The columns of a band.
    pub band: usize,
    /// The radices that solve a strip.
    pub solve: &'static [usize],
    /// The radices that merge the rows.
    pub merge: &'static [usize],
}

/// What a recipe has to suit.
#[derive(Clone, Copy)]
pub struct Target {
    /// The bytes of one complex point.
    pub point_bytes: usize,
    pub registers: usize,
    /// Whether the rows pass through main memory, and so need cutting into bands.
    pub two_trips: bool,
}

impl Recipe {
    pub fn new(n: usize, target: Target) -> Self {
        let parts = 16;
        let elements = n / parts;
        // Strips of up to twice the usual L1 measure as fast as smaller ones, with fewer calls.
        let len = match elements {
            ..=512 if !target.two_trips => elements,
            _ => (elements / 8).min(256),
        };
        let rows = elements / len;
        let band = match target.two_trips {
            true => len.min(BAND_BYTES / (rows * parts * target.point_bytes)),
            false => len,
        };
        let (solve, merge) = (radices(len, target.registers), radices(rows, 16));
        Self { parts, rows, len, band, solve, merge: if rows == 1 { &[] } else { merge } }
    }

    pub fn points(&self) -> usize {
        self.parts * self.rows * self.len
    }

    /// The elements from one row to the next. The spare one keeps a column out of one cache set.
    pub fn pitch(&self) -> usize {
        self.len + usize::from(self.rows > 1)
    }

    /// The points of memory that all rows take.
    pub fn grid_points(&self) -> usize {
        self.rows * self.pitch() * self.parts
    }

    /// The passes of a strip after the first, which partitions.
    pub fn solve_passes(&self) -> impl Iterator<Item = Pass> {
        (1..self.solve.len()).map(|index| Pass::of(self.solve, index))
    }

    /// The passes that merge the rows of one band.
    pub fn merge_passes(&self) -> impl Iterator<Item = Pass> {
        self.merge.iter().scan(1, |span, &radix| {
            let pass =
                Pass { radix, blocks: self.rows / *span / radix, span: *span, len: self.band };
            *span *= radix;
            Some(pass)
        })
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parts, rows, len, solve, .. } = self;
        write!(f, "{} sub-problems of {len} points, radices {solve:?}", parts * rows)
    }
}
