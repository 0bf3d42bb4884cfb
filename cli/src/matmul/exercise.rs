//! `C += A·B` for random matrices, and its verification in quadratic time.
//!
//! The elements are small integers, so every sum is exact in any order and the check needs no
//! tolerance. It is Freivalds's: for a random vector `x`, `C·x` must have grown by `A·(B·x)`.

use std::num::Wrapping;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use cellrt::{Effort, MatMut, MatRef, Matmul, blocked_len};

use crate::npy::{self, Precision};

const LARGEST: i8 = 8;

/// The most terms that are sure to have an exact sum in `f32`, beside an element of `C`.
pub const MAX_SIDE: usize = (1 << f32::MANTISSA_DIGITS) / (LARGEST as usize).pow(2) - 1;

type Word = Wrapping<i64>;

pub struct Exercise<T> {
    side: usize,
    is_blocked: bool,
    /// A, B and C.
    matrices: [Vec<T>; 3],
    /// Odd numbers, so that no wrong element can vanish in a product with one.
    x: Vec<Word>,
    /// `C·x` at the start.
    first: Vec<Word>,
    /// The products that have been added since.
    calls: usize,
}

pub struct Outcome {
    pub gflops: f64,
    pub efforts: Vec<Effort>,
}

impl<T: Precision> Exercise<T> {
    pub fn new(side: usize, is_blocked: bool) -> Result<Self> {
        let len = if is_blocked { blocked_len(side, side) } else { side * side };
        let mut random = fastrand::Rng::with_seed(side as u64);
        let too_large = || format!("cannot make three matrices of {side}×{side}");
        // Asking for all at once finds a lack of memory before any is filled.
        Vec::<T>::new()
            .try_reserve(3 * len)
            .context("not enough memory")
            .with_context(too_large)?;
        let mut matrices = [npy::zeros(len)?, npy::zeros(len)?, npy::zeros(len)?];
        for element in matrices.iter_mut().flatten() {
            *element = T::narrow(random.i8(-LARGEST..=LARGEST).into());
        }
        let x = (0..side).map(|_| Wrapping(random.i64(..) | 1)).collect();
        let exercise = Self { side, is_blocked, matrices, x, first: Vec::new(), calls: 0 };
        Ok(Self { first: exercise.times(2, &exercise.x)?, ..exercise })
    }

    /// Whether the sums stay exact through another product.
    pub fn has_room(&self) -> bool {
        (self.calls + 1) * self.side <= MAX_SIDE
    }

    pub fn multiply(&mut self, matmul: &mut Matmul<T>) -> cellrt::Result<Outcome> {
        let (side, [a, b, c], one) = (self.side, &mut self.matrices, T::narrow(1.0));
        let (a, b) = (view(a, side, self.is_blocked)?, view(b, side, self.is_blocked)?);
        let c = if self.is_blocked { MatMut::blocked } else { MatMut::row_major }(c, side, side)?;
        let start = Instant::now();
        let efforts = matmul.run_timed(one, a, b, one, c)?;
        let gflops = 2.0 * (side as f64).powi(3) / start.elapsed().as_nanos() as f64;
        self.calls += 1;
        Ok(Outcome { gflops, efforts })
    }

    /// Matrix number `index` times a vector, modulo 2⁶⁴.
    fn times(&self, index: usize, vector: &[Word]) -> Result<Vec<Word>> {
        let matrix = view(&self.matrices[index], self.side, self.is_blocked)?;
        let term = |row: usize, column: usize| {
            let element: f64 = matrix.get(row, column).expect("it is square").into();
            if f64::from(element as i32) != element {
                bail!("the product is wrong: it has {element} in row {row}, column {column}");
            }
            Ok(Wrapping(element as i64) * vector[column])
        };
        (0..self.side).map(|row| (0..self.side).map(|column| term(row, column)).sum()).collect()
    }

    pub fn verify(&self) -> Result<()> {
        let (gain, now) = (self.times(0, &self.times(1, &self.x)?)?, self.times(2, &self.x)?);
        let calls = Wrapping(self.calls as i64);
        match (0..self.side).find(|&row| now[row] != self.first[row] + calls * gain[row]) {
            Some(row) => bail!("the product is wrong in row {row}"),
            None => Ok(()),
        }
    }
}

fn view<T: Precision>(data: &[T], side: usize, is_blocked: bool) -> cellrt::Result<MatRef<'_, T>> {
    if is_blocked { MatRef::blocked(data, side, side) } else { MatRef::row_major(data, side, side) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_element_is_caught_however_slightly_it_is_off() {
        for is_blocked in [false, true] {
            let mut exercise = Exercise::<f32>::new(192, is_blocked).unwrap();
            exercise.multiply(&mut Matmul::new()).unwrap();
            for at in [0, 777, 192 * 192 - 1] {
                exercise.verify().unwrap();
                let right = exercise.matrices[2][at];
                for wrong in [right + 1.0, right.next_up(), right - 1024.0, 1e30, f32::NAN] {
                    exercise.matrices[2][at] = wrong;
                    assert!(exercise.verify().is_err(), "{wrong} for {right}");
                }
                exercise.matrices[2][at] = right;
            }
        }
    }
}
