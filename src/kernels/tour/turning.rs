//! The first trip of a long line: it transforms down columns, and turns them into rows.

use std::fmt;

use super::columns::Strips;
use crate::eib::Prefetch;
use crate::kernels::pfa::Inlet;
use crate::kernels::points::{Layout, Output, Rows, specialise};
use crate::kernels::schedule::Batch;
use crate::kernels::strip::{Strip, first_of};
use crate::kernels::trips::{Piece, Trip, Window};
use crate::kernels::turn::Turn;
use crate::simd::Vector;

pub struct Turning<V: Vector> {
    /// Their loops count the turn's vectors as twiddles.
    pub strips: Strips,
    pub turn: Turn<V>,
    /// The stride of the rows that neighbouring columns become.
    pub stride: usize,
}

impl<V: Vector> Trip<V::Real> for Turning<V> {
    fn name(&self) -> &'static str {
        "turn"
    }

    fn pieces(&self, count: usize) -> usize {
        count * self.strips.count()
    }

    fn scratch(&self) -> usize {
        Strip::<V>::reals(self.turn.fft.len(), self.strips.cuts.widest())
    }

    fn table_bytes(&self) -> usize {
        self.turn.table_bytes()
    }

    fn piece(&self, batch: &Batch<V::Real>, index: usize) -> Piece<V::Real> {
        let (Piece { source, target, key }, first) = self.strips.get(batch, index);
        let start = target.at.start.offset(first * (self.stride - 1));
        let target =
            Window { at: Rows { start, stride: self.stride }, rows: source.len, len: source.rows };
        Piece { source, target, key: key + first / V::LANES }
    }

    unsafe fn compute(
        &self,
        piece: &Piece<V::Real>,
        rows: Rows<V::Real>,
        to: Output<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let (len, width, to) = (self.turn.fft.len(), piece.source.len, to.rows);
        let strip = Strip::new(scratch, len, width);
        // SAFETY: the module's contract.
        unsafe {
            self.turn.fft.run(Some(Inlet { rows, twiddles: None }), strip, None, width, ahead);
            specialise!(V, rows to, self.turn.run(
                strip,
                piece.key,
                width,
                #[inline(always)]
                |square, j, y| to.row(j).offset(first_of::<V>(square, len)).store(y),
                ahead,
            ));
        }
    }
}

impl<V: Vector> fmt::Display for Turning<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "columns of {} = {}, turned", self.turn.fft.len(), self.turn.fft.recipe)
    }
}
