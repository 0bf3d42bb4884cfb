//! Arrays so small that finding a trip's pieces would take longer than their arithmetic.
//!
//! The plan lists every butterfly, with the places that it reads and writes, so one loop serves any
//! shape, axes and strides. Passes are Stockham's: each sorts one digit as it goes from one array to
//! another, and two arrays of the local store take turns between the caller's.

mod list;
mod pass;

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use super::factors::divisors;
use super::gains::aligned;
use super::gathered::each_place;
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

type Passes<T> = Vec<Box<dyn Pass<T>>>;

pub struct Listed<T> {
    points: usize,
    /// Between packed arrays. Split ones are copied to such, and back.
    passes: Passes<T>,
    /// If the caller's are not packed: the passes between those, and their axes.
    strided: Option<(Passes<T>, Vec<Axis<isize>>)>,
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
        let passes = |ends: &[Axis<isize>]| -> Option<Passes<T>> {
            let pass = |(step, &digit): (usize, &Digit)| {
                let strided = |(end, between): (&Axis<isize>, &Axis<isize>)| Axis {
                    from: if step == 0 { end.from } else { between.from },
                    to: if step + 1 == steps { end.to } else { between.to },
                    ..*end
                };
                let axes: Vec<_> = ends.iter().zip(&between).map(strided).collect();
                list::plan(digit, &axes, steps == 1, host.simd)
            };
            digits.iter().enumerate().map(pass).collect()
        };
        let is_plain = is_packed && axes.iter().all(|axis| axis.from == axis.to);
        let strided =
            if is_plain { Some(None) } else { passes(axes).map(|it| Some((it, axes.to_vec()))) };
        Ok(passes(&between).zip(strided).map(|(passes, strided)| Self {
            points,
            passes,
            strided,
            rows,
        }))
    }

    /// Transforms one array, and may use both in `scratch`. If the input is one of those, it is the second.
    #[inline(always)]
    unsafe fn run(
        &self,
        passes: &Passes<T>,
        one: &Batch<T>,
        scratch: *mut T,
        ahead: &mut Prefetch,
    ) {
        let mut from = one.input;
        // SAFETY: the module's contract.
        unsafe {
            for (step, pass) in passes.iter().enumerate() {
                let mut to = self.between(step, scratch);
                match (step + 1 == passes.len(), &self.rows) {
                    (true, None) => return pass.run(from, one.output, one.scale),
                    // Lines are fastest if their two sides are alike.
                    (true, _) if one.output.layout == Layout::Exchanged => to = to.exchanged(),
                    _ => {}
                }
                pass.run(from, to, None);
                from = to;
            }
            if let Some(rows) = &self.rows {
                let (count, strides) = (self.points / rows.len(), [rows.len(); 2]);
                let all = Batch { count, input: from, strides, ..*one };
                rows.transform(&all, scratch.add(2 * self.array()), ahead);
            }
        }
    }

    /// The same by way of packed pairs, for any layouts.
    #[inline(never)]
    unsafe fn staged(&self, one: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch) {
        let input = self.between(1, scratch);
        let output = if self.rows.is_some() {
            one.output
        } else {
            self.between(self.passes.len() - 1, scratch)
        };
        // SAFETY: the module's contract.
        unsafe {
            self.copy(one.input, input, true);
            self.run(&self.passes, &Batch { input, output, ..*one }, scratch, ahead);
            if self.rows.is_none() {
                self.copy(output, one.output, false);
            }
        }
    }

    /// Copies the caller's input to a packed array, or else such an array to the caller's output.
    unsafe fn copy(&self, from: Points<T>, to: Points<T>, is_input: bool) {
        // SAFETY: the module's contract.
        unsafe {
            let Some((_, axes)) = &self.strided else {
                return self.passes[0].copy(from, to, self.points);
            };
            let mut next = 0;
            let Ok(()) = each_place::<Infallible>(axes, [0; 2], &mut |[source, target]| {
                let [source, target] = if is_input { [source, next] } else { [next, target] };
                to.offset(target as usize).set(from.offset(source as usize).get());
                next += 1;
                Ok(())
            });
        }
    }

    /// The array in `scratch` that a step writes.
    fn between(&self, step: usize, scratch: *mut T) -> Points<T> {
        Points::interleaved(scratch.wrapping_add(step % 2 * self.array()))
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
        let passes = self.strided.iter().flat_map(|(passes, _)| passes).chain(&self.passes);
        rows + passes.map(|pass| pass.table_bytes()).sum::<usize>()
    }

    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch) {
        let passes = self.strided.as_ref().map_or(&self.passes, |(passes, _)| passes);
        for one in (0..batch.count).map(|index| batch.part(index, 1)) {
            // SAFETY: the module's contract.
            unsafe {
                match one.input.layout == Layout::Split || one.output.layout == Layout::Split {
                    true => self.staged(&one, scratch, ahead),
                    false => self.run(passes, &one, scratch, ahead),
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
