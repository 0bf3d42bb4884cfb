//! What recording an interval costs an SPE, and what the option costs an FFT call.
//!
//! For the second, compare with a run that has `--features tracing/max_level_off`.

use std::time::Instant;

use cellrt::{Complex, Fft, Result, Runtime, Timeline};
use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};

const INTERVALS: usize = 20_000;

fn main() -> Result<()> {
    for n in [16, 1024] {
        let (mut fft, input) = (Fft::new(n)?, vec![Complex::new(1.0f32, 2.0); n]);
        let (mut output, mut best) = (input.clone(), f64::INFINITY);
        for _ in 0..2000 {
            let start = Instant::now();
            (0..500).try_for_each(|_| fft.forward(&input, &mut output))?;
            best = best.min(start.elapsed().as_secs_f64() * 1e9 / 500.0);
        }
        println!("An FFT of {n} points takes {best:.1} ns with no subscriber.");
    }
    if LevelFilter::OFF == STATIC_MAX_LEVEL {
        return Ok(());
    }
    let runtime = Runtime::new()?;
    let job = || {
        runtime.run([()], |spe, ()| {
            let start = Instant::now();
            (0..INTERVALS).for_each(|i| drop(std::hint::black_box(spe).stage("empty", i)));
            Ok(start.elapsed().as_secs_f64() * 1e9 / INTERVALS as f64)
        })
    };
    let (mut off, mut on) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..20 {
        off = off.min(job()?[0]);
        let (traced, timeline) = Timeline::record(job);
        assert_eq!(timeline.intervals.len(), INTERVALS + 1);
        on = on.min(traced?[0]);
    }
    println!("A stage costs its SPE {off:.1} ns with tracing off, and {on:.1} ns with it on.");
    Ok(())
}
