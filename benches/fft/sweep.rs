//! Seeded cases that nobody has tuned, ranked by their ratio to the fastest peer.
//!
//! `SEED` in the environment draws others, and `DRAWS` sets how many of each kind.

use cellrt::next_fast_len;
use fastrand::Rng;

use crate::case::Case;
use crate::common::{header, setting};
use crate::heat::{Rules, Times, geometric_mean};

struct Dice(Rng);

impl Dice {
    /// Each octave is as likely as any other.
    fn between(&mut self, low: usize, high: usize) -> usize {
        (low as f64 * (high as f64 / low as f64).powf(self.0.f64())).round() as usize
    }

    fn smooth(&mut self, low: usize, high: usize) -> usize {
        next_fast_len(self.between(low, high))
    }

    fn power_of_two(&mut self, low: usize, high: usize) -> usize {
        1 << self.0.u32(low.ilog2()..=high.ilog2())
    }

    fn prime(&mut self, low: usize, high: usize) -> usize {
        let is_prime = |n: &usize| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
        (self.between(low, high)..).find(is_prime).unwrap()
    }

    /// Mostly a length that someone might choose.
    fn length(&mut self, low: usize, high: usize) -> usize {
        match self.0.u8(..5) {
            0 => self.between(low, high),
            1 | 2 => self.power_of_two(low, high),
            _ => self.smooth(low, high),
        }
    }

    fn batch(&mut self, low: usize, high: usize) -> String {
        let n = self.length(low, high);
        format!("{}of{n}", self.between(2_000, 1_000_000).div_ceil(n).max(2))
    }

    fn image(&mut self) -> String {
        format!("{}x{}", self.length(4, 1500), self.length(4, 1500))
    }

    fn either(&mut self, flag: &'static str) -> &'static str {
        if self.0.u8(..3) == 0 { flag } else { "" }
    }

    fn complex_flags(&mut self) -> String {
        [":inverse", ":in-place", ":skewed", ":f64"].map(|flag| self.either(flag)).concat()
    }
}

type Draw = fn(&mut Dice) -> String;

const KINDS: [(&str, Draw); 13] = [
    ("Short lines", |dice| format!("{}{}", dice.between(2, 128), dice.complex_flags())),
    ("Powers of two", |dice| {
        format!("{}{}", dice.power_of_two(128, 1 << 24), dice.complex_flags())
    }),
    ("Smooth lengths", |dice| format!("{}{}", dice.smooth(128, 1 << 23), dice.complex_flags())),
    ("Primes", |dice| format!("{}{}", dice.prime(128, 1 << 21), dice.complex_flags())),
    ("Any length", |dice| format!("{}{}", dice.between(128, 1 << 21), dice.complex_flags())),
    ("Batches of short lines", |dice| dice.batch(2, 128) + &dice.complex_flags()),
    ("Other batches", |dice| dice.batch(128, 65536) + &dice.complex_flags()),
    ("Images", |dice| dice.image() + &dice.complex_flags()),
    ("Thin images and volumes", |dice| {
        let (long, short) = (dice.length(1000, 100_000), dice.between(2, 12));
        let volume = [(); 3].map(|()| dice.length(4, 128).to_string()).join("x");
        let shapes = [format!("{long}x{short}"), format!("{short}x{long}"), volume.clone(), volume];
        dice.0.choice(shapes).unwrap() + &dice.complex_flags()
    }),
    ("One axis", |dice| {
        let [outer, n, inner] = [dice.between(1, 16), dice.length(4, 2048), dice.between(2, 256)];
        format!("{outer}x{n}x{inner}:axis1{}", dice.complex_flags())
    }),
    ("Strided input", |dice| {
        let sizes = [dice.batch(8, 8192), dice.length(64, 100_000).to_string(), dice.image()];
        format!("{}:step{}{}", dice.0.choice(sizes).unwrap(), dice.0.u8(2..=4), dice.either(":f64"))
    }),
    ("Real lines", |dice| {
        let flags = [":inverse", ":skewed", ":f64"].map(|flag| dice.either(flag)).concat();
        format!("{}:real{flags}", dice.length(16, 1 << 22))
    }),
    ("Real batches and images", |dice| {
        let sizes = [dice.batch(8, 8192) + dice.either(":inverse"), dice.image()];
        format!("{}:real{}", dice.0.choice(sizes).unwrap(), dice.either(":f64"))
    }),
];

pub fn sweep() {
    let (mut dice, draws) = (Dice(Rng::with_seed(setting("SEED", 1))), setting("DRAWS", 12));
    let mut all = Vec::new();
    for (kind, draw) in KINDS {
        let cases = (0..draws).map(|_| Case::parse(&draw(&mut dice)).unwrap());
        let cases = cases.inspect(|case| eprint!("{:60}\r", case.to_string()));
        all.extend(cases.map(|case| (kind, Times::of(&case, Rules::default()), case)));
    }
    all.sort_by(|a, b| a.1.ratio().total_cmp(&b.1.ratio()));
    Times::header();
    all.iter().for_each(|(_, times, case)| times.print(case));

    println!();
    header(&["Kind", "Cases", "Geometric mean", "Under 0.9", "Lowest", "At"]);
    let summary = |name: &str, keep: &dyn Fn(&str, &Case) -> bool| {
        let kept: Vec<_> = all.iter().filter(|(kind, _, case)| keep(kind, case)).collect();
        let ratios: Vec<_> = kept.iter().map(|it| it.1.ratio()).collect();
        let (mean, lost) = (geometric_mean(&ratios), ratios.partition_point(|&ratio| ratio < 0.9));
        if let Some((_, times, worst)) = kept.first() {
            println!(
                "| {name} | {} | {mean:.2} | {lost} | {:.2} | {worst} |",
                kept.len(),
                times.ratio()
            );
        }
    };
    KINDS.iter().for_each(|(name, _)| summary(name, &|kind, _| kind == *name));
    summary("All in f32", &|_, case| !case.is_double);
    summary("All in f64", &|_, case| case.is_double);
}
