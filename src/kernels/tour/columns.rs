//! The trip that transforms down columns, with neighbouring ones in the lanes.

use std::fmt;

use num_complex::Complex;

use super::loops::{Dim, Loops};
use crate::eib::Prefetch;
use crate::kernels::cuts::Cuts;
use crate::kernels::pfa::{Inlet, LaneFft};
use crate::kernels::points::{Output, Rows};
use crate::kernels::schedule::Batch;
use crate::kernels::strip::Strip;
use crate::kernels::table::bytes_of;
use crate::kernels::trips::{Piece, Trip, Window};
use crate::simd::Vector;

/// The strips of an array, in order.
pub struct Strips {
    /// The dimension that is transformed.
    pub down: Dim,
    pub cuts: Cuts,
    pub loops: Loops,
}

impl Strips {
    pub fn count(&self) -> usize {
        self.loops.rounds() * self.cuts.count
    }

    /// Strip number `index`, with its loops' place among the twiddles as the key; and its first column.
    #[inline]
    pub fn get<T: Copy>(&self, batch: &Batch<T>, index: usize) -> (Piece<T>, usize) {
        let (from, to, key) = self.loops.locate(batch, index / self.cuts.count);
        let (first, len) = self.cuts.get(index % self.cuts.count);
        let window = |start, stride| Window {
            at: Rows { start, stride }.offset(first),
            rows: self.down.len,
            len,
        };
        (
            Piece { source: window(from, self.down.from), target: window(to, self.down.to), key },
            first,
        )
    }
}

pub struct Columns<V: Vector> {
    pub strips: Strips,
    pub fft: LaneFft<V>,
    /// If earlier trips did other factors of this axis: for each of their frequencies, a factor for
    /// each row.
    pub twiddles: Vec<Complex<V::Real>>,
}

impl<V: Vector> Trip<V::Real> for Columns<V> {
    fn name(&self) -> &'static str {
        "columns"
    }

    fn pieces(&self, count: usize) -> usize {
        count * self.strips.count()
    }

    fn scratch(&self) -> usize {
        Strip::<V>::reals(self.fft.len(), self.strips.cuts.widest())
    }

    fn table_bytes(&self) -> usize {
        self.fft.table_bytes() + bytes_of(&self.twiddles)
    }

    fn piece(&self, batch: &Batch<V::Real>, index: usize) -> Piece<V::Real> {
        self.strips.get(batch, index).0
    }

    unsafe fn compute(
        &self,
        piece: &Piece<V::Real>,
        rows: Rows<V::Real>,
        to: Output<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let (len, width) = (self.fft.len(), piece.source.len);
        // The first frequency's twiddles are all 1.
        let twiddles = (piece.key > 0).then(|| self.twiddles[piece.key * len..][..len].as_ptr());
        // SAFETY: the module's contract.
        unsafe {
            self.fft.run(
                Some(Inlet { rows, twiddles }),
                Strip::new(scratch, len, width),
                Some(to),
                width,
                ahead,
            )
        }
    }
}

impl<V: Vector> fmt::Display for Columns<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "columns of {} = {}", self.fft.len(), self.fft.recipe)
    }
}
