//! Every way to transform a line without a convolution, and the cycles that it is expected to take.

use super::fanned::{can_fan, is_fanned};
use super::method::Method;
use super::riffled;
use super::small::{dense, mirrored, single, square};
use crate::eib::LOCAL_STORE_BYTES;
use crate::kernels::costs::Costs;
use crate::kernels::factors::{divisors, is_smooth};
use crate::kernels::pfa::cost;
use crate::simd::{Real, Register, Simd};

/// The longest lines to transform abreast. Beyond, they would leave L1.
const ABREAST: usize = 256;

/// The most columns of a fan. The tables of their passes would be more than twice a line of four lanes.
const FANNED: usize = 4096;

/// The cycles that it takes to get one half of a method going.
pub const START: f64 = 70.0;

/// The same for code that stays in the registers.
const CALL: f64 = 10.0;

/// The cycles per line, and how.
pub type Estimate = (f64, Method);

/// One line and one kind of register.
struct Problem {
    n: usize,
    lanes: usize,
    is_tuned: bool,
    /// Whether the widest register has that code.
    is_riffled: bool,
    costs: &'static Costs,
    /// The bytes of a complex vector.
    bytes: usize,
}

/// The ways for `n` points, `rows` at a time.
pub fn estimates<T: Real>(n: usize, rows: usize, simd: Simd) -> Vec<Estimate> {
    let (mut all, factors) = (Vec::new(), if is_smooth(n) { divisors(n) } else { Vec::new() });
    let widest = simd.register::<T>(usize::MAX);
    let is_riffled = riffled::has_code(n, widest.is_tuned, widest.count);
    // A narrower register pays only where the widest is hard to fill.
    let widths = [16, 8, 4].into_iter().filter(|&lanes| simd.lanes::<T>(lanes) == lanes);
    for lanes in widths.take(if n > 8192 && factors.len() > 12 { 1 } else { 3 }) {
        let (Register { count: registers, is_tuned, .. }, bytes) =
            (simd.register::<T>(lanes), 2 * lanes * size_of::<T>());
        let problem =
            Problem { n, lanes, is_tuned, is_riffled, costs: Costs::of(registers), bytes };
        all.extend(
            problem
                .dense()
                .chain(problem.mirrored())
                .chain(problem.single())
                .chain(problem.square())
                .chain(problem.paired()),
        );
        if !factors.is_empty() {
            all.extend(
                problem.fanned().chain(problem.folded(&factors)).chain(problem.abreast(rows)),
            );
        }
    }
    let lanes = widest.lanes;
    // A fan reads a row for each lane. From 8,192 points on, sixteen of them overflow a set of L1.
    if n.is_power_of_two()
        && n >= 128
        && (!is_fanned(lanes * size_of::<T>()) || n >= 8192 && lanes == 16)
    {
        all.retain(|(_, method)| matches!(method, Method::Abreast { .. }));
        all.push((1.8 * f64::from(n.ilog2()) * (n / lanes) as f64 + 40.0, Method::Partitioned));
    }
    all
}

impl Problem {
    /// The cycles per vector of moving it through a transpose of reals.
    fn transposing(&self) -> f64 {
        1.2 * f64::from(self.lanes.ilog2())
    }

    fn single(&self) -> Option<Estimate> {
        let cycles = || 0.55 * self.n as f64 * Costs::of(32).pass(self.n, false) + CALL;
        (self.n <= single::MAX_LEN && self.lanes == 4).then(|| (cycles(), Method::Single))
    }

    fn square(&self) -> impl Iterator<Item = Estimate> {
        let &Self { n, lanes, .. } = self;
        let fits = move |len: &usize| n.is_multiple_of(*len) && square::fits(n / len, *len, lanes);
        [lanes / 2, lanes].into_iter().filter(fits).map(move |len| {
            (1.7 * (n as f64).log2() * len as f64 + CALL, Method::Square { radix: n / len, lanes })
        })
    }

    fn paired(&self) -> Option<Estimate> {
        let &Self { n, lanes, .. } = self;
        let cycles = 0.35 * (n as f64).log2() * lanes as f64 + CALL;
        (lanes > 4 && 4 * n == lanes * lanes).then_some((cycles, Method::Paired { lanes }))
    }

    fn dense(&self) -> impl Iterator<Item = Estimate> {
        let &Self { n, lanes, .. } = self;
        let fits = move |radix: &usize| {
            n <= dense::MAX_LEN && n.is_multiple_of(*radix) && 2 * n >= radix * lanes
        };
        (1..=dense::most(self.is_tuned)).filter(fits).map(move |radix| {
            let sums = n as f64 * if radix == 1 { 1.1 } else { 0.75 };
            let vector = sums + radix as f64 * (1.5 + 0.5 * (radix as f64).log2()) + 4.0;
            (
                (2 * n / radix).div_ceil(lanes) as f64 * vector * 0.85 + 2.0 * CALL,
                Method::Dense { radix, lanes },
            )
        })
    }

    fn mirrored(&self) -> impl Iterator<Item = Estimate> {
        let &Self { n, lanes, is_tuned, bytes, .. } = self;
        let fits = move |radix: &usize| {
            n <= dense::MAX_LEN && is_tuned && n % (2 * radix) == *radix && n / radix > lanes
        };
        (1..=mirrored::MOST).filter(fits).map(move |radix| {
            let (pairs, rounds) = (n / radix / 2, (n / radix / 2).div_ceil(lanes));
            // A table that leaves L1 sets the pace.
            let pair = if 2 * pairs * rounds * bytes > 32 << 10 { 8.0 } else { 3.5 + radix as f64 };
            let cycles = rounds as f64 * (pair * pairs as f64 + 20.0 * radix as f64) + 2.0 * CALL;
            (cycles, Method::Mirrored { radix, lanes })
        })
    }

    fn fanned(&self) -> impl Iterator<Item = Estimate> {
        let &Self { n, lanes, costs, bytes, .. } = self;
        let fits = move |&radix: &usize| {
            let len = n / radix;
            can_fan(radix, lanes)
                && len * radix == n
                && 2 * len >= lanes
                && len * bytes < LOCAL_STORE_BYTES
                && len <= FANNED
        };
        (2..=16).filter(fits).map(move |radix| {
            let len = n / radix;
            let butterfly = 1.1 * Costs::of(32).pass(radix, false) * radix as f64 / lanes as f64;
            let fan = len.next_multiple_of(lanes / 2) as f64 * (butterfly + self.transposing());
            let solve = len as f64 * (cost(len, costs) + costs.crossing);
            let is_doubling =
                is_fanned(bytes / 2) && radix == lanes && len.is_power_of_two() && len >= 16;
            let cycles = (fan + solve) * if is_doubling { 0.8 } else { 1.0 }
                + if is_doubling { START } else { 2.0 * START };
            (cycles, Method::Fanned { radix, lanes })
        })
    }

    fn folded(&self, factors: &[usize]) -> impl Iterator<Item = Estimate> {
        let &Self { n, lanes, costs, .. } = self;
        // Long columns leave L1, and few of them leave the loops short.
        let half = move |len: usize| {
            let each = cost(len, costs) + costs.crossing + len as f64 / 256.0;
            len as f64 * ((n / len).div_ceil(lanes) as f64 * each + 1.0)
        };
        let fits = move |len: &&usize| lanes <= **len && **len <= n / **len && n / **len <= 1024;
        factors.iter().filter(fits).map(move |&len| {
            let squares = len.div_ceil(lanes) * (n / len).div_ceil(lanes);
            let turn = costs.transpose * (squares * lanes) as f64;
            (half(len) + turn + half(n / len) + 3.0 * START, Method::Folded { len, lanes })
        })
    }

    fn abreast(&self, rows: usize) -> Option<Estimate> {
        let &Self { n, lanes, costs, .. } = self;
        (n <= ABREAST && rows > 1).then(|| {
            let moves = match 2 * n < lanes {
                true => (4 * n * lanes) as f64,
                false => (2 * n).next_multiple_of(lanes) as f64 * self.transposing() + 20.0,
            };
            let all =
                rows.div_ceil(lanes) as f64 * (n as f64 * cost(n, costs) + moves) + 2.0 * START;
            // A register as wide as a cache line straddles two at nearly every load and store.
            let factor = if self.is_riffled {
                0.3
            } else if self.bytes == 128 {
                1.5
            } else {
                1.0
            };
            (factor * all / rows as f64, Method::Abreast { lanes })
        })
    }
}
