//! Running a list of butterflies, on the points as callers have them.

use crate::kernels::butterfly::{Pairs, dft, unrolled, weighed};
use crate::kernels::lanes::code_for;
use crate::kernels::points::{Layout, Output, Points};
use crate::kernels::strip::copy_row;
use crate::kernels::table::bytes_of;
use crate::simd::{Real, Vector, opaque};

pub const MAX_RADIX: usize = 16;

pub trait Pass<T>: Send + Sync {
    fn radix(&self) -> usize;
    fn table_bytes(&self) -> usize;
    /// Neither array is split. Only a pass without twiddles takes a scale.
    unsafe fn run(&self, from: Points<T>, to: Points<T>, scale: Option<T>);
    /// Copies neighbours between any two layouts.
    unsafe fn copy(&self, from: Points<T>, to: Points<T>, len: usize);
}

/// Half a vector of butterflies.
pub struct Site {
    /// The first input of each, and the first output.
    pub places: [[i32; 8]; 2],
    /// Whether those inputs are neighbours, and whether the outputs are.
    pub is_run: [bool; 2],
    /// Where in the pass's table its twiddles start.
    pub twiddles: u32,
}

type Code<V, T> = unsafe fn(&Butterflies<V>, [*mut T; 2], [bool; 2], Option<T>);

pub struct Butterflies<V: Vector> {
    radix: usize,
    /// The points from one input of a butterfly to the next, and the same for its outputs.
    legs: [isize; 2],
    sites: Vec<Site>,
    twiddles: Vec<[V; 2]>,
    code: Code<V, V::Real>,
}

impl<V: Vector> Butterflies<V> {
    pub fn new(radix: usize, legs: [isize; 2], sites: Vec<Site>, twiddles: Vec<[V; 2]>) -> Self {
        let code = code_for!(Code<V, V::Real>: R = radix, [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] if V::IS_TUNED, Self::all::<R>);
        Self { radix, legs, sites, twiddles, code }
    }

    unsafe fn all<const R: usize>(
        &self,
        [from, to]: [*mut V::Real; 2],
        are_exchanged: [bool; 2],
        scale: Option<V::Real>,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    for site in &self.sites {
                        let x = exchanged_if(are_exchanged[0], self.load::<R>(site, from));
                        let mut y = x;
                        dft::<_, R>(
                            #[inline(always)]
                            |j| Pairs::<V, false>(x[j]),
                            #[inline(always)]
                            |k, Pairs(value)| y[k] = value,
                        );
                        if let Some(scale) = scale {
                            unrolled!(k in 0..=15, R => y[k] = y[k] * V::splat(scale));
                        } else if !self.twiddles.is_empty() {
                            let w = self.twiddles.as_ptr().add(site.twiddles as usize);
                            unrolled!(k in 1..=15, R => y[k] = weighed::<V, false>([y[k]; 2], *w.add(k - 1), None));
                        }
                        self.store(site, to, exchanged_if(are_exchanged[1], y));
                    }
                },
            );
        }
    }

    #[inline(always)]
    unsafe fn load<const R: usize>(&self, site: &Site, mut at: *mut V::Real) -> [V; R] {
        let (places, leg) = (site.places[0], 2 * self.legs[0]);
        // SAFETY: the module's contract.
        unsafe {
            let mut x = [V::splat(Real::nearest(0.0)); R];
            if site.is_run[0] {
                at = at.wrapping_offset(2 * places[0] as isize);
                unrolled!(j in 0..=15, R => x[j] = V::load(step(&mut at, leg)));
            } else {
                unrolled!(j in 0..=15, R => x[j] = V::gather_pairs(step(&mut at, leg), places));
            }
            x
        }
    }

    #[inline(always)]
    unsafe fn store<const R: usize>(&self, site: &Site, mut at: *mut V::Real, y: [V; R]) {
        let (places, leg) = (site.places[1], 2 * self.legs[1]);
        // SAFETY: the module's contract.
        unsafe {
            if site.is_run[1] {
                at = at.wrapping_offset(2 * places[0] as isize);
                unrolled!(k in 0..=15, R => y[k].store(step(&mut at, leg)));
            } else {
                unrolled!(k in 0..=15, R => y[k].scatter_pairs(step(&mut at, leg), places));
            }
        }
    }
}

#[inline(always)]
fn exchanged_if<V: Vector, const R: usize>(is_wanted: bool, mut x: [V; R]) -> [V; R] {
    if is_wanted {
        unrolled!(j in 0..=15, R => x[j] = x[j].pairs_swapped());
    }
    x
}

/// Returns the pointer, and moves it on.
#[inline(always)]
fn step<T>(at: &mut *mut T, by: isize) -> *mut T {
    std::mem::replace(at, opaque(at.wrapping_offset(by)))
}

impl<V: Vector> Pass<V::Real> for Butterflies<V> {
    fn radix(&self) -> usize {
        self.radix
    }

    fn table_bytes(&self) -> usize {
        bytes_of(&self.sites) + bytes_of(&self.twiddles)
    }

    unsafe fn run(&self, from: Points<V::Real>, to: Points<V::Real>, scale: Option<V::Real>) {
        let are_exchanged = [from, to].map(|points| points.layout == Layout::Exchanged);
        // SAFETY: the module's contract.
        unsafe { (self.code)(self, [from.planes[0], to.planes[0]], are_exchanged, scale) }
    }

    unsafe fn copy(&self, from: Points<V::Real>, to: Points<V::Real>, len: usize) {
        // SAFETY: the module's contract.
        unsafe { copy_row::<V>(from, Output::flat(to, None), len) }
    }
}
