//! The first trip of a long line: it transforms down columns, and turns them into rows.

use std::fmt;

use super::columns::Strips;
use super::digits::Digit;
use super::loops::{Dim, Loops};
use crate::Result;
use crate::eib::Prefetch;
use crate::kernels::pfa::Inlet;
use crate::kernels::points::{Layout, Output, Rows, specialise};
use crate::kernels::schedule::{Batch, Host};
use crate::kernels::strip::{Strip, first_of};
use crate::kernels::trips::{Piece, Trip, Window};
use crate::kernels::turn::Turn;
use crate::simd::{Real, Vector, WithVector};

struct Turning<V: Vector> {
    /// Their loops count the turn's vectors as twiddles.
    strips: Strips,
    turn: Turn<V>,
    /// The stride of the rows that neighbouring columns become.
    stride: usize,
}

/// The trip down the first digit of a line of `n` points, with its last digit in the lanes.
pub fn plan<T: Real>(
    digit: Digit,
    mut others: Vec<Digit>,
    n: usize,
    host: Host,
) -> Result<Box<dyn Trip<T>>> {
    struct Plan(usize, Digit, Dim, Vec<Digit>, bool);

    impl<T: Real> WithVector<T> for Plan {
        type Output = Result<Box<dyn Trip<T>>>;

        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            let Self(n, Digit { dim: down, axis, .. }, across, others, is_dma) = self;
            let vectors = |dim: Dim| dim.from / across.len * across.len.div_ceil(V::LANES);
            let weighed = |it: &Digit| Dim {
                twiddle: if it.axis == axis { vectors(it.dim) } else { 0 },
                ..it.dim
            };
            let loops = Loops(others.iter().map(weighed).collect());
            // SAFETY: the caller's promise.
            let turn = unsafe { Turn::<V>::new(n, down.len, across.len) }?;
            Ok(Box::new(Turning {
                strips: Strips::new::<V>(down, across.len, loops, is_dma),
                turn,
                stride: across.to,
            }))
        }
    }

    let last =
        others.iter().position(|it| it.axis == digit.axis).expect("a long line has more digits");
    let across = others.remove(last).dim;
    host.simd
        .with_vector(across.len.min(digit.dim.len), Plan(n, digit, across, others, host.is_dma()))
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
