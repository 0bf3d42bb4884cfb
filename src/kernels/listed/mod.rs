//! Arrays so small that finding a trip's pieces would take longer than their arithmetic.
//!
//! The plan lists every butterfly, with the places that it reads and writes, so one loop serves any
//! shape, axes and strides. Passes are Stockham's: each sorts one digit as it goes from one array to
//! another, and two arrays of the local store take turns between the caller's.

mod list;
mod pass;

use std::fmt;
use std::sync::Arc;

use super::factors::divisors;
use super::gains::aligned;
use super::line::Line;
use super::planner::packed;
use super::points::{Layout, Points};
use super::schedule::{Batch, Host};
use super::tour::{Axis, fitting};
use crate::Result;
use crate::eib::Prefetch;
use crate::simd::{Real, Register};
use list::Digit;
use pass::{MAX_RADIX, Pass};

/// The most bytes of such an array.
const BYTES: usize = 64 << 10;

/// The most bytes of a strip that takes less time than its setting up.
const STRIP_BYTES: usize = 4 << 10;

/// From this many rows, even the shortest are faster as lines.
const ROWS: usize = 32;

/// Its batches are interleaved on both sides, or exchanged on both.
pub struct Listed<T> {
    points: usize,
    passes: Vec<Box<dyn Pass<T>>>,
    /// The last axis, if it is left to a line.
    rows: Option<Arc<dyn Line<T>>>,
}

/// The fewest radices of `len`, as even as can be and largest first.
fn radices(len: usize) -> Option<Vec<usize>> {
    if len <= MAX_RADIX {
        return Some(vec![len]);
    }
    let firsts = divisors(len).into_iter().filter(|radix| (2..=MAX_RADIX).contains(radix));
    let all = firsts.filter_map(|radix| Some([vec![radix], radices(len / radix)?].concat()));
    all.rev().min_by_key(|radices| (radices.len(), radices.iter().sum::<usize>()))
}

impl<T: Real> Listed<T> {
    /// Plans the marked axes, if this is the way for them. All are longer than 1, and outermost first.
    pub fn plan(axes: &[Axis<isize>], host: Host) -> Result<Option<Self>> {
        let shape: Vec<_> = axes.iter().map(|axis| axis.len).collect();
        let (points, between) = (shape.iter().product::<usize>(), packed(&shape));
        let marked: Vec<_> = (0..axes.len()).filter(|&i| axes[i].is_transformed).collect();
        let Some(&last) = marked.last() else { return Ok(None) };
        let are_lines = marked == [axes.len() - 1] && (axes[last].from, axes[last].to) == (1, 1);
        let (Register { lanes, is_tuned, .. }, point) =
            (host.simd.register::<T>(usize::MAX), size_of::<[T; 2]>());
        // Trips are faster if their strips are large, and wide enough to fill the lanes.
        let has_poor_strips = marked.iter().any(|&i| match between[i].to as usize {
            1 => points <= STRIP_BYTES / point,
            width => width < lanes || shape[i] * width <= STRIP_BYTES / point,
        });
        if points > BYTES / point || !has_poor_strips || are_lines || host.is_dma() || !is_tuned {
            return Ok(None);
        }
        let (len, count) = (shape[last], points / shape[last]);
        let is_packed = axes.iter().zip(&between).all(|(axis, packed)| axis.to == packed.to);
        let has_rows = is_packed && marked.len() > 1 && last == axes.len() - 1;
        let rows = match has_rows && (len > MAX_RADIX || count >= ROWS) {
            true => fitting(len, count, host)?,
            false => None,
        };

        let mut digits = Vec::new();
        for &axis in &marked[..marked.len() - usize::from(rows.is_some())] {
            let Some(radices) = radices(shape[axis]) else { return Ok(None) };
            digits.extend(radices.into_iter().scan(1, |done, radix| {
                Some(Digit { axis, radix, done: std::mem::replace(done, *done * radix) })
            }));
        }
        let steps = digits.len() + usize::from(rows.is_some());
        let pass = |(step, digit): (usize, Digit)| {
            let strided = |(axis, between): (&Axis<isize>, &Axis<isize>)| Axis {
                from: if step == 0 { axis.from } else { between.from },
                to: if step + 1 == steps { axis.to } else { between.to },
                ..*axis
            };
            let axes: Vec<_> = axes.iter().zip(&between).map(strided).collect();
            list::plan(digit, &axes, steps == 1, host.simd)
        };
        let passes = digits.into_iter().enumerate().map(pass).collect::<Option<_>>();
        Ok(passes.map(|passes| Self { points, passes, rows }))
    }

    /// The reals of one of the two arrays.
    fn array(&self) -> usize {
        2 * aligned(self.points)
    }
}

impl<T: Real> Line<T> for Listed<T> {
    fn len(&self) -> usize {
        self.points
    }

    fn scratch(&self) -> usize {
        2 * self.array() + self.rows.as_ref().map_or(0, |rows| rows.scratch())
    }

    fn table_bytes(&self) -> usize {
        let rows = self.rows.as_ref().map_or(0, |rows| rows.table_bytes());
        rows + self.passes.iter().map(|pass| pass.table_bytes()).sum::<usize>()
    }

    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch) {
        let layout = batch.input.layout;
        let (is_inverse, inner) =
            (layout == Layout::Exchanged, self.passes.len() - usize::from(self.rows.is_none()));
        for one in (0..batch.count).map(|index| batch.part(index, 1)) {
            let mut from = one.input.planes[0];
            // SAFETY: the module's contract.
            unsafe {
                for (step, pass) in self.passes[..inner].iter().enumerate() {
                    let to = scratch.add(step % 2 * self.array());
                    pass.run(from, to, is_inverse, None);
                    from = to;
                }
                match &self.rows {
                    None => {
                        self.passes[inner].run(from, one.output.planes[0], is_inverse, one.scale)
                    }
                    Some(rows) => {
                        let (input, len) = (Points { layout, planes: [from; 2] }, rows.len());
                        let all =
                            Batch { count: self.points / len, input, strides: [len; 2], ..one };
                        rows.transform(&all, scratch.add(2 * self.array()), ahead);
                    }
                }
            }
        }
    }
}

impl<T> fmt::Display for Listed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let radices: Vec<_> = self.passes.iter().map(|pass| pass.radix().to_string()).collect();
        write!(f, "listed butterflies of {}", radices.join(", "))?;
        self.rows.iter().try_for_each(|rows| write!(f, ", then rows of {} = {rows}", rows.len()))
    }
}
