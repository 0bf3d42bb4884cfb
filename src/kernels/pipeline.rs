//! Loops of radix-4 butterflies in which each is stored while the next one loads and transposes.

use super::butterfly::{Unfinished, twiddled};
use super::complex::Cx;
use crate::simd::Vector;

/// The state of such a loop. `store(place, k, y)` stores output `k` of the butterfly at `place`.
pub struct Pipeline<V, Place, Store> {
    open: Unfinished<V>,
    place: Place,
    store: Store,
}

impl<V: Vector, Place: Copy, Store: Fn(Place, usize, Cx<V>)> Pipeline<V, Place, Store> {
    /// The first round has nothing to finish, and stores zeros at `spare`. That
    /// is cheaper than a test in every round, around which the compiler spills.
    #[inline(always)]
    pub unsafe fn new(spare: Place, store: Store) -> Self {
        // SAFETY: the module's contract.
        let zero = unsafe { Cx::splat(bytemuck::Zeroable::zeroed()) };
        Self { open: Unfinished::filled_with(zero), place: spare, store }
    }

    /// Loads four vectors, and trades lane bit `bit`, if any, within each pair of them.
    #[inline(always)]
    pub unsafe fn load_pairs(&self, [a, b, c, d]: [*mut Cx<V>; 4], bit: Option<u32>) -> [Cx<V>; 4] {
        // SAFETY: the module's contract.
        unsafe {
            let [a, b] =
                if let Some(bit) = bit { Cx::load_traded(&*a, &*b, bit) } else { [*a, *b] };
            self.finish(0);
            let [c, d] =
                if let Some(bit) = bit { Cx::load_traded(&*c, &*d, bit) } else { [*c, *d] };
            self.finish(1);
            [a, b, c, d]
        }
    }

    /// Loads four vectors, and trades lane bits `high` and `high - 1` among them.
    #[inline(always)]
    pub unsafe fn load_transposed(&self, [a, b, c, d]: [*mut Cx<V>; 4], high: u32) -> [Cx<V>; 4] {
        // SAFETY: the module's contract.
        let [a, c, b, d] = unsafe { self.load_pairs([a, c, b, d], Some(high)) };
        let ([a, b], [c, d]) = (a.trade(b, high - 1), c.trade(d, high - 1));
        [a, b, c, d]
    }

    /// Starts the butterfly of the vectors just loaded, whose outputs belong at `place`.
    #[inline(always)]
    pub fn begin(&mut self, place: Place, x: [Cx<V>; 4], twiddle: impl Fn(usize) -> Cx<V>) {
        self.open = Unfinished::new(twiddled(
            #[inline(always)]
            |j: usize| x[j],
            twiddle,
        ));
        self.place = place;
    }

    #[inline(always)]
    fn finish(&self, half: usize) {
        self.open.finish(
            half,
            #[inline(always)]
            |k, y| (self.store)(self.place, k, y),
        );
    }

    /// Stores the last butterfly.
    #[inline(always)]
    pub fn drain(self) {
        self.finish(0);
        self.finish(1);
    }
}
