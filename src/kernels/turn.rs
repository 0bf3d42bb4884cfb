//! The turn between the two halves of one long transform.
//!
//! Seen as `len` rows of `n / len` points, the input's columns are transformed in lanes. Output `k`
//! of column `j` is then multiplied by the twiddle exp(−2πi·jk/n), and squares are transposed, so
//! that neighbouring `k` lie in the lanes for the transforms along `j`.

use super::complex::Cx;
use super::pfa::LaneFft;
use super::roots::Roots;
use super::strip::{Strip, first_of};
use super::table::{bytes_of, table};
use super::transpose::transpose_from;
use crate::Result;
use crate::eib::Prefetch;
use crate::simd::Vector;

/// Up to this many bytes of twiddles, reading them all is cheaper than multiplying two factors.
const WHOLE_BYTES: usize = 48 << 10;

pub struct Turn<V: Vector> {
    pub fft: LaneFft<V>,
    /// For each square, the twiddles of its first `j`. Empty if `within` has every square.
    corners: Vec<Cx<V>>,
    /// For each square of the first columns, its twiddles. Any other's are those times its corner.
    within: Vec<Cx<V>>,
}

impl<V: Vector> Turn<V> {
    /// The columns come in runs of `width`. Both that and `len` are at least `LANES`.
    ///
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(n: usize, len: usize, width: usize) -> Result<Self> {
        assert!(len.min(width) >= V::LANES, "a turn takes whole squares");
        let (roots, vectors) = (Roots::of_any(n)?, width.div_ceil(V::LANES));
        let (squares, columns) = (len.div_ceil(V::LANES), n / len / width * vectors);
        let corners = (0..columns).flat_map(|column| {
            let j = column / vectors * width + first_of::<V>(column % vectors, width);
            (0..squares).map(move |square| (j, first_of::<V>(square, len)))
        });
        // SAFETY: the caller's promise.
        let vector = |(j, k)| unsafe { roots.vector(j * k, j) };
        let within = corners.clone().flat_map(|(j, k)| (j..j + V::LANES).map(move |j| (j, k)));
        let is_whole = n * size_of::<Cx<V>>() / V::LANES <= WHOLE_BYTES;
        let [factored, whole] = if is_whole { [0, columns] } else { [columns, 1] };
        Ok(Self {
            corners: table(factored * squares, corners.map(vector))?,
            within: table(whole * squares * V::LANES, within.map(vector))?,
            // SAFETY: the caller's promise.
            fft: unsafe { LaneFft::of(len) },
        })
    }

    pub fn table_bytes(&self) -> usize {
        self.fft.table_bytes() + bytes_of(&self.corners) + bytes_of(&self.within)
    }

    /// Turns a transformed strip of `width` columns, whose first vector is number `first` of all.
    /// `store(square, j, y)` gets the vector of `k` number `square`, in the strip's column `j`.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        strip: Strip<V>,
        first: usize,
        width: usize,
        store: impl Fn(usize, usize, Cx<V>),
        ahead: &mut Prefetch,
    ) {
        let (len, places) = (self.fft.len(), self.fft.places.as_ptr());
        let (squares, corners, within) =
            (len.div_ceil(V::LANES), self.corners.as_ptr(), self.within.as_ptr());
        macro_rules! turn {
            (|$square:ident, $index:ident, $i:ident| $twiddle:expr) => {
                for column in 0..strip.columns {
                    let (from, j) = (strip.column(column), first_of::<V>(column, width));
                    for $square in 0..squares {
                        ahead.step::<V>(V::LANES * size_of::<Cx<V>>());
                        let ($index, k) =
                            ((first + column) * squares + $square, first_of::<V>($square, len));
                        transpose_from(
                            #[inline(always)]
                            |i| from.add(*places.add(k + i) as usize),
                            #[inline(always)]
                            |$i, y| store($square, j + $i, y.times($twiddle)),
                        );
                    }
                }
            };
        }
        // SAFETY: the module's contract.
        unsafe {
            if self.corners.is_empty() {
                turn!(|square, index, i| *within.add(index * V::LANES + i));
            } else {
                turn!(|square, index, i| (*within.add(square * V::LANES + i))
                    .times(*corners.add(index)));
            }
        }
    }
}
