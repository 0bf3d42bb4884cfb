//! Butterflies whose radix is not a power of two.

use super::{Point, dft4, unrolled};
use crate::kernels::roots::root;

/// cos and sin of 2π k/`R`, for each `k`.
const fn circle<const R: usize>() -> [(f64, f64); R] {
    let (mut table, mut k) = ([(0.0, 0.0); R], 0);
    while k < R {
        table[k] = (root(k, R).re, -root(k, R).im);
        k += 1;
    }
    table
}

/// Outputs `k` and `R - k` of an odd DFT, from the sums of its cosine and of its sine terms.
#[inline(always)]
pub fn mirrored<P: Point>(cosines: P, sines: P) -> [P; 2] {
    cosines.spread_turned(sines, 1.0)
}

#[inline(always)]
fn dft3<P: Point>([x0, x1, x2]: [P; 3]) -> [P; 3] {
    let (cos, sin) = const { circle::<3>()[1] };
    let [sum, difference] = x1.plus_minus(x2);
    let [low, high] = x0.spread(sum, cos)[0].spread_turned(difference, sin);
    [x0 + sum, low, high]
}

/// An odd radix up to 13. Inputs `j` and `R - j` meet the same cosine and opposite sines, so their
/// sums and differences take a quarter of the plain sum's multiplications.
#[inline(always)]
pub fn symmetric<P: Point, const R: usize>(
    x: impl Fn(usize) -> P,
    mut store: impl FnMut(usize, P),
) {
    assert!(R % 2 == 1 && R <= 13);
    let first = x(0);
    if const { R == 3 } {
        let y = dft3([first, x(1), x(2)]);
        return unrolled!(k in 0..3 => store(k, y[k]));
    }
    let (mut pairs, mut total) = ([[first; 2]; 6], first);
    unrolled!(j in 0..R / 2 => {
        pairs[j] = x(1 + j).plus_minus(x(R - 1 - j));
        total = total + pairs[j][0];
    });
    store(0, total);
    // Each pair is added to all sums before the next, so that neighbouring instructions are independent.
    let (mut cosines, mut sines) = ([first; 6], [first; 6]);
    unrolled!(j in 0..R / 2 => add_terms::<P, R, false>(&mut cosines, pairs[j][0], 1 + j));
    unrolled!(j in 0..R / 2 => add_terms::<P, R, true>(&mut sines, pairs[j][1], 1 + j));
    unrolled!(k in 0..R / 2 => {
        let [low, high] = mirrored(cosines[k], sines[k]);
        store(1 + k, low);
        store(R - 1 - k, high);
    });
}

/// Adds `x` times the cosine or the sine of `j * k` to each sum `k`. The first sines start the sums.
#[inline(always)]
fn add_terms<P: Point, const R: usize, const SINE: bool>(sums: &mut [P; 6], x: P, j: usize) {
    for (k, sum) in (1..).zip(&mut sums[..R / 2]) {
        let (cos, sin) = const { &circle::<R>() }[j * k % R];
        let factor = if SINE { sin } else { cos };
        // Few constants stay in registers, and so the sign goes into the instruction.
        *sum = match SINE && j == 1 {
            true => x.times_constant(factor),
            false => sum.spread(x, factor.abs())[usize::from(factor < 0.0)],
        };
    }
}

/// Three by three, with four twiddles between.
#[inline(always)]
pub fn dft9<P: Point>(x: impl Fn(usize) -> P, mut store: impl FnMut(usize, P)) {
    let [a, b, c] = [dft3([x(0), x(3), x(6)]), dft3([x(1), x(4), x(7)]), dft3([x(2), x(5), x(8)])];
    unrolled!(k in 0..3 => {
        let y = dft3([a[k], ninths(b[k], k), ninths(c[k], 2 * k)]);
        store(k, y[0]);
        store(k + 3, y[1]);
        store(k + 6, y[2]);
    });
}

/// `x * exp(-2πi k/9)`
#[inline(always)]
fn ninths<P: Point>(x: P, k: usize) -> P {
    let (cos, sin) = const { &circle::<9>() }[k];
    if k == 0 { x } else { x.times_constant(cos).spread_turned(x, sin)[0] }
}

/// A radix of `A` up to 4 times an odd `B`, by the prime factor algorithm within the registers.
#[inline(always)]
pub fn coprime<P: Point, const A: usize, const B: usize>(
    x: impl Fn(usize) -> P,
    mut store: impl FnMut(usize, P),
) {
    let mut rows = [row::<P, A, B>(&x, 0); B];
    unrolled!(j in 0..B - 1 => rows[j + 1] = row::<P, A, B>(&x, j + 1));
    unrolled!(a in 0..A => symmetric::<P, B>(
        #[inline(always)]
        |j| rows[j][a],
        #[inline(always)]
        |b, y| store(remainder::<A, B>(a, b), y),
    ));
}

/// The DFT of the `A` inputs that are `B` apart from `A * j`.
#[inline(always)]
fn row<P: Point, const A: usize, const B: usize>(x: &impl Fn(usize) -> P, j: usize) -> [P; 4] {
    let x = std::convert::identity(
        #[inline(always)]
        |i: usize| x((A * j + B * i) % (A * B)),
    );
    if const { A == 2 } {
        let [sum, difference] = x(0).plus_minus(x(1));
        [sum, difference, sum, sum]
    } else if const { A == 3 } {
        let [a, b, c] = dft3([x(0), x(1), x(2)]);
        [a, b, c, a]
    } else {
        dft4(&x, 0, 1)
    }
}

/// The index that is `a` modulo `A`, and `b` modulo `B`.
#[inline(always)]
fn remainder<const A: usize, const B: usize>(a: usize, b: usize) -> usize {
    let table = const {
        let (mut table, mut k) = ([[0; B]; A], 0);
        while k < A * B {
            table[k % A][k % B] = k;
            k += 1;
        }
        table
    };
    table[a][b]
}
