//! Passes over `P` independent transforms that lie side by side in lanes: no shuffles, and twiddles
//! that are broadcast.

use std::array::from_fn;

use num_complex::Complex;

use super::butterfly::{dft, twiddled};
use super::complex::Cx;
use crate::eib::Prefetch;
use crate::simd::Vector;

/// Evaluates `$body` with the constant `$R` set to `$radix`, which is one of those listed.
macro_rules! with_radix {
    ($R:ident = $radix:expr, [$($r:literal),+], $body:expr) => {
        match $radix {
            $($r => {
                const $R: usize = $r;
                $body
            })+
            _ => unreachable!("no recipe has such a radix here"),
        }
    };
}

pub(super) use with_radix;

/// A start in an array of *elements*. An element is one point of each of `P` transforms, in the
/// vector format: `P / LANES` complex vectors, called its columns.
#[derive(Clone, Copy)]
pub struct Elements<V, const P: usize>(*mut Cx<V>);

impl<V: Vector, const P: usize> Elements<V, P> {
    pub const COLUMNS: usize = P / V::LANES;
    pub const BYTES: usize = Self::COLUMNS * size_of::<Cx<V>>();

    /// The elements at `reals`, which is aligned for `V`.
    #[inline(always)]
    pub fn new(reals: *mut V::Real) -> Self {
        debug_assert!(reals.cast::<V>().is_aligned());
        Self(reals.cast())
    }

    #[inline(always)]
    pub fn offset(self, elements: usize) -> Self {
        Self(self.at(elements, 0))
    }

    #[inline(always)]
    pub fn at(self, element: usize, column: usize) -> *mut Cx<V> {
        self.0.wrapping_add(element * Self::COLUMNS + column)
    }
}

/// Rows of elements, `pitch` elements apart.
#[derive(Clone, Copy)]
pub struct Grid<V, const P: usize> {
    pub start: Elements<V, P>,
    pub pitch: usize,
}

impl<V: Vector, const P: usize> Grid<V, P> {
    #[inline(always)]
    pub fn row(self, row: usize) -> Elements<V, P> {
        self.start.offset(row * self.pitch)
    }
}

/// One decimation-in-time pass over rows of `len` elements. Each of its `blocks` blocks makes one
/// transform from `radix` neighbouring ones, which are `span` rows long.
#[derive(Clone, Copy)]
pub struct Pass {
    pub radix: usize,
    pub blocks: usize,
    pub span: usize,
    pub len: usize,
}

impl Pass {
    /// The twiddles that the pass reads: `radix - 1` for each element of `span` rows.
    pub fn twiddles(self) -> usize {
        self.span * self.len * (self.radix - 1)
    }

    /// Runs the pass, in place.
    pub unsafe fn run<V: Vector, const P: usize>(
        self,
        twiddles: &[Complex<V::Real>],
        grid: Grid<V, P>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        with_radix!(R = self.radix, [4, 8], unsafe {
            V::enter(
                #[inline(always)]
                move || self.butterflies::<V, P, R>(twiddles, grid, ahead),
            );
        })
    }

    /// The body of [`run`](Self::run), for a caller that has entered the instruction set.
    #[inline(always)]
    pub unsafe fn butterflies<V: Vector, const P: usize, const R: usize>(
        self,
        twiddles: &[Complex<V::Real>],
        grid: Grid<V, P>,
        ahead: &mut Prefetch,
    ) {
        debug_assert!(R == self.radix && twiddles.len() >= self.twiddles());
        let leg = self.span * grid.pitch;
        for block in 0..self.blocks {
            let mut w = twiddles.as_ptr();
            for row in 0..self.span {
                let mut first = grid.row(block * R * self.span + row);
                for _ in 0..self.len {
                    ahead.step::<V>(R * Elements::<V, P>::BYTES);
                    // SAFETY: the module's contract.
                    unsafe {
                        // Three twiddles fit in registers beside the data; seven do not.
                        let held: [_; 3] = from_fn(
                            #[inline(always)]
                            |j| Cx::splat(*w.add(j)),
                        );
                        for column in 0..Elements::<V, P>::COLUMNS {
                            let inputs = twiddled(
                                #[inline(always)]
                                |j: usize| *first.at(j * leg, column),
                                #[inline(always)]
                                |j: usize| if R == 4 { held[j] } else { Cx::splat(*w.add(j)) },
                            );
                            dft::<V, R>(
                                inputs,
                                #[inline(always)]
                                |k, y| *first.at(k * leg, column) = y,
                            );
                        }
                    }
                    (first, w) = (first.offset(1), w.wrapping_add(R - 1));
                }
            }
        }
    }
}

/// Where input `i` of a transform goes so that passes of `radices` can follow in place.
pub fn digits_reversed(mut i: usize, radices: &[usize]) -> usize {
    radices.iter().rev().fold(0, |place, radix| {
        let digit = i % radix;
        i /= radix;
        place * radix + digit
    })
}
