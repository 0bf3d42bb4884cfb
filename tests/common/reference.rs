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

/// exp(2πi * turns), by its series.
fn root(turns: f64) -> Point {
    let angle = Wide::TAU * Wide(turns, 0.0);
    let (mut sum, mut term) = (ONE, ONE);
    for k in 1..50 {
        term = [-term[1], term[0]].map(|part| (part * angle).over(k.into()));
        sum = [sum[0] + term[0], sum[1] + term[1]];
    }
    sum
}

/// Decimation in frequency. `steps` has the primitive root of this length and each shorter one.
fn transform(x: &[Point], steps: &[Point]) -> Vec<Point> {
    let Some((&step, steps)) = steps.split_first() else { return x.to_vec() };
    let (low, high) = x.split_at(x.len() / 2);
    let (mut even, mut odd, mut w) = (Vec::new(), Vec::new(), ONE);
    for (a, b) in low.iter().zip(high) {
        even.push([a[0] + b[0], a[1] + b[1]]);
        odd.push(times([a[0] - b[0], a[1] - b[1]], w));
        w = times(w, step);
    }
    let pairs = transform(&even, steps).into_iter().zip(transform(&odd, steps));
    pairs.flat_map(|(even, odd)| [even, odd]).collect()
}

/// The exact result of a batch of transforms.
pub struct Reference(Vec<Point>);

impl Reference {
    pub fn forward<T: Copy + Into<f64>>(input: &[Complex<T>], n: usize) -> Self {
        Self::new(input, n, -1.0, 1.0)
    }

    pub fn inverse<T: Copy + Into<f64>>(input: &[Complex<T>], n: usize) -> Self {
        Self::new(input, n, 1.0, n as f64)
    }

    fn new<T: Copy + Into<f64>>(input: &[Complex<T>], n: usize, sign: f64, divisor: f64) -> Self {
        let steps: Vec<_> = (0..n.ilog2()).map(|level| root(sign / (n >> level) as f64)).collect();
        let widen = |z: &Complex<T>| [z.re, z.im].map(|part| Wide(part.into() / divisor, 0.0));
        let input: Vec<_> = input.iter().map(widen).collect();
        Self(input.chunks(n).flat_map(|row| transform(row, &steps)).collect())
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
