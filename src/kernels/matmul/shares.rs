//! Dividing `c` among the SPEs of the direct bus.

use super::matrix::Area;
use super::tile::ROWS;

/// Areas start at multiples of these. So tiles stay whole, and SPEs seldom write the same cache line.
const UNITS: [usize; 2] = [ROWS, 16];

/// The sides beyond which an area gains little from being larger.
const AMPLE: [usize; 2] = [4096, 512];

/// A division into even areas, the same number for each SPE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shares {
    shape: [usize; 2],
    parts: [usize; 2],
}

impl Shares {
    /// Each area reads its own rows of `a` and columns of `b`, so the squarest are best. An SPE gets
    /// several if they are ample, and another can take those over if it falls behind.
    pub fn new(shape @ [m, n]: [usize; 2], spes: usize) -> Self {
        let units = [0, 1].map(|side| shape[side].div_ceil(UNITS[side]));
        let cost = |&[down, across]: &[usize; 2]| {
            let [rows, columns] =
                [units[0].div_ceil(down) * UNITS[0], units[1].div_ceil(across) * UNITS[1]];
            // Copying a column of `b` takes as long as multiplying it with some rows.
            (rows.min(m) + 8) as u128 * (columns.min(n) + 4) as u128
        };
        let ways = (1..=spes).map(|down| [down, spes / down]);
        let best = ways.min_by_key(cost).expect("there is an SPE");
        let parts = [0, 1].map(|side| {
            (best[side] * (shape[side] / best[side] / AMPLE[side]).max(1)).min(units[side])
        });
        Self { shape, parts }
    }

    pub fn count(self) -> usize {
        self.parts[0] * self.parts[1]
    }

    pub fn area(self, index: usize) -> Area {
        let part = [index / self.parts[1], index % self.parts[1]];
        [0, 1].map(|side| {
            let (len, unit, parts) = (self.shape[side], UNITS[side], self.parts[side]);
            let (each, longer) = (len.div_ceil(unit) / parts, len.div_ceil(unit) % parts);
            // The longer parts come last, where the last unit may be short.
            let start =
                |part: usize| len.min((part * each + (part + longer).saturating_sub(parts)) * unit);
            start(part[side])..start(part[side] + 1)
        })
    }
}
