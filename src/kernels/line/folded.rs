//! A line folded into rows, so that both its halves are transforms in lanes. It is PFFTC's scheme
//! for any smooth length: partition by loading, solve, turn, combine.

use std::fmt;

use super::Line;
use crate::Result;
use crate::eib::Prefetch;
use crate::kernels::cuts::Cuts;
use crate::kernels::pfa::{Inlet, LaneFft};
use crate::kernels::points::{Output, Rows};
use crate::kernels::schedule::Batch;
use crate::kernels::strip::Strip;
use crate::kernels::turn::Turn;
use crate::simd::Vector;

/// A strip shares L1 with what streams through it.
const STRIP_BYTES: usize = 12 << 10;

pub struct Folded<V: Vector> {
    solve: Turn<V>,
    combine: LaneFft<V>,
    /// The strips of each half.
    cuts: [Cuts; 2],
}

impl<V: Vector> Folded<V> {
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(n: usize, len: usize) -> Result<Self> {
        let points = STRIP_BYTES / (2 * size_of::<V::Real>());
        let cuts = [len, n / len].map(|len| Cuts::new(n / len, V::LANES, len, points));
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Self { solve: Turn::new(n, len, n / len)?, combine: LaneFft::of(n / len), cuts })
        }
    }
}

impl<V: Vector> Line<V::Real> for Folded<V> {
    fn len(&self) -> usize {
        self.solve.fft.len() * self.combine.len()
    }

    fn scratch(&self) -> usize {
        let (down, along) = (self.solve.fft.len(), self.combine.len());
        Strip::<V>::reals(along, down) + Strip::<V>::reals(down, self.cuts[0].widest())
    }

    fn table_bytes(&self) -> usize {
        self.solve.table_bytes() + self.combine.table_bytes()
    }

    unsafe fn transform(
        &self,
        batch: &Batch<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let (down, along) = (self.solve.fft.len(), self.combine.len());
        let (grid, spare) = (
            Strip::<V>::new(scratch, along, down),
            scratch.wrapping_add(Strip::<V>::reals(along, down)),
        );
        for index in 0..batch.count {
            let input = Rows { start: batch.inputs().row(index), stride: along };
            let output = Rows { start: batch.outputs().rows.row(index), stride: down };
            for (first, width) in self.cuts[0].all() {
                let (strip, ahead) = (Strip::new(spare, down, width), &mut *ahead);
                let from = Inlet { rows: input.offset(first), twiddles: None };
                // SAFETY: the module's contract.
                unsafe {
                    self.solve.fft.run(Some(from), strip, None, width, ahead);
                    V::enter(
                        #[inline(always)]
                        move || {
                            self.solve.run(
                                strip,
                                first / V::LANES,
                                width,
                                #[inline(always)]
                                |square, j, y| *grid.column(square).add(first + j) = y,
                                ahead,
                            )
                        },
                    );
                }
            }
            for (first, width) in self.cuts[1].all() {
                let strip = Strip::new(grid.column(first / V::LANES).cast(), along, width);
                let to = Output { rows: output.offset(first), scale: batch.scale };
                // SAFETY: the module's contract.
                unsafe { self.combine.run(None, strip, Some(to), width, ahead) };
            }
        }
    }
}

impl<V: Vector> fmt::Display for Folded<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, a turn, then {}, {} wide",
            self.solve.fft.recipe,
            self.combine.recipe,
            V::LANES
        )
    }
}
