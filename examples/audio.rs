//! A streaming audio filter: a long low-pass takes a whistle out of a tone, 32 samples at a time.

use std::f64::consts::{PI, TAU};
use std::time::{Duration, Instant};

use cellrt::{Convolver, Result};

const RATE: f64 = 48_000.0;
const BLOCK: usize = 32;
/// A symmetric filter delays by half its length. The convolver adds nothing to that.
const DELAY: usize = 2400;

/// A sinc under a Blackman window.
fn low_pass(hertz: f64) -> Vec<f32> {
    let tap = |j: usize| {
        let (t, width) = (j as f64 - DELAY as f64, 2.0 * hertz / RATE);
        let sinc = if j == DELAY { width } else { (PI * width * t).sin() / (PI * t) };
        let angle = PI * t / DELAY as f64;
        (sinc * (0.42 + 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos())) as f32
    };
    (0..=2 * DELAY).map(tap).collect()
}

fn tone(hertz: f64, t: usize) -> f32 {
    (TAU * hertz * t as f64 / RATE).sin() as f32
}

fn main() -> Result<()> {
    let mut filter = Convolver::new(&low_pass(600.0))?;
    let mut sound: Vec<_> = (0..RATE as usize).map(|t| tone(440.0, t) + tone(700.0, t)).collect();
    let mut slowest = Duration::ZERO;
    // A sound card's callback would do this. It neither allocates nor waits.
    for block in sound.chunks_mut(BLOCK) {
        let start = Instant::now();
        filter.process_in_place(block);
        slowest = slowest.max(start.elapsed());
    }
    let settled = 2 * DELAY..sound.len();
    let left = settled.map(|t| (sound[t] - tone(440.0, t - DELAY)).abs()).max_by(f32::total_cmp);
    let decibels = 20.0 * left.expect("a second is long enough").log10();
    println!(
        "{filter:?}\nAll but the tone is at {decibels:.0} dB. The slowest block took {slowest:.1?}."
    );
    assert!(decibels < -70.0);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
