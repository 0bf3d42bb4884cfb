//! The default schedule: accuracy, bits, and arguments.

mod common;

use cellrt::{Bus, Complex, Error, Fft, MAX_LEN, Norm, Simd};
use common::reference::Reference;
use common::*;

/// The longest length of PFFTC.
const LONG: usize = 1 << 16;

fn lengths() -> impl Iterator<Item = usize> {
    let others = [3, 7, 15, 60, 97, 1000, 1009, 1018, 5040, 20011, 48000];
    (0..=LONG.ilog2()).map(|bits| 1 << bits).chain(others)
}

#[test]
fn the_reference_agrees_with_the_definition_and_fails_nan() {
    for n in [32, 30, 2 * 101] {
        let input = noise::<f64>(n, 1);
        let bin = |k: usize| {
            let term =
                |(j, x)| x * Complex::cis(-std::f64::consts::TAU * (j * k % n) as f64 / n as f64);
            input.iter().enumerate().map(term).sum::<Complex<f64>>()
        };
        let mut direct: Vec<_> = (0..n).map(bin).collect();
        let reference = Reference::forward(&input, &[n], &[0]);
        assert!(reference.error(&direct) < 1e-15);
        assert!(Reference::forward(&direct, &[n], &[0]).reversed(&[n], &[0]).error(&input) < 1e-15);
        direct[3].im = f64::NAN;
        assert!(reference.error(&direct).is_nan());
    }
}

fn every_length<T: Sample>() {
    for n in lengths() {
        // An odd count, over several pieces, and enough points for a steady error.
        let case = Case::<T>::new(n, (5000 / n) | 1);
        for simd in Simd::available() {
            let mut fft = Fft::with_simd(n, simd).unwrap();
            let ([batch, _], error) = case.check(&mut fft);
            let [alone, _] = both_ways(&mut fft, &case.input[..n]);
            // Eight or more short lines have a method of their own, and seven do not.
            let batch =
                if n < 128 { both_ways(&mut fft, &case.input[..7 * n])[0].clone() } else { batch };
            assert!(same_bits(&alone, &batch[..n]), "{fft:?}");
            println!("{error:.2e} {} {fft:?}", size_of::<T>() * 8);
        }
    }
}

#[test]
fn every_length_is_accurate_on_every_back_end_in_f32() {
    every_length::<f32>();
}

#[test]
fn every_length_is_accurate_on_every_back_end_in_f64() {
    every_length::<f64>();
}

#[test]
fn the_forced_back_end_is_the_one_used() {
    let best = Simd::available().next().unwrap().name();
    let expected = std::env::var("CELLRT_SIMD").unwrap_or(best.into());
    assert!(format!("{:?}", Fft::<f32>::new(1024).unwrap()).ends_with(&format!("{expected})")));
    for missing in Simd::ALL.into_iter().filter(|simd| !simd.is_available()) {
        assert!(matches!(Fft::<f32>::with_simd(8, missing), Err(Error::Simd { .. })));
    }
}

#[test]
fn a_thousand_round_trips_stay_close() {
    for n in [1024, 2048, 4096, 8192, 16384] {
        let error = round_trip_error(&mut Fft::new(n).unwrap(), 1000);
        println!("{n}: {error:.2e}");
        assert!(error < 5e-6, "{error} at {n}");
    }
}

fn on_the_dma_bus<T: Sample>() {
    let runtimes = [1, 2, 3, 8].map(|spes| runtime(spes, Bus::Dma));
    for n in lengths() {
        let case = Case::<T>::new(n, (5000 / n).max(2) | 1);
        let mut results =
            runtimes.iter().map(|runtime| case.check(&mut Fft::new(n).unwrap().on(runtime)).0);
        let first = results.next().unwrap();
        assert!(
            results.all(|other| same_bits(&first[0], &other[0]) && same_bits(&first[1], &other[1]))
        );
    }
}

#[test]
fn the_dma_bus_is_accurate_and_gives_the_same_bits_on_any_number_of_spes() {
    on_the_dma_bus::<f32>();
    on_the_dma_bus::<f64>();
}

#[test]
fn shared_batches_have_the_bits_of_the_calling_thread() {
    let input = noise::<f32>(5 * LONG, 2);
    for n in [1, 8, 15, 128, 1009, 2048, 16384, 20011, 48000, LONG] {
        let input = &input[..input.len() / n * n];
        let [forward, inverse] = both_ways(&mut Fft::new(n).unwrap(), input);
        for spes in [1, 2, 8] {
            let shared =
                both_ways(&mut Fft::new(n).unwrap().on(&runtime(spes, Bus::Direct)), input);
            assert!(
                same_bits(&shared[0], &forward) && same_bits(&shared[1], &inverse),
                "{n} on {spes}"
            );
        }
    }
}

#[test]
fn any_alignment_gives_the_same_bits_and_touches_nothing_else() {
    for n in lengths() {
        let (mut fft, input) = (Fft::<f32>::new(n).unwrap(), noise(n, 3));
        let [expected, _] = both_ways(&mut fft, &input);
        // Offsets in reals, so that half are not even aligned to a point.
        for (from, to) in [(0, 1), (1, 0), (3, 6), (4, 12), (15, 9)] {
            let (mut source, mut target) = (vec![f32::NAN; 2 * n + 32], vec![7.0f32; 2 * n + 32]);
            source[from..][..2 * n].copy_from_slice(bytemuck::cast_slice(&input));
            let output = bytemuck::cast_slice_mut(&mut target[to..][..2 * n]);
            fft.forward(bytemuck::cast_slice(&source[from..][..2 * n]), output).unwrap();
            assert!(same_bits(output, &expected), "{n} from {from} to {to}");
            assert!(same_bits(bytemuck::cast_slice(&source[from..][..2 * n]), &input));
            assert!(target[..to].iter().chain(&target[to + 2 * n..]).all(|&x| x == 7.0));
        }
    }
}

#[test]
fn each_norm_scales_as_numpy_does() {
    for n in [1, 4, 64, 1024, 16384, 1 << 18] {
        let (input, size) = (noise::<f64>(n, 5), n as f64);
        let plain = both_ways(&mut Fft::new(n).unwrap().norm(Norm::None), &input);
        assert!(Reference::forward(&input, &[n], &[0]).error(&plain[0]) < 1e-15);
        // These lengths are squares of powers of two, so the scaling is exact.
        let norms = [
            (Norm::Backward, [1.0, size]),
            (Norm::Ortho, [size.sqrt(); 2]),
            (Norm::Forward, [size, 1.0]),
        ];
        for (norm, divisors) in norms {
            let scaled = both_ways(&mut Fft::new(n).unwrap().norm(norm), &input);
            for i in 0..2 {
                assert!(
                    plain[i].iter().zip(&scaled[i]).all(|(a, b)| a / divisors[i] == *b),
                    "{norm:?} at {n}"
                );
            }
        }
    }
}

#[test]
fn a_nan_stays_in_its_row() {
    for n in [2, 15, 32, 256, 1000, 1009, 1018, 4096, 32768, 48000] {
        let (mut fft, mut input) = (Fft::<f32>::new(n).unwrap(), noise(3 * n, 6));
        let ([clean, _], mut output) = (both_ways(&mut fft, &input), dirty(3 * n));
        input[n + 1].re = f32::NAN;
        fft.forward(&input, &mut output).unwrap();
        assert!(output[n..2 * n].iter().all(|z| z.is_nan()));
        assert!(
            same_bits(&output[..n], &clean[..n]) && same_bits(&output[2 * n..], &clean[2 * n..])
        );
    }
}

#[test]
fn bad_arguments_are_errors_that_change_nothing() {
    for len in [0, MAX_LEN + 1, usize::MAX, 1 << (usize::BITS - 1)] {
        let error = Fft::<f32>::new(len).unwrap_err();
        assert_eq!(error, Error::Length { len });
        assert!(error.to_string().contains(&len.to_string()));
    }
    let (mut fft, input) = (Fft::<f32>::new(8).unwrap(), noise(20, 7));
    let mut output = input.clone();
    assert_eq!(fft.forward(&input, &mut output), Err(Error::Batch { len: 8, got: 20 }));
    assert!(matches!(
        fft.inverse(&input[..8], &mut output[..16]),
        Err(Error::Size { expected: 8, got: 16, .. })
    ));
    assert!(matches!(
        fft.forward_split(&[0.0; 8], &[0.0; 8], &mut [0.0; 8], &mut []),
        Err(Error::Size { .. })
    ));
    assert_eq!(output, input);
    assert_eq!(fft.forward(&[], &mut []), Ok(()));
}
