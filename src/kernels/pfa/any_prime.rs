//! The butterfly of an odd prime that has no code of its own: a loop over a table.

use std::mem::MaybeUninit;

use crate::kernels::butterfly::{Point, mirrored};
use crate::kernels::complex::Cx;
use crate::kernels::factors::MAX_PRIME;
use crate::kernels::roots::Roots;
use crate::kernels::table::bytes_of;
use crate::simd::{Real, Vector};

pub struct AnyPrime<T> {
    prime: usize,
    /// For outputs `k` and `k + 1` from each odd `k`, and each pair of inputs: their cosines and
    /// sines. Two outputs at a time make enough independent sums to fill the pipes.
    circle: Vec<[[T; 2]; 2]>,
}

impl<T: Real> AnyPrime<T> {
    pub fn new(prime: usize) -> Self {
        let (half, roots) = (prime / 2, Roots::new(prime));
        let terms =
            (1..=half).step_by(2).flat_map(|k| (1..=half).map(move |j| [k * j, (k + 1) * j]));
        let point = |k| roots.power::<T>(k % prime);
        Self { prime, circle: terms.map(|ks| ks.map(point).map(|w| [w.re, -w.im])).collect() }
    }

    pub fn table_bytes(&self) -> usize {
        bytes_of(&self.circle)
    }

    /// Every input is read before `store` gets the first output.
    #[inline(always)]
    pub fn dft<V: Vector<Real = T>>(
        &self,
        x: impl Fn(usize) -> Cx<V>,
        store: impl Fn(usize, Cx<V>),
    ) {
        let (prime, first) = (self.prime, x(0));
        let (mut pairs, mut total) = ([MaybeUninit::uninit(); MAX_PRIME / 2], first);
        let pairs = &mut pairs[..prime / 2];
        for (j, pair) in (1..).zip(&mut *pairs) {
            total = total + pair.write(x(j).plus_minus(x(prime - j)))[0];
        }
        store(0, total);
        let zero = Cx { re: first.re.constant(0.0), im: first.re.constant(0.0) };
        for (k, circle) in (1..).step_by(2).zip(self.circle.chunks_exact(prime / 2)) {
            let mut sums = [[first, zero]; 2];
            for (pair, points) in pairs.iter().zip(circle) {
                // SAFETY: the loop above wrote the pair, and `first` proves the instruction set.
                unsafe {
                    let [sum, difference]: [Cx<V>; 2] = pair.assume_init();
                    for ([cosines, sines], &[cos, sin]) in sums.iter_mut().zip(points) {
                        *cosines = sum.mul_add(V::splat(cos), *cosines);
                        *sines = difference.mul_add(V::splat(sin), *sines);
                    }
                }
            }
            for (k, [cosines, sines]) in (k..=prime / 2).zip(sums) {
                let [low, high] = mirrored(cosines, sines);
                store(k, low);
                store(prime - k, high);
            }
        }
    }
}
