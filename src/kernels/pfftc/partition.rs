//! Partition: dealing the input out into sub-problems.

use super::Pfftc;
use crate::eib::Prefetch;
use crate::kernels::butterfly::dft;
use crate::kernels::lanes::Elements;
use crate::kernels::points::Rows;
use crate::kernels::transpose::transposed;
use crate::simd::{Real, Simd, Vector, WithVector};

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
pub fn deal<T: Real>(
    block: &[T],
    (width, part): (usize, usize),
    hands: &mut [&mut [T]],
    simd: Simd,
) {
    struct Deal<'a, 'b, T>(&'a [T], (usize, usize), &'a mut [&'b mut [T]]);

    impl<T: Real> WithVector<T> for Deal<'_, '_, T> {
        type Output = ();

        unsafe fn run<V: Vector<Real = T>>(self) {
            let Self(block, kind, hands) = self;
            if const { V::LANES != 4 } {
                unreachable!("it asks for four lanes");
            }
            // SAFETY: the caller's promise.
            unsafe {
                V::enter(
                    #[inline(always)]
                    move || match kind {
                        (1, _) => deal_with::<V, 4, 0>(block, hands),
                        (_, 0) => deal_with::<V, 8, 0>(block, hands),
                        _ => deal_with::<V, 8, 1>(block, hands),
                    },
                );
            }
        }
    }

    simd.with_vector(4, Deal(block, (width, part), hands));
}

/// Deals four rounds to four hands at a time, which is a 4×4 transpose. Four values take `REALS` of the block.
#[inline(always)]
unsafe fn deal_with<V: Vector, const REALS: usize, const PART: usize>(
    block: &[V::Real],
    hands: &mut [&mut [V::Real]],
) {
    let (quads, round) = (block.as_chunks::<REALS>().0, hands.len() / 4);
    for (group, hands) in hands.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let [h0, h1, h2, h3] = hands.each_mut().map(|hand| hand.as_chunks_mut::<4>().0);
        let places = h0.iter_mut().zip(h1).zip(h2).zip(h3);
        for (rounds, (((h0, h1), h2), h3)) in quads.chunks_exact(4 * round).zip(places) {
            // SAFETY: the CPU has the instructions, a vector has four lanes, and each chunk holds what is read or written.
            unsafe {
                let dealt = transposed(
                    #[inline(always)]
                    |i| {
                        let from = rounds[V::lane_of(i) * round + group].as_ptr();
                        match REALS {
                            4 => V::load(from),
                            _ => V::load(from).unzip(V::load(from.add(4)))[PART].to_memory_order(),
                        }
                    },
                );
                for (hand, values) in [h0, h1, h2, h3].into_iter().zip(dealt) {
                    values.store(hand.as_mut_ptr());
                }
            }
        }
    }
}
