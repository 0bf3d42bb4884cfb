//! A range-Doppler map. A matched filter compresses the echoes of each pulse, and a transform across the
//! pulses turns each echo's slow change of phase into a speed.

use std::f32::consts::{PI, TAU};

use cellrt::{Complex, Fft, Filter, Result, Runtime};

const PULSES: usize = 128;
/// The samples after each pulse, and those of the pulse itself.
const RANGES: usize = 2048;
const CHIRP: usize = 256;

/// Range in samples, Doppler shift in cycles per burst, and strength. All are far below the noise.
const TARGETS: [(usize, usize, f32); 3] = [(300, 10, 0.05), (310, 100, 0.04), (1500, 0, 0.03)];

fn echoes(chirp: &[Complex<f32>]) -> Vec<Complex<f32>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut burst: Vec<_> = (0..PULSES * RANGES)
        .map(|_| Complex::new(random.f32() - 0.5, random.f32() - 0.5))
        .collect();
    for (pulse, row) in burst.chunks_mut(RANGES).enumerate() {
        for (range, shift, strength) in TARGETS {
            let echo = Complex::from_polar(
                strength,
                TAU * (shift * pulse % PULSES) as f32 / PULSES as f32,
            );
            row[range..].iter_mut().zip(chirp).for_each(|(sample, sent)| *sample += echo * sent);
        }
    }
    burst
}

fn main() -> Result<()> {
    let runtime = Runtime::new()?;
    let chirp: Vec<_> =
        (0..CHIRP).map(|t| Complex::cis(PI * (t * t) as f32 / CHIRP as f32)).collect();
    let mut map = echoes(&chirp);

    // The conjugate of the chirp's spectrum correlates with the chirp.
    let mut gains = chirp.clone();
    gains.resize(RANGES, Complex::ZERO);
    Fft::new(RANGES)?.forward_in_place(&mut gains)?;
    gains.iter_mut().for_each(|gain| *gain = gain.conj());
    Filter::from_spectrum(&gains)?.on(&runtime).apply_in_place(&mut map)?;
    Fft::along([PULSES, RANGES], &[0])?.on(&runtime).forward_in_place(&mut map)?;

    let noise = map.iter().map(Complex::norm_sqr).sum::<f32>() / map.len() as f32;
    let mut found = Vec::new();
    for (cell, power) in
        map.iter().map(|z| z.norm_sqr() / noise).enumerate().filter(|cell| cell.1 > 40.0)
    {
        let (shift, range) = (cell / RANGES, cell % RANGES);
        println!(
            "range {range:>4}, Doppler shift {shift:>3}: {:.0} dB above the noise",
            10.0 * power.log10()
        );
        found.push((range, shift));
    }
    found.sort_unstable();
    assert_eq!(found, TARGETS.map(|(range, shift, _)| (range, shift)));
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
