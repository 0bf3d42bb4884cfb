//! Forward DFTs of 1 to 16 points in registers, generic over where they load from and store to.
//!
//! The inverse needs no code: it is the forward transform with `re` and `im` exchanged on the way
//! in and out.

mod odd;
mod point;

use std::f64::consts::FRAC_1_SQRT_2;

use super::complex::Cx;
use crate::simd::Arithmetic;
pub use odd::mirrored;
pub use point::{Pairs, Point, factors, weighed};

/// Runs `$body` for each `$i` below a constant of at most 8, or from 0 or 1 and below one of at most 16. A
/// loop would be unrolled only if the optimiser judged it small enough.
macro_rules! unrolled {
    ($i:ident in 0..$count:expr => $body:expr) => {
        unrolled!($i, $count, $body, 0 1 2 3 4 5 6 7)
    };
    ($i:ident in 1..=15, $count:expr => $body:expr) => {
        unrolled!($i, $count, $body, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($i:ident in 0..=15, $count:expr => $body:expr) => {
        unrolled!($i, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($i:ident, $count:expr, $body:expr, $($k:literal)*) => {{$(
        if const { $k < $count } {
            // The call hides from the compiler's lints an index that is never reached.
            let $i: usize = std::convert::identity($k);
            $body;
        }
    )*}};
}

pub(super) use unrolled;

/// cos(π/8) and tan(π/8).
const COS_16TH: f64 = 0.923_879_532_511_286_7;
const TAN_16TH: f64 = 0.414_213_562_373_095_03;

/// The inputs of a twiddled butterfly: `load(0)`, and then `load(j) * twiddle(j - 1)`.
#[inline(always)]
pub fn twiddled<V: Arithmetic>(
    load: impl Fn(usize) -> Cx<V>,
    twiddle: impl Fn(usize) -> Cx<V>,
) -> impl Fn(usize) -> Cx<V> {
    std::convert::identity(
        #[inline(always)]
        move |j| if j == 0 { load(0) } else { load(j).times(twiddle(j - 1)) },
    )
}

/// The DFT of `RADIX` inputs. Every input is read before `store` gets the first output.
#[inline(always)]
pub fn dft<P: Point, const RADIX: usize>(x: impl Fn(usize) -> P, store: impl FnMut(usize, P)) {
    code::<P, RADIX, _, _>(x, store)
}

/// The compiler walks all that a branch mentions, for every caller, whether or not it can be taken.
/// What a constant passes over costs no time.
#[inline(always)]
fn code<P: Point, const RADIX: usize, X: Fn(usize) -> P, S: FnMut(usize, P)>(x: X, store: S) {
    let code: fn(X, S) = const {
        match RADIX {
            1 => radix1,
            2 => radix2,
            4 => radix4,
            8 => radix8,
            16 => radix16,
            9 => odd::dft9,
            6 => odd::coprime::<P, 2, 3>,
            10 => odd::coprime::<P, 2, 5>,
            12 => odd::coprime::<P, 4, 3>,
            14 => odd::coprime::<P, 2, 7>,
            15 => odd::coprime::<P, 3, 5>,
            _ => odd::symmetric::<P, RADIX>,
        }
    };
    code(x, store)
}

#[inline(always)]
fn radix1<P: Point>(x: impl Fn(usize) -> P, mut store: impl FnMut(usize, P)) {
    store(0, x(0));
}

#[inline(always)]
fn radix2<P: Point>(x: impl Fn(usize) -> P, store: impl FnMut(usize, P)) {
    join([x(0)], [x(1)], store);
}

#[inline(always)]
fn radix4<P: Point>(x: impl Fn(usize) -> P, store: impl FnMut(usize, P)) {
    join(x(0).plus_minus(x(2)), x(1).plus_minus(x(3)), store);
}

#[inline(always)]
fn radix8<P: Point>(x: impl Fn(usize) -> P, store: impl FnMut(usize, P)) {
    join(dft4(&x, 0, 2), dft4(&x, 1, 2), store);
}

#[inline(always)]
fn radix16<P: Point>(x: impl Fn(usize) -> P, store: impl FnMut(usize, P)) {
    join(dft8(&x, 0, 2), dft8(&x, 1, 2), store);
}

/// A radix-4 butterfly with only its last additions to go.
///
/// A loop can carry one into its next round and finish it between that round's loads: the thesis's
/// instruction-level double buffering. It halves the chain of dependent instructions that the core
/// must look past to find work.
#[derive(Clone, Copy)]
pub struct Unfinished<V> {
    even: [Cx<V>; 2],
    odd: [Cx<V>; 2],
}

impl<V: Arithmetic> Unfinished<V> {
    #[inline(always)]
    pub fn new(x: impl Fn(usize) -> Cx<V>) -> Self {
        Self { even: x(0).plus_minus(x(2)), odd: x(1).plus_minus(x(3)) }
    }

    /// A butterfly of no meaning, to start a loop with.
    #[inline(always)]
    pub fn filled_with(x: Cx<V>) -> Self {
        Self { even: [x; 2], odd: [x; 2] }
    }

    /// Stores outputs `half` and `half + 2`.
    #[inline(always)]
    pub fn finish(&self, half: usize, store: impl Fn(usize, Cx<V>)) {
        let [sum, difference] = plus_minus_rotated(self.even[half], self.odd[half], 4 * half);
        store(half, sum);
        store(half + 2, difference);
    }
}

/// The DFT of the four inputs `step` apart from `first`.
#[inline(always)]
fn dft4<P: Point>(x: &impl Fn(usize) -> P, first: usize, step: usize) -> [P; 4] {
    let even = x(first).plus_minus(x(first + 2 * step));
    let odd = x(first + step).plus_minus(x(first + 3 * step));
    let mut y = [even[0]; 4];
    join(
        even,
        odd,
        #[inline(always)]
        |k, value| y[k] = value,
    );
    y
}

/// The DFT of the eight inputs `step` apart from `first`.
#[inline(always)]
fn dft8<P: Point>(x: &impl Fn(usize) -> P, first: usize, step: usize) -> [P; 8] {
    let even = dft4(x, first, 2 * step);
    let odd = dft4(x, first + step, 2 * step);
    let mut y = [even[0]; 8];
    join(
        even,
        odd,
        #[inline(always)]
        |k, value| y[k] = value,
    );
    y
}

/// Makes one DFT from those of its even and its odd inputs.
#[inline(always)]
fn join<P: Point, const HALF: usize>(
    even: [P; HALF],
    odd: [P; HALF],
    mut store: impl FnMut(usize, P),
) {
    unrolled!(k in 0..HALF => {
        let [sum, difference] = plus_minus_rotated(even[k], odd[k], k * 8 / HALF);
        store(k, sum);
        store(k + HALF, difference);
    });
}

/// `a ± b * exp(-2πi * sixteenths / 16)`, for `sixteenths < 8`.
#[inline(always)]
fn plus_minus_rotated<P: Point>(a: P, b: P, sixteenths: usize) -> [P; 2] {
    // The nearest axis is a quarter or a half turn. What is left is `cos * (1 ∓ i * tan)`, and the
    // cosine joins the last additions.
    let (cos, b) = match sixteenths % 4 {
        0 => (1.0, b),
        1 => (COS_16TH, b.spread_turned(b, TAN_16TH)[0]),
        2 => (FRAC_1_SQRT_2, b.spread_turned(b, 1.0)[0]),
        _ => (COS_16TH, b.spread_turned(b, TAN_16TH)[1]),
    };
    match sixteenths {
        ..3 => a.spread(b, cos),
        3..7 => a.spread_turned(b, cos),
        _ => {
            let [plus, minus] = a.spread(b, cos);
            [minus, plus]
        }
    }
}
