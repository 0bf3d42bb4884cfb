//! Splitting a long axis into *digits*: factors that each have a trip of their own.
//!
//! The first digit is the most significant in the input, and the least in the output. A tour's first
//! trip reverses all digits as it writes, so every later one works in place.

use super::loops::Dim;
use super::{Axis, SHARE_BYTES};
use crate::eib::{LINE, LOCAL_STORE_BYTES};
use crate::kernels::costs::Costs;
use crate::kernels::factors::divisors;
use crate::kernels::pfa::cost;
use crate::kernels::schedule::Host;
use crate::simd::Real;

#[derive(Clone, Copy)]
pub struct Digit {
    pub dim: Dim,
    pub axis: usize,
    /// The product of the axis's earlier digits.
    pub done: usize,
    /// The length of the axis's first digit if a turn does that, and otherwise 1.
    pub turned: usize,
}

/// What a tour does with an axis.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Nothing, in this tour.
    Skipped,
    Lines,
    /// The last axis, if its lines are too long for a local store.
    Turned,
    Columns,
}

/// The digits of axis number `index`.
pub fn of<T: Real>(axis: Axis, index: usize, role: Role, host: Host) -> Vec<Digit> {
    let (n, lanes, point_bytes) = (axis.len, host.simd.lanes::<T>(usize::MAX), 2 * size_of::<T>());
    // Two columns of vectors must fit, and on the DMA bus four tiles of that size beside them.
    let copies = if host.is_dma() { 5 } else { 1 };
    let limit = (LOCAL_STORE_BYTES - 16 * LINE) / (copies * 2 * lanes * point_bytes) - 1;
    let costs = Costs::on::<T>(host.simd);
    let waste = |len: usize| len.next_multiple_of(lanes) as f64 / len as f64 - 1.0;
    // Whole columns make narrow strips. Those are slow if their rows are a multiple of 2 KiB apart and
    // collide in the caches, or if the array is large enough to come from another core's.
    let pitch = axis.to * point_bytes;
    let is_slow = pitch.is_multiple_of(2048) || n * pitch >= SHARE_BYTES;
    let lens = match role {
        Role::Skipped | Role::Lines => vec![n],
        Role::Columns => {
            split(n, limit, costs, |len| if is_slow && len == n { n as f64 / 48.0 } else { 0.0 })
        }
        Role::Turned => split(n, limit, costs, |len| match len.min(n / len) {
            ..4 => f64::INFINITY,
            // The rows that a short turn writes are short.
            _ => waste(len) * 20.0 + waste(n / len) * trip_cost(len, costs) + 128.0 / len as f64,
        }),
    };
    let turned = if role == Role::Turned { lens[0] } else { 1 };
    let digit = |done: &mut usize, len: usize| {
        let dim = Dim { len, from: axis.from * (n / *done / len), to: axis.to * *done, twiddle: 0 };
        Some(Digit { dim, axis: index, done: std::mem::replace(done, *done * len), turned })
    };
    lens.into_iter().scan(1, digit).collect()
}

/// The cycles per vector of a trip down columns of `len`.
fn trip_cost(len: usize, costs: &Costs) -> f64 {
    // One pass cannot both load and store. Long columns make narrow strips, which memory serves slowly.
    let staged = if costs.has_code(len, false) { 2.0 } else { 0.0 };
    costs.trip + cost(len, costs) + staged + len as f64 / 128.0
}

/// The cycles per vector of all trips of a long line.
pub fn line_cost(n: usize, costs: &Costs) -> f64 {
    split(n, 1024, costs, |_| 0.0).into_iter().map(|len| trip_cost(len, costs)).sum()
}

/// The cheapest factors of a smooth `n`, none above `limit`. The first costs `extra(factor)` more,
/// and the others ascend.
fn split(n: usize, limit: usize, costs: &Costs, extra: impl Fn(usize) -> f64) -> Vec<usize> {
    // Rows that are a large power of two apart collide in the caches.
    let (all, collisions) = (divisors(n), if n.is_multiple_of(1 << 14) { 0.015 } else { 0.0 });
    let factors: Vec<_> = all[1..]
        .iter()
        .take_while(|&&len| len <= limit)
        .map(|&len| (len, trip_cost(len, costs) + collisions * len as f64))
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
