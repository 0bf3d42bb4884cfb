//! How a smooth length is factored into passes, and what they are expected to cost.

use std::fmt;

use num_integer::gcd;

use crate::kernels::costs::Costs;
use crate::kernels::factors::prime_powers;

/// The radices of each coprime factor, in the order of their passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe(pub Vec<Vec<usize>>);

impl Recipe {
    /// One pass for each prime power, as in the PFA paper. None is above 16.
    pub fn plain(len: usize) -> Self {
        let powers = prime_powers(len).0.into_iter();
        Self::arranged(powers.map(|(prime, power)| vec![prime.pow(power)]).collect())
    }

    /// The cheapest passes.
    pub fn new(len: usize, costs: &Costs) -> Self {
        let mut factors: Vec<Vec<usize>> = Vec::new();
        for radix in Search::best(len, costs).radices() {
            match factors.iter_mut().find(|factor| gcd(factor.iter().product(), radix) > 1) {
                Some(factor) => factor.push(radix),
                None => factors.push(vec![radix]),
            }
        }
        Self::arranged(factors)
    }

    /// The passes that load and store have shuffles to do as well, so the largest go between them.
    fn arranged(mut factors: Vec<Vec<usize>>) -> Self {
        factors.sort_by_key(|radices| radices[0]);
        if factors.len() > 2 {
            factors[1..].rotate_left(1);
        }
        Self(factors)
    }
}

/// The cycles per vector of a lane FFT of `len` points, roughly.
pub fn cost(len: usize, costs: &Costs) -> f64 {
    Search::best(len, costs).cost
}

/// Some passes, largest first. One that shares a prime with an earlier one has twiddles.
#[derive(Clone, Copy, Default)]
struct Search {
    radices: [u8; 32],
    count: usize,
    cost: f64,
}

impl Search {
    fn best(len: usize, costs: &Costs) -> Self {
        let (mut start, mut rest) = (Self::default(), len);
        for (prime, power) in prime_powers(len).0.into_iter().rev().take_while(|it| it.0 > 7) {
            for index in 0..power {
                (start, rest) = (start.then(prime, costs.pass(prime, index > 0)), rest / prime);
            }
        }
        let mut best = Self { cost: f64::INFINITY, ..start };
        start.extend(rest, 16, 1, costs, &mut best);
        best
    }

    fn radices(&self) -> impl Iterator<Item = usize> {
        self.radices[..self.count].iter().map(|&radix| radix.into())
    }

    fn then(mut self, radix: usize, cost: f64) -> Self {
        self.radices[self.count] = radix as u8;
        Self { count: self.count + 1, cost: self.cost + cost, ..self }
    }

    /// Tries every way to go on for `rest` with radices up to `most`. The passes so far multiply to `done`.
    fn extend(self, rest: usize, most: usize, done: usize, costs: &Costs, best: &mut Self) {
        // No pass does a level of radix 2 for less than a cycle.
        if self.cost + f64::from(rest.ilog2()) >= best.cost {
            return;
        }
        if rest == 1 {
            *best = self;
        }
        for radix in (2..=most.min(rest)).rev().filter(|&radix| rest.is_multiple_of(radix)) {
            // All the primes that it shares must belong to one factor.
            let shared =
                [2, 3, 5, 7].into_iter().filter(|&prime| gcd(radix, done).is_multiple_of(prime));
            let is_one_factor = |primes: usize| self.radices().any(|it| it % primes == 0);
            let shared: usize = shared.product();
            if costs.has_code(radix, shared > 1) && (shared == 1 || is_one_factor(shared)) {
                let next = self.then(radix, costs.pass(radix, shared > 1));
                next.extend(rest / radix, radix, done * radix, costs, best);
            }
        }
    }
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
    use crate::kernels::factors::is_smooth;

    #[test]
    fn a_divisor_of_720720_has_one_pass_per_factor() {
        assert_eq!(Recipe::plain(720_720).to_string(), "5 × 9 × 11 × 13 × 16 × 7");
    }

    #[test]
    fn every_smooth_length_has_coprime_factors() {
        for costs in [16, 32].map(Costs::of) {
            for len in (1..20_000).filter(|&len| is_smooth(len)) {
                let factors = Recipe::new(len, costs).0.into_iter();
                let factors: Vec<usize> = factors.map(|it| it.iter().product()).collect();
                assert_eq!(factors.iter().product::<usize>(), len);
                assert!(factors.iter().all(|&factor| gcd(factor, len / factor) == 1), "{len}");
            }
        }
        assert_eq!(Recipe::new(100, Costs::of(32)).to_string(), "10·10");
    }
}
