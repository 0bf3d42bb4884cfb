//! How a smooth length is factored into passes, and what they are expected to cost.

use std::fmt;

use crate::kernels::factors::prime_powers;

/// The radices of each coprime factor, in the order of their passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe(pub Vec<Vec<usize>>);

impl Recipe {
    /// One pass for each prime power up to 16, as in the PFA paper.
    pub fn plain(len: usize) -> Self {
        let mut factors: Vec<_> = prime_powers(len).0.into_iter().map(radices).collect();
        // The passes that load and store have shuffles to do as well, so the largest go between them.
        factors.sort_by_key(|radices| radices[0]);
        if factors.len() > 2 {
            factors[1..].rotate_left(1);
        }
        Self(factors)
    }

    /// The fastest: a lone factor of 2 joins a small odd one.
    pub fn new(len: usize) -> Self {
        let Self(mut factors) = Self::plain(len);
        let place = |radix| factors.iter().position(|radices| radices[..] == [radix]);
        if let (Some(two), Some(odd)) = (place(2), place(3).or(place(5)).or(place(7))) {
            factors[odd][0] *= 2;
            factors.remove(two);
        }
        Self(factors)
    }
}

/// The passes of a prime power. All but the first have twiddles, and so fewer registers to spare.
fn radices((prime, power): (usize, u32)) -> Vec<usize> {
    let (first, next, count) = match (prime, power) {
        (2, ..=4) => (1 << power, 0, 0),
        (2, _) => (4 << (power % 2), 4, power / 2 - 1),
        (3, 2..) => (9, 3, power - 2),
        _ => (prime, prime, power - 1),
    };
    std::iter::once(first).chain(std::iter::repeat_n(next, count as usize)).collect()
}

/// The cycles per vector of a lane FFT of `len` points, roughly, on a core with 16 registers.
pub fn cost(len: usize) -> f64 {
    let pass = |radix: usize| match radix {
        2 | 4 => 2.6,
        3 | 5 | 6 => 3.1,
        8 => 3.7,
        9 | 10 => 4.6,
        7 => 5.0,
        14 | 16 => 5.8,
        11 => 8.0,
        13 => 10.0,
        _ => 2.0 + 0.6 * radix as f64,
    };
    let factor = |radices: &Vec<usize>| {
        radices.iter().map(|&radix| pass(radix)).sum::<f64>() + 1.3 * (radices.len() - 1) as f64
    };
    Recipe::new(len).0.iter().map(factor).sum()
}

/// Coprime factors are joined by ×, and the radices of one by ·.
impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factor = |radices: &Vec<usize>| {
            radices.iter().map(usize::to_string).collect::<Vec<_>>().join("·")
        };
        let factors: Vec<_> = self.0.iter().map(factor).collect();
        f.write_str(if factors.is_empty() { "1".into() } else { factors.join(" × ") }.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_divisor_of_720720_has_one_pass_per_factor() {
        assert_eq!(Recipe::plain(720_720).to_string(), "5 × 9 × 11 × 13 × 16 × 7");
        assert_eq!(Recipe::new(4800).to_string(), "3 × 5·5 × 4·4·4");
        assert_eq!(Recipe::new(90).to_string(), "9 × 10");
    }
}
