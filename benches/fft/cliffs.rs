//! The worst that an awkward length can cost, in time and in planning.

use std::time::{Duration, Instant};

use cellrt::{Complex, Fft, next_fast_len};

use crate::{figure, header};

/// The best microseconds of a call, in a few short rounds.
fn best(mut call: impl FnMut()) -> f64 {
    let round = |_| {
        let (start, mut calls) = (Instant::now(), 0);
        while start.elapsed() < Duration::from_micros(150) {
            (0..=calls / 4).for_each(|_| call());
            calls += 1 + calls / 4;
        }
        start.elapsed().as_secs_f64() * 1e6 / f64::from(calls)
    };
    (0..4).map(round).fold(f64::INFINITY, f64::min)
}

/// A length's time over that of the next fast one, and its planning time over its allowance.
fn measure(n: usize) -> [f64; 2] {
    let input: Vec<_> = (0..next_fast_len(n)).map(|_| Complex::new(fastrand::f32(), 1.0)).collect();
    let mut output = input.clone();
    let [own, fast] = [n, input.len()].map(|len| {
        let mut fft = Fft::new(len).unwrap();
        best(|| fft.forward(&input[..len], &mut output[..len]).unwrap())
    });
    [own / fast, best(|| drop(Fft::<f32>::new(n))) / (10.0 * own).max(1000.0)]
}

pub fn cliffs() {
    println!("Time over that of the next fast length, and planning over ten calls or 1 ms.\n");
    header(&["Lengths", "Tried", "Median time", "Worst time", "At", "Worst planning", "At"]);
    let mut random = fastrand::Rng::with_seed(1);
    for (low, high, count) in
        [(1, 100, 100), (101, 2000, 1900), (2001, 50_000, 300), (50_001, 4_000_000, 30)]
    {
        let draw = |i| match count == high - low + 1 {
            true => low + i,
            false => (low as f64 * (high as f64 / low as f64).powf(random.f64())) as usize,
        };
        let mut all: Vec<_> = (0..count).map(draw).map(|n| (measure(n), n)).collect();
        let [planning, time] = [1, 0].map(|i| {
            // The worst of many is mostly noise, so the worst few are timed again.
            all.sort_by(|a, b| b.0[i].total_cmp(&a.0[i]));
            all[..count / 10].iter_mut().for_each(|(it, n)| it[i] = it[i].min(measure(*n)[i]));
            all.sort_by(|a, b| b.0[i].total_cmp(&a.0[i]));
            format!("{} | {}", figure(all[0].0[i]), all[0].1)
        });
        println!(
            "| {low} to {high} | {count} | {} | {time} | {planning} |",
            figure(all[count / 2].0[0])
        );
    }
}
