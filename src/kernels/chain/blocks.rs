//! The frequencies and twiddles of blocks.

use num_complex::Complex;

use super::Wrap;
use crate::kernels::lanes::digits_reversed;
use crate::kernels::roots::Roots;
use crate::simd::Real;

pub struct Blocks<'a> {
    pub radices: &'a [usize],
    pub wrap: Wrap,
    /// Of four times the length, for the quarter turn.
    pub roots: Roots,
}

impl Blocks<'_> {
    /// The lowest frequency in block number `block` of those that enter pass number `pass`.
    pub fn frequency(&self, pass: usize, block: usize) -> usize {
        digits_reversed(block, &self.radices[..pass])
    }

    /// The factor of that block's part number `j`.
    pub fn twiddle<T: Real>(&self, pass: usize, block: usize, j: usize) -> Complex<T> {
        let quarters =
            4 * self.frequency(pass, block) + if self.wrap == Wrap::Cyclic { 0 } else { 3 };
        self.roots.power(quarters * j * self.radices[pass + 1..].iter().product::<usize>())
    }
}
