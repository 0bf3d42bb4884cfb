//! PFFTC, the partitioned FFT of Shaffer's thesis: [`partition`] the input into sub-problems,
//! [`solve`] them independently, [`combine`] the solutions.
//!
//! Those three modules are the arithmetic, with sub-problems in the lanes of a register. Two
//! schedules run it: [`Widened`], the default, and [`Thesis`], which moves data as the thesis does.

mod combine;
mod partition;
mod pieces;
mod recipe;
mod solve;
mod thesis;
mod whole;
mod widened;

use std::sync::Arc;

use num_complex::Complex;

use super::lanes::{Elements, Grid, digits_reversed};
use super::points::{Layout, Output, Points, Rows};
use super::roots::Roots;
use crate::Result;
use crate::eib::Prefetch;
use crate::simd::{Portable, Real, Simd, Vector, WithVector};
use recipe::{Recipe, Target};
pub use thesis::Thesis;
pub use widened::Widened;

/// A batch of forward transforms, one after the other in memory.
#[derive(Clone, Copy)]
pub struct Batch<T> {
    pub count: usize,
    pub input: Points<T>,
    pub output: Points<T>,
    pub scale: Option<T>,
}

// SAFETY: a batch only names memory. Whoever follows its pointers is bound by the module's contract.
unsafe impl<T: Sync> Sync for Batch<T> {}

/// A way to run batches of one length, together with its working memory.
pub trait Schedule<T>: Send + Sync + std::fmt::Display {
    /// Transforms the batch. Its output is its input, or does not overlap it.
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()>;

    /// The same schedule with the same tables, and working memory of its own.
    fn fork(&self) -> Box<dyn Schedule<T>>;
}

/// The arithmetic of one length, behind the choice of back end.
trait Kernel<T>: Send + Sync {
    fn recipe(&self) -> &Recipe;

    /// The row of the grid that a strip's solution belongs in.
    fn row_of(&self, strip: usize) -> usize;

    /// Partitions and solves a strip into a row.
    unsafe fn solve_strip(&self, from: Rows<T>, to: *mut T, ahead: &mut Prefetch);

    /// Combines a band, and leaves rubbish in it.
    unsafe fn combine_band(&self, band: usize, from: Rows<T>, to: Output<T>, ahead: &mut Prefetch);

    /// Transforms a batch in one trip, with a grid of scratch.
    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch);
}

fn kernel<T: Real>(n: usize, two_trips: bool, simd: Simd) -> Arc<dyn Kernel<T>> {
    struct Plan {
        n: usize,
        two_trips: bool,
    }

    impl<T: Real> WithVector<T> for Plan {
        type Output = Arc<dyn Kernel<T>>;

        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            // SAFETY: the caller's promise.
            unsafe {
                if const { V::LANES == 4 } && Recipe::parts_and_lanes(self.n).0 == 4 {
                    return Arc::new(Pfftc::<V, 4>::new(self.n, self.two_trips));
                }
                Arc::new(Pfftc::<V, 16>::new(self.n, self.two_trips))
            }
        }
    }

    match Recipe::parts_and_lanes(n) {
        // SAFETY: every CPU has the portable back end.
        (1, _) => Arc::new(unsafe { Pfftc::<Portable<T, 1>, 1>::new(n, two_trips) }),
        (_, lanes) => simd.with_vector(lanes, Plan { n, two_trips }),
    }
}

/// The tables of a recipe with `P` sub-problems in a strip.
struct Pfftc<V: Vector, const P: usize> {
    recipe: Recipe,
    /// Where in its row each of a strip's first butterflies stores.
    places: Vec<u16>,
    solve_twiddles: Vec<Complex<V::Real>>,
    bands: Vec<combine::Twiddles<V>>,
    /// Where in the grid each strip's row is.
    rows: Vec<u16>,
    /// The one trip of the usual forward call, and that of the usual inverse.
    shortcuts: [whole::Transform<V, P>; 2],
}

impl<V: Vector, const P: usize> Pfftc<V, P> {
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    unsafe fn new(n: usize, two_trips: bool) -> Self {
        let point_bytes = size_of::<Complex<V::Real>>();
        let recipe = Recipe::new(n, Target { point_bytes, registers: V::REGISTERS, two_trips });
        assert!(
            recipe.parts == P
                && recipe.band.is_multiple_of(V::LANES)
                && (recipe.rows > 1 || !two_trips)
        );
        let (roots, first) = (Roots::new(n), recipe.solve[0]);
        let place = |i| (first * digits_reversed(i, &recipe.solve[1..])) as u16;
        // SAFETY: the caller's promise.
        let band = |band| unsafe { combine::Twiddles::new(&recipe, band, &roots) };
        Self {
            recipe,
            shortcuts: Self::shortcuts(n / P),
            places: (0..recipe.len / first).map(place).collect(),
            solve_twiddles: solve::twiddles(&recipe, &roots),
            bands: (0..recipe.len / recipe.band).map(band).collect(),
            rows: (0..recipe.rows)
                .map(|strip| digits_reversed(strip, recipe.merge) as u16)
                .collect(),
        }
    }
}

impl<V: Vector, const P: usize> Kernel<V::Real> for Pfftc<V, P> {
    fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    fn row_of(&self, strip: usize) -> usize {
        self.rows[strip].into()
    }

    unsafe fn solve_strip(&self, from: Rows<V::Real>, to: *mut V::Real, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        unsafe { self.solve(from, Elements::new(to), ahead) }
    }

    unsafe fn combine_band(
        &self,
        band: usize,
        from: Rows<V::Real>,
        to: Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        let from = Grid { start: Elements::new(from.start.planes[0]), pitch: from.stride / P };
        // SAFETY: the module's contract.
        unsafe { self.combine(band, from, to, ahead) }
    }

    unsafe fn transform(
        &self,
        batch: &Batch<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let shortcut = match (batch.input.layout, batch.scale) {
            (Layout::Interleaved, None) => self.shortcuts[0],
            (Layout::Exchanged, Some(_)) => self.shortcuts[1],
            _ => Self::transform_any,
        };
        // SAFETY: the module's contract.
        unsafe { shortcut(self, batch, Elements::new(scratch), ahead) }
    }
}
