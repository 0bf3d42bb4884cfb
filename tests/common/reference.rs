//! An independent FFT in double-double arithmetic (about 32 digits), to check results against.

use std::ops::{Add, Mul, Neg, Sub};

use num_complex::Complex;

/// The unevaluated sum of a value and its rounding error.
#[derive(Clone, Copy, Debug)]
struct Wide(f64, f64);

impl Wide {
    const TAU: Self = Self(std::f64::consts::TAU, 2.449_293_598_294_706_4e-16);

    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let from_b = sum - a;
        Self(sum, (a - (sum - from_b)) + (b - from_b))
    }

    fn over(self, divisor: f64) -> Self {
        let quotient = self.0 / divisor;
        Self::sum(quotient, (self - Self(quotient, 0.0) * Self(divisor, 0.0)).0 / divisor)
    }
}

impl Add for Wide {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let Self(sum, error) = Self::sum(self.0, other.0);
        Self::sum(sum, error + self.1 + other.1)
    }
}

impl Neg for Wide {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl Sub for Wide {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Wide {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self::sum(product, self.0.mul_add(other.0, -product) + self.0 * other.1 + self.1 * other.0)
    }
}

type Point = [Wide; 2];

const ONE: Point = [Wide(1.0, 0.0), Wide(0.0, 0.0)];

fn times([a, b]: Point, [c, d]: Point) -> Point {
    [a * c - b * d, a * d + b * c]
}

fn plus([a, b]: Point, [c, d]: Point) -> Point {
    [a + c, b + d]
}

fn conjugate([re, im]: Point) -> Point {
    [re, -im]
}

/// exp(-2πi k/n), by its series.
fn root(k: usize, n: usize) -> Point {
    let angle = (Wide::TAU * Wide(if 2 * k > n { (n - k) as f64 } else { -(k as f64) }, 0.0))
        .over(n as f64);
    let (mut sum, mut term) = (ONE, ONE);
    for k in 1..50 {
        term = [-term[1], term[0]].map(|part| (part * angle).over(k.into()));
        sum = plus(sum, term);
    }
    sum
}

/// All `n` roots. There are digits to spare for a recurrence.
fn roots(n: usize) -> Vec<Point> {
    let step = root(1 % n, n);
    std::iter::successors(Some(ONE), |&w| Some(times(w, step))).take(n).collect()
}

/// Decimation in time by the least prime. `roots` are those of a multiple of the length.
fn transform(x: &[Point], roots: &[Point]) -> Vec<Point> {
    let n = x.len();
    let Some(prime) = (2..=n.min(100)).find(|prime| n.is_multiple_of(*prime)) else {
        return if n == 1 { x.to_vec() } else { by_chirp(x) };
    };
    let part =
        |j: usize| transform(&x[j..].iter().step_by(prime).copied().collect::<Vec<_>>(), roots);
    let (len, step, mut sums) = (n / prime, roots.len() / n, part(0).repeat(prime));
    for (j, part) in (1..prime).map(|j| (j, part(j))) {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = plus(*sum, times(part[k % len], roots[j * k % n * step]));
        }
    }
    sums
}

/// As a convolution, in a power of two.
fn by_chirp(x: &[Point]) -> Vec<Point> {
    let (n, m) = (x.len(), (2 * x.len()).next_power_of_two());
    let (halves, roots, zero) = (roots(2 * n), roots(m), [Wide(0.0, 0.0); 2]);
    let chirp = |j: usize| if j < n { halves[j * j % (2 * n)] } else { zero };
    let a: Vec<_> = (0..m).map(|j| times(x[j % n], chirp(j))).collect();
    let b: Vec<_> = (0..m).map(|j| conjugate(chirp(j.min(m - j)))).collect();
    let spectra = transform(&a, &roots).into_iter().zip(transform(&b, &roots));
    let sums = transform(&spectra.map(|(a, b)| times(a, b)).collect::<Vec<_>>(), &roots);
    (0..n).map(|k| times(sums[(m - k) % m], chirp(k)).map(|part| part.over(m as f64))).collect()
}

/// The exact result of a batch of transforms.
#[derive(Clone)]
pub struct Reference(Vec<Point>);

impl Reference {
    /// The forward transform of row-major arrays of `shape`, along `axes`.
    pub fn forward<T: Copy + Into<f64>>(
        input: &[Complex<T>],
        shape: &[usize],
        axes: &[usize],
    ) -> Self {
        Self::of(input).transformed(shape, axes)
    }

    /// The points themselves.
    pub fn of<T: Copy + Into<f64>>(points: &[Complex<T>]) -> Self {
        Self(points.iter().map(|z| [z.re, z.im].map(|part| Wide(part.into(), 0.0))).collect())
    }

    /// The nearest points in a precision.
    pub fn rounded<T>(&self, round: fn(f64) -> T) -> Vec<Complex<T>> {
        self.0.iter().map(|[re, im]| Complex::new(round(re.0), round(im.0))).collect()
    }

    fn transformed(self, shape: &[usize], axes: &[usize]) -> Self {
        self.along(shape, axes, |n| {
            let roots = roots(n);
            move |line| transform(&line, &roots)
        })
    }

    /// The inverse transform of the same input: the forward one backwards, and scaled.
    pub fn reversed(&self, shape: &[usize], axes: &[usize]) -> Self {
        let reverse = |n: usize| {
            move |line: Vec<Point>| {
                (0..n).map(|k| line[(n - k) % n].map(|x| x.over(n as f64))).collect()
            }
        };
        self.clone().along(shape, axes, reverse)
    }

    /// The same spectra with only the bins that a real transform keeps along `axis`.
    pub fn halved(&self, shape: &[usize], axis: usize) -> Self {
        let row = shape[axis + 1..].iter().product::<usize>();
        let kept =
            self.0.chunks(shape[axis] * row).map(|slab| &slab[..(shape[axis] / 2 + 1) * row]);
        Self(kept.flatten().copied().collect())
    }

    /// The inverse transform along all axes of these spectra times `gains`.
    pub fn filtered(&self, gains: &Self, shape: &[usize]) -> Self {
        let product = self.0.iter().zip(gains.0.iter().cycle()).map(|(&z, &gain)| times(z, gain));
        let axes: Vec<_> = (0..shape.len()).collect();
        Self(product.collect()).transformed(shape, &axes).reversed(shape, &axes)
    }

    /// Samples `wanted` of the linear convolution, by direct sums.
    pub fn convolution(&self, taps: &Self, wanted: impl Iterator<Item = usize>) -> Self {
        let sum = |t: usize| {
            let terms = (t + 1).saturating_sub(self.0.len())..taps.0.len().min(t + 1);
            terms.fold([Wide(0.0, 0.0); 2], |sum, j| plus(sum, times(taps.0[j], self.0[t - j])))
        };
        Self(wanted.map(sum).collect())
    }

    /// Maps each line along each of `axes`, by what `plan` gives for its length.
    fn along<F: Fn(Vec<Point>) -> Vec<Point>>(
        mut self,
        shape: &[usize],
        axes: &[usize],
        plan: impl Fn(usize) -> F,
    ) -> Self {
        for &axis in axes {
            let (stride, map) = (shape[axis + 1..].iter().product::<usize>(), plan(shape[axis]));
            for slab in self.0.chunks_mut(shape[axis] * stride) {
                for first in 0..stride {
                    let line = map(slab[first..].iter().step_by(stride).copied().collect());
                    slab[first..].iter_mut().step_by(stride).zip(line).for_each(|(at, z)| *at = z);
                }
            }
        }
        self
    }

    /// The relative L2 error of `result`. NaN in it gives NaN, which is below no bound.
    pub fn error<T: Copy + Into<f64>>(&self, result: &[Complex<T>]) -> f64 {
        assert_eq!(result.len(), self.0.len());
        let (mut error, mut energy) = (0.0, 0.0);
        for (z, exact) in result.iter().zip(&self.0) {
            for (part, &exact) in [z.re, z.im].into_iter().zip(exact) {
                error += (Wide(part.into(), 0.0) - exact).0.powi(2);
                energy += exact.0.powi(2);
            }
        }
        (error / energy).sqrt()
    }
}
