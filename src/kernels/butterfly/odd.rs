//! Butterflies whose radix is not a power of two.

use super::unrolled;
use crate::kernels::complex::Cx;
use crate::kernels::roots::root;
use crate::simd::Arithmetic;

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
pub fn mirrored<V: Arithmetic>(cosines: Cx<V>, sines: Cx<V>) -> [Cx<V>; 2] {
    [
        Cx { re: cosines.re + sines.im, im: cosines.im - sines.re },
        Cx { re: cosines.re - sines.im, im: cosines.im + sines.re },
    ]
}

#[inline(always)]
fn dft3<V: Arithmetic>([x0, x1, x2]: [Cx<V>; 3]) -> [Cx<V>; 3] {
    let (cos, sin) = const { circle::<3>()[1] };
    let ([sum, d], sin) = (x1.plus_minus(x2), x0.re.constant(sin));
    let a = sum.mul_add(x0.re.constant(cos), x0);
    [
        x0 + sum,
        Cx { re: d.im.mul_add(sin, a.re), im: d.re.neg_mul_add(sin, a.im) },
        Cx { re: d.im.neg_mul_add(sin, a.re), im: d.re.mul_add(sin, a.im) },
    ]
}

/// An odd radix up to 13. Inputs `j` and `R - j` meet the same cosine and opposite sines, so their
/// sums and differences take a quarter of the plain sum's multiplications.
#[inline(always)]
pub fn symmetric<V: Arithmetic, const R: usize>(
    x: impl Fn(usize) -> Cx<V>,
    store: impl Fn(usize, Cx<V>),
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
    unrolled!(j in 0..R / 2 => add_terms::<V, R, false>(&mut cosines, pairs[j][0], 1 + j));
    unrolled!(j in 0..R / 2 => add_terms::<V, R, true>(&mut sines, pairs[j][1], 1 + j));
    unrolled!(k in 0..R / 2 => {
        let [low, high] = mirrored(cosines[k], sines[k]);
        store(1 + k, low);
        store(R - 1 - k, high);
    });
}

/// Adds `x` times the cosine or the sine of `j * k` to each sum `k`. The first sines start the sums.
#[inline(always)]
fn add_terms<V: Arithmetic, const R: usize, const SINE: bool>(
    sums: &mut [Cx<V>; 6],
    x: Cx<V>,
    j: usize,
) {
    for (k, sum) in (1..).zip(&mut sums[..R / 2]) {
        let (cos, sin) = const { &circle::<R>() }[j * k % R];
        let factor = x.re.constant(if SINE { sin } else { cos });
        *sum = if SINE && j == 1 { x.scaled(factor) } else { x.mul_add(factor, *sum) };
    }
}

/// Three by three, with four twiddles between.
#[inline(always)]
pub fn dft9<V: Arithmetic>(x: impl Fn(usize) -> Cx<V>, store: impl Fn(usize, Cx<V>)) {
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
fn ninths<V: Arithmetic>(x: Cx<V>, k: usize) -> Cx<V> {
    let (cos, sin) = const { &circle::<9>() }[k];
    if k == 0 { x } else { x.times(Cx { re: x.re.constant(cos), im: x.re.constant(-sin) }) }
}

/// Twice an odd radix `H`, by the prime factor algorithm within the registers. On its own a factor
/// of 2 would cost a whole pass.
#[inline(always)]
pub fn doubled<V: Arithmetic, const H: usize>(
    x: impl Fn(usize) -> Cx<V>,
    store: impl Fn(usize, Cx<V>),
) {
    let mut pairs = [x(0).plus_minus(x(H)); H];
    unrolled!(j in 0..H - 1 => pairs[j + 1] = x(2 * j + 2).plus_minus(x((2 * j + 2 + H) % (2 * H))));
    unrolled!(parity in 0..2 => symmetric::<V, H>(
        #[inline(always)]
        |j| pairs[j][parity],
        #[inline(always)]
        |k, y| store(if k % 2 == parity { k } else { k + H }, y),
    ));
}
