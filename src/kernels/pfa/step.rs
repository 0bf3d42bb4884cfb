//! The SPE program of one step of the PFA paper.
//!
//! A piece is one or two groups of traces, and the local store holds three: the next on its way in,
//! one being transformed, and the last on its way out. That one leaves in quarters, and if the store
//! is too small for all four, a quarter waits for an earlier one's room.

use std::ops::Range;

use super::Recipe;
pub use super::traces::program;
use crate::eib::{Bus, LINE, Prefetch, Tag};
use crate::kernels::points::{Layout, Output, Points, Rows};
use crate::kernels::trips::Window;
use crate::simd::Real;
use crate::spe::Spe;
use crate::{Error, Result};

const PARTS: usize = 4;
const ARRIVING: Tag = Tag::new(PARTS);

/// How traces lie in main memory.
#[derive(Clone, Copy)]
pub enum Form {
    /// The scalar format: each is a row.
    Rows,
    /// The scalar format, in which each is a column.
    Columns,
    /// The vector format. A target gets each tile transposed.
    Tiles(Tiles),
}

/// The points from a tile to the same tile of the next group, and to the group's next tile.
#[derive(Clone, Copy)]
pub struct Tiles {
    pub group: usize,
    pub tile: usize,
}

/// The arithmetic on traces of one length, behind the choice of back end. `traces` of them lie in
/// `strip`, and `Rows` are the rows of the window that [`Step`] made for their form.
pub trait Program<T>: Send + Sync {
    fn len(&self) -> usize;
    fn recipe(&self) -> &Recipe;
    fn table_bytes(&self) -> usize;
    unsafe fn unpack(&self, form: Form, from: Rows<T>, traces: usize, strip: *mut T);
    unsafe fn transform(&self, traces: usize, strip: *mut T, ahead: &mut Prefetch);
    unsafe fn pack(
        &self,
        strip: *mut T,
        traces: usize,
        points: Range<usize>,
        form: Form,
        to: Output<T>,
    );
}

pub struct Step<T> {
    pub name: &'static str,
    pub traces: usize,
    /// The groups in a piece, and the traces in a group.
    pub groups: usize,
    pub width: usize,
    pub transforms: bool,
    pub from: (Points<T>, Form),
    pub to: (Points<T>, Form),
    pub scale: Option<T>,
}

impl Tiles {
    /// Whether a window's rows are groups. Otherwise they are tiles, and hold that of each group.
    pub fn rows_are_groups(self) -> bool {
        self.group > self.tile
    }
}

impl<T: Real> Step<T> {
    /// The local store that traces of `len` points need at least.
    pub fn bytes(len: usize, groups: usize, width: usize) -> usize {
        let bytes = |points: usize| points * groups * width * 2 * size_of::<T>() + 2 * LINE;
        bytes(len | 1) + bytes(len.next_multiple_of(width)) + bytes(Self::quarter(len, width))
    }

    fn quarter(len: usize, width: usize) -> usize {
        len.div_ceil(PARTS).next_multiple_of(width)
    }

    /// Some `points` of some `traces`, in an array whose traces have `len` points.
    fn window(
        &self,
        (array, form): (Points<T>, Form),
        len: usize,
        traces: &Range<usize>,
        points: &Range<usize>,
    ) -> Window<T> {
        let (width, window) = (self.width, |first, stride, rows, len| Window {
            at: Rows { start: array.offset(first), stride },
            rows,
            len,
        });
        let [groups, tiles] = [traces, points].map(|range| range.len().div_ceil(width));
        match form {
            Form::Rows => {
                window(traces.start * len + points.start, len, traces.len(), points.len())
            }
            Form::Columns => window(
                points.start * self.traces + traces.start,
                self.traces,
                points.len(),
                traces.len(),
            ),
            Form::Tiles(form @ Tiles { group, tile }) => {
                debug_assert!(array.layout != Layout::Split);
                let first = (traces.start * group + points.start * tile) / width;
                match form.rows_are_groups() {
                    true => window(first, group, groups, tiles * width * width),
                    false => window(first, tile, tiles, groups * width * width),
                }
            }
        }
    }

    /// Does this SPE's share of the step. Its puts are complete when this returns.
    pub unsafe fn run(&self, spe: &Spe, program: &dyn Program<T>) -> Result<()> {
        let (len, each) = (program.len(), self.groups * self.width);
        // Neighbouring pieces write to the same cache lines, so each SPE takes a run of them.
        let [first, end] =
            [spe.id(), spe.id() + 1].map(|id| id * self.traces.div_ceil(each) / spe.count());
        let pieces = (first..end).map(|piece| piece * each..self.traces.min((piece + 1) * each));
        let strip = spe.alloc::<T>(2 * (len | 1) * each)?;
        let mut arrivals = pieces.map(|traces| {
            let source = self.window(self.from, len, &traces, &(0..len));
            // SAFETY: the module's contract.
            unsafe { source.read(spe, ARRIVING) }.map(|arriving| (traces, source, arriving))
        });
        let (mut next, mut leaving, mut turn) =
            (arrivals.next().transpose()?, [const { None }; PARTS], 0);
        while let Some((traces, _, arriving)) = next {
            let (source, size) = (arriving.wait(), traces.len() * len);
            let name = if let Form::Rows = self.from.1 { "vectorize" } else { "unpack" };
            let (count, from) = (traces.len(), source.rows);
            // SAFETY: the module's contract, here and below.
            unsafe {
                spe.compute::<T>((name, size), self.name, |_| {
                    program.unpack(self.from.1, from, count, strip.start())
                });
            }
            drop(source);
            next = arrivals.next().transpose()?;
            if self.transforms {
                let mut ahead = Prefetch::default();
                if spe.bus() == Bus::Direct {
                    next.iter().for_each(|(_, source, _)| source.prefetch(&mut ahead));
                    self.window(self.to, len, &traces, &(0..len)).prefetch(&mut ahead);
                }
                // SAFETY: as above.
                unsafe {
                    spe.compute::<T>((self.name, size), (), |_| {
                        program.transform(count, strip.start(), &mut ahead)
                    });
                }
            }
            for start in (0..len).step_by(Self::quarter(len, self.width)) {
                let points = start..len.min(start + Self::quarter(len, self.width));
                let (window, mut oldest) = (self.window(self.to, len, &traces, &points), turn);
                let target = loop {
                    leaving[oldest % PARTS] = None;
                    oldest += 1;
                    // SAFETY: as above.
                    match unsafe { window.write(spe) } {
                        Err(Error::LocalStore { .. }) if oldest < turn + PARTS => {}
                        target => break target?,
                    }
                };
                let name = if let Form::Tiles(_) = self.to.1 { "transpose" } else { "scalarize" };
                let to = Output { rows: target.rows, scale: self.scale };
                // SAFETY: as above.
                unsafe {
                    spe.compute::<T>((name, count * points.len()), (self.name, count), |_| {
                        program.pack(strip.start(), count, points.clone(), self.to.1, to)
                    });
                }
                leaving[turn % PARTS] = Some(target.commit(Tag::new(turn % PARTS)));
                turn += 1;
            }
        }
        Ok(())
    }
}
