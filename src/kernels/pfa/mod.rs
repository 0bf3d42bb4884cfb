//! The prime factor algorithm, with independent transforms in the lanes of a register.
//!
//! A length is a product of coprime factors, and each factor takes one pass over the data, in place,
//! in order and without twiddles (Temperton, 1985). A factor that is too large for one butterfly,
//! such as 25 or 64, takes several passes with twiddles between them, so any smooth length will do.

mod any_prime;
mod indices;
mod pass;
mod recipe;
mod sites;
mod step;
mod steps;
mod traces;

use num_complex::Complex;

use super::complex::Cx;
use super::points::{Layout, Output, Rows, specialise};
use super::strip::{Strip, load_columns, store_columns};
use super::table::bytes_of;
use crate::eib::Prefetch;
use crate::simd::Vector;
use pass::Pass;
pub use recipe::{Recipe, cost};
pub use steps::{Steps, Variant};

/// Columns of main memory that a strip is filled from, and a factor for each row, if any.
#[derive(Clone, Copy)]
pub struct Inlet<T> {
    pub rows: Rows<T>,
    pub twiddles: Option<*const Complex<T>>,
}

/// The passes that transform the columns of a strip.
pub struct LaneFft<V: Vector> {
    pub recipe: Recipe,
    passes: Vec<Pass<V>>,
    /// The element in which each output ends up. Without twiddled passes that is its own.
    pub places: Vec<u32>,
}

impl<V: Vector> LaneFft<V> {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn table_bytes(&self) -> usize {
        bytes_of(&self.places) + self.passes.iter().map(Pass::table_bytes).sum::<usize>()
    }

    /// Transforms `width` columns by way of `strip`: from `from` or else from the strip, and into
    /// `to` or else into the strip's `places`. All of `from` is read before `to` is written.
    ///
    /// The first pass loads, and the last one stores, where there is code for that. Otherwise the
    /// data is moved separately, with the same result to the bit.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        from: Option<Inlet<V::Real>>,
        strip: Strip<V>,
        to: Option<Output<V::Real>>,
        width: usize,
        ahead: &mut Prefetch,
    ) {
        let (mut passes, is_wide) = (&self.passes[..], 2 * width >= V::LANES);
        // SAFETY: the module's contract.
        unsafe {
            if let Some(from) = from {
                match passes.first().filter(|_| is_wide).and_then(|first| first.loader(&from)) {
                    Some(load) => {
                        load(&passes[0], &from, width, &strip, ahead);
                        passes = &passes[1..];
                    }
                    None => self.load(from, width, strip),
                }
            }
            let store = passes
                .last()
                .zip(to.as_ref())
                .filter(|_| is_wide)
                .and_then(|(last, to)| last.storer(to));
            let (within, last) = passes.split_at(passes.len() - usize::from(store.is_some()));
            within.iter().for_each(|pass| pass.in_place(&strip, ahead));
            match (to, store) {
                (Some(to), Some(store)) => store(&last[0], &strip, width, &to, ahead),
                (Some(to), None) => self.store(strip, width, to),
                (None, _) => {}
            }
        }
    }

    #[inline(never)]
    unsafe fn load(&self, Inlet { rows, twiddles }: Inlet<V::Real>, width: usize, strip: Strip<V>) {
        let len = self.len();
        // SAFETY: the module's contract.
        unsafe {
            specialise!(V, rows rows, load_columns(rows, len, width, strip));
            let Some(twiddles) = twiddles else { return };
            V::enter(
                #[inline(always)]
                move || {
                    for (column, j) in
                        (0..strip.columns).flat_map(|c| (0..len).map(move |j| (c, j)))
                    {
                        let x = strip.column(column).add(j);
                        *x = (*x).times(Cx::splat(*twiddles.add(j)));
                    }
                },
            );
        }
    }

    #[inline(never)]
    unsafe fn store(&self, strip: Strip<V>, width: usize, to: Output<V::Real>) {
        // SAFETY: the module's contract.
        unsafe { specialise!(V, output to, store_columns(strip, &self.places, width, to)) }
    }
}
