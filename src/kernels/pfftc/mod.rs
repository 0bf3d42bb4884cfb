//! PFFTC, the partitioned FFT of Shaffer's thesis: [`partition`] the input into sub-problems,
//! [`solve`] them independently, [`combine`] the solutions.
//!
//! Those three modules are the arithmetic, with sub-problems in the lanes of a register. The default
//! schedule runs it in one trip or in [two](two_trips), and [`Thesis`] moves data as the thesis does.

mod combine;
mod partition;
mod pieces;
mod recipe;
mod solve;
mod thesis;
mod whole;

use std::fmt;
use std::sync::Arc;

use num_complex::Complex;

use super::lanes::{Elements, Grid, digits_reversed, twiddles};
use super::line::Line;
use super::points::{Output, Rows};
use super::roots::Roots;
use super::schedule::Batch;
use super::table::bytes_of;
use crate::eib::Prefetch;
use crate::simd::{Real, Simd, Vector, WithVector};
pub use pieces::two_trips;
use recipe::{Recipe, Target};
pub use thesis::Thesis;

/// The largest line that has a recipe. Beyond it, the grid between the trips would crowd L2.
pub const MAX_BYTES: usize = 512 << 10;

/// The arithmetic of one length, stage by stage. As a line it takes one trip, with a grid of scratch.
pub trait Kernel<T>: Line<T> {
    fn recipe(&self) -> &Recipe;

    /// The row of the grid that a strip's solution belongs in.
    fn row_of(&self, strip: usize) -> usize;

    /// Partitions and solves a strip into a row.
    unsafe fn solve_strip(&self, from: Rows<T>, to: *mut T, ahead: &mut Prefetch);

    /// Combines a band, and leaves rubbish in it.
    unsafe fn combine_band(&self, band: usize, from: Rows<T>, to: Output<T>, ahead: &mut Prefetch);
}

pub fn kernel<T: Real>(n: usize, two_trips: bool, simd: Simd) -> Arc<dyn Kernel<T>> {
    struct Plan {
        n: usize,
        two_trips: bool,
    }

    impl<T: Real> WithVector<T> for Plan {
        type Output = Arc<dyn Kernel<T>>;

        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            // SAFETY: the caller's promise.
            Arc::new(unsafe { Pfftc::<V, 16>::new(self.n, self.two_trips) })
        }
    }

    // The last passes transpose as many elements as there are lanes, so a sub-problem must be that long.
    simd.with_vector(n / 16, Plan { n, two_trips })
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
            solve_twiddles: twiddles(recipe.solve, &roots),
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
}

impl<V: Vector, const P: usize> fmt::Display for Pfftc<V, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recipe.fmt(f)
    }
}

impl<V: Vector, const P: usize> Line<V::Real> for Pfftc<V, P> {
    fn len(&self) -> usize {
        self.recipe.points()
    }

    fn scratch(&self) -> usize {
        2 * self.recipe.grid_points()
    }

    fn table_bytes(&self) -> usize {
        let bands = self.bands.iter().map(combine::Twiddles::bytes).sum::<usize>();
        bands + bytes_of(&self.places) + bytes_of(&self.solve_twiddles) + bytes_of(&self.rows)
    }

    unsafe fn transform(
        &self,
        batch: &Batch<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let shortcut = match batch.usual_direction() {
            Some(is_inverse) => self.shortcuts[usize::from(is_inverse)],
            None => Self::transform_any,
        };
        // SAFETY: the module's contract.
        unsafe { shortcut(self, batch, Elements::new(scratch), ahead) }
    }
}
