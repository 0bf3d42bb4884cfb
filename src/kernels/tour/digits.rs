//! Splitting a long axis into factors, one for each trip.

use crate::kernels::factors::divisors;
use crate::kernels::pfa::{Recipe, cost};

/// The cycles per vector that a trip costs beyond its butterflies.
const TRIP: f64 = 6.0;

/// The cycles per vector of a trip down columns of `len`.
pub fn trip_cost(len: usize) -> f64 {
    // One pass cannot both load and store. Long columns make narrow strips, which memory serves slowly.
    let staged = if Recipe::new(len).0.concat().len() == 1 { 2.0 } else { 0.0 };
    TRIP + cost(len) + staged + len as f64 / 128.0
}

/// The cheapest factors of a smooth `n`, none above `limit`. The first costs `extra(factor)` more,
/// and the others ascend.
pub fn split(n: usize, limit: usize, extra: impl Fn(usize) -> f64) -> Vec<usize> {
    let all = divisors(n);
    let factors: Vec<_> = all[1..]
        .iter()
        .take_while(|&&len| len <= limit)
        .map(|&len| (len, trip_cost(len)))
        .collect();
    // For each divisor, the cost of its best split and one factor of that.
    let mut best = vec![(0.0, 1)];
    let best_of =
        |best: &[(f64, usize)], len: usize| best[all.partition_point(|&other| other < len)];
    let cheapest = |best: &[(f64, usize)], len: usize, extra: &dyn Fn(usize) -> f64| {
        let options = factors.iter().filter(|factor| len.is_multiple_of(factor.0));
        let options = options
            .map(|&(factor, cost)| (cost + extra(factor) + best_of(best, len / factor).0, factor));
        options.min_by(|a, b| a.0.total_cmp(&b.0)).expect("every prime is within the limit")
    };
    for &len in &all[1..all.len() - 1] {
        best.push(cheapest(&best, len, &|_| 0.0));
    }
    let mut digits = vec![cheapest(&best, n, &extra).1];
    while let rest @ 2.. = n / digits.iter().product::<usize>() {
        digits.push(best_of(&best, rest).1);
    }
    digits[1..].sort_unstable();
    digits
}
