//! Passes over `P` independent transforms that lie side by side in lanes: no shuffles, and twiddles
//! that are broadcast.

use std::array::from_fn;

use num_complex::Complex;

use super::butterfly::{dft, twiddled};
use super::complex::Cx;
use super::roots::Roots;
use crate::eib::Prefetch;
use crate::simd::{Real, Vector};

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

/// The same for a constant `$code` of type `$type`, which holds functions. For a radix that fails the
/// condition they are never compiled, nor even looked at.
macro_rules! code_for {
    ($type:ty: $R:ident = $radix:expr, [$($r:literal),+] if $has_code:expr, $code:expr) => {{
        let code: Option<$type> = match $radix {
            $($r => const {
                const $R: usize = $r;
                if $has_code { Some::<$type>($code) } else { None }
            },)+
            _ => None,
        };
        code.expect("no recipe has such a radix here")
    }};
}

pub(super) use {code_for, with_radix};

/// A start in an array of *elements*. An element is one point of each of `P` transforms, in the
/// vector format: `P / LANES` complex vectors, called its columns. A `P` of 1 stands for one column.
#[derive(Clone, Copy)]
pub struct Elements<V, const P: usize>(*mut Cx<V>);

impl<V: Vector, const P: usize> Elements<V, P> {
    pub const COLUMNS: usize = P.div_ceil(V::LANES);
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
    /// Pass `index` of a transform in one row by `radices`.
    pub const fn of(radices: &[usize], index: usize) -> Pass {
        let mut pass = Pass { radix: 1, blocks: 1, span: 1, len: 1 };
        let mut i = 0;
        while i < radices.len() {
            if i < index {
                pass.len *= radices[i];
            } else if i == index {
                pass.radix = radices[i];
            } else {
                pass.blocks *= radices[i];
            }
            i += 1;
        }
        pass
    }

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
                            dft::<_, R>(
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

/// The passes of a lane FFT. A radix-8 butterfly with twiddles spills 16 registers, and is then
/// slower per level than radix 4; with 32 registers, fewer passes mean fewer stores.
pub const fn radices(len: usize, registers: usize) -> &'static [usize] {
    match (len, registers) {
        (1, _) => &[1],
        (2, _) => &[2],
        (4, _) => &[4],
        (8, _) => &[8],
        (16, 32) => &[16],
        (16, _) => &[4, 4],
        (32, _) => &[8, 4],
        (64, 32) => &[8, 8],
        (64, _) => &[4, 4, 4],
        (128, 32) => &[16, 8],
        (128, _) => &[8, 4, 4],
        (256, 32) => &[8, 8, 4],
        (256, _) => &[4, 4, 4, 4],
        (512, 32) => &[8, 8, 8],
        (512, _) => &[8, 4, 4, 4],
        _ => panic!("no recipe has a lane FFT of this length"),
    }
}

/// The twiddles of all passes of such a row but the first, in the order of use.
pub fn twiddles<T: Real>(radices: &[usize], roots: &Roots) -> Vec<Complex<T>> {
    let mut table = Vec::with_capacity(radices.iter().product());
    for pass in (1..radices.len()).map(|index| Pass::of(radices, index)) {
        for k in 0..pass.len {
            table.extend((1..pass.radix).map(|j| roots.get::<T>(j * k, pass.len * pass.radix)));
        }
    }
    table
}

/// Where input `i` of a transform goes so that passes of `radices` can follow in place.
pub fn digits_reversed(mut i: usize, radices: &[usize]) -> usize {
    radices.iter().rev().fold(0, |place, radix| {
        let digit = i % radix;
        i /= radix;
        place * radix + digit
    })
}
