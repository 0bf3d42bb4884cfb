//! Partition: dealing the input out into sub-problems.

use std::array::from_fn;

use super::Pfftc;
use crate::eib::Prefetch;
use crate::kernels::butterfly::dft;
use crate::kernels::lanes::Elements;
use crate::kernels::points::Rows;
use crate::simd::{Portable, Real, Vector};

impl<V: Vector, const P: usize> Pfftc<V, P> {
    /// Partitions a strip of `len` rows. `P` neighbouring points belong to `P` sub-problems, so this
    /// is only a load, and the sub-problems' first butterflies, of radix `R`, run on the way.
    #[inline(always)]
    pub(super) unsafe fn partition<const R: usize>(
        &self,
        len: usize,
        from: Rows<V::Real>,
        to: Elements<V, P>,
        ahead: &mut Prefetch,
    ) {
        let leg = len / R * from.stride;
        for (row, &place) in self.places[..len / R].iter().enumerate() {
            ahead.step::<V>(R * Elements::<V, P>::BYTES);
            let (from, to) = (from.row(row), to.offset(place.into()));
            for column in 0..Elements::<V, P>::COLUMNS {
                let from = from.offset(column * V::LANES);
                // SAFETY: the module's contract.
                unsafe {
                    dft::<_, R>(
                        #[inline(always)]
                        |j| from.offset(j * leg).load(),
                        #[inline(always)]
                        |k, y| *to.at(k, column) = y,
                    );
                }
            }
        }
    }
}

/// The thesis's explicit partition, of real or of imaginary parts: one pass that deals the values
/// in `block` out to `hands` in turn. With a `width` of 2 the values are interleaved, and only
/// number `part` of each pair is dealt.
pub fn deal<T: Real>(block: &[T], width: usize, part: usize, hands: &mut [&mut [T]]) {
    match (width, part) {
        (1, _) => deal_with(block.as_chunks::<4>().0, hands, |&x| Portable(x)),
        (_, 0) => deal_with(block.as_chunks::<8>().0, hands, |x| Portable(from_fn(|i| x[2 * i]))),
        _ => deal_with(block.as_chunks::<8>().0, hands, |x| Portable(from_fn(|i| x[2 * i + 1]))),
    }
}

/// Deals four rounds to four hands at a time, which is a 4×4 transpose.
fn deal_with<T: Real, Quad>(
    quads: &[Quad],
    hands: &mut [&mut [T]],
    load: impl Fn(&Quad) -> Portable<T, 4>,
) {
    let round = hands.len() / 4;
    for (group, hands) in hands.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let [h0, h1, h2, h3] = hands.each_mut().map(|hand| hand.as_chunks_mut::<4>().0);
        let places = h0.iter_mut().zip(h1).zip(h2).zip(h3);
        for (rounds, (((h0, h1), h2), h3)) in quads.chunks_exact(4 * round).zip(places) {
            let [a, b, c, d] = from_fn(|i| load(&rounds[i * round + group]));
            let ([a, c], [b, d]) = (a.zip(c), b.zip(d));
            let ([a, b], [c, d]) = (a.zip(b), c.zip(d));
            (*h0, *h1, *h2, *h3) = (a.0, b.0, c.0, d.0);
        }
    }
}
