//! Real transforms against the reference.

mod common;

use cellrt::{Bus, Complex, Error, Norm, RealFft, Simd};
use common::reference::Reference;
use common::*;

/// Checks both directions of each plan on a batch, and returns the bits of the results.
fn check<T: Sample>(plans: &mut [RealFft<T>], axes: &[usize], count: usize) -> Vec<Vec<u8>> {
    let (shape, halved) = (plans[0].shape().to_vec(), axes[axes.len() - 1]);
    let samples = signal::<T, T>(count * plans[0].len(), count as u64);
    let exact = Reference::forward(&points(&samples), &shape, axes).halved(&shape, halved);
    let (back, bound) = (
        Reference::of(&points(&samples)),
        bound::<T>(axes.iter().map(|&axis| shape[axis]).product()),
    );
    let rounded = exact.rounded(T::of);
    let both = |fft: &mut RealFft<T>| {
        let (mut bins, mut output) = (dirty(rounded.len()), vec![T::of(f64::NAN); samples.len()]);
        fft.forward(&samples, &mut bins).and(fft.inverse(&rounded, &mut output)).unwrap();
        let errors = [exact.error(&bins), back.error(&points(&output))];
        assert!(errors.iter().all(|&error| error < bound), "errors {errors:?} of {fft:?}");
        [bytemuck::cast_slice(&bins), bytemuck::cast_slice(&output)].concat()
    };
    plans.iter_mut().map(both).collect()
}

fn on_every_back_end<T: Sample>(n: usize, count: usize) {
    let mut plans: Vec<_> =
        Simd::available().map(|simd| RealFft::<T>::with_simd(n, simd).unwrap()).collect();
    check(&mut plans, &[0], count);
}

#[test]
fn every_length_to_two_thousand() {
    for n in 1..=2000 {
        on_every_back_end::<f32>(n, if n < 260 { 19 } else { 1 });
        on_every_back_end::<f64>(n, 1);
    }
}

#[test]
fn a_sample_of_lengths() {
    for n in (1..70).chain([256, 1000, 2018, 8192]) {
        on_every_back_end::<f32>(n, 3);
        on_every_back_end::<f64>(n, 9);
    }
}

#[test]
fn long_lines_and_batches_have_the_same_bits_on_any_spes() {
    let runtimes = BUSES.map(|bus| [1, 3].map(|spes| runtime(spes, bus)));
    for (n, count) in [
        (30, 9000),
        (1024, 300),
        (8192, 3),
        (48000, 2),
        (65536, 1),
        (100_002, 2),
        (33_075, 9),
        (1 << 19, 1),
    ] {
        let alone = RealFft::<f32>::new(n).unwrap();
        let mut plans: Vec<_> =
            runtimes.iter().flatten().map(|it| alone.clone().on(it).clone()).collect();
        plans.push(alone);
        let bits = check(&mut plans, &[0], count);
        assert!(bits[0] == bits[1] && bits[0] == bits[4] && bits[2] == bits[3], "{n}");
    }
}

#[test]
fn seeded_shapes_along_any_axes() {
    let (mut random, dma) = (fastrand::Rng::with_seed(1), runtime(2, Bus::Dma));
    for _ in 0..300 {
        let rank = random.usize(2..5);
        let shape: Vec<_> = (0..rank).map(|_| random.usize(1..[0, 0, 70, 18, 9][rank])).collect();
        let mut axes: Vec<_> = (0..rank).collect();
        if random.bool() {
            random.shuffle(&mut axes);
        }
        let axes = &axes[random.usize(..rank)..];
        let fft = RealFft::<f64>::along(&shape, axes).unwrap();
        check(&mut [fft.clone().on(&dma), fft], axes, random.usize(1..4));
    }
    check(&mut [RealFft::<f32>::new([240, 504]).unwrap()], &[0, 1], 5);
    check(&mut [RealFft::<f32>::new([3, 3]).unwrap()], &[0, 1], 1);
}

#[test]
fn the_shortest_lengths_are_exact() {
    let mut bins = [Complex::ZERO; 2];
    RealFft::<f32>::new(1).unwrap().forward(&[1.0], &mut bins[..1]).unwrap();
    assert_eq!(bins[0], Complex::ONE);
    RealFft::<f32>::new(2).unwrap().forward(&[1.0, 2.0], &mut bins).unwrap();
    assert_eq!(bins, [3.0, -1.0].map(Complex::from));
}

#[test]
fn the_inverse_ignores_only_the_imaginary_parts_that_a_real_signal_cannot_have() {
    for (shape, rubbish) in [[6, 1], [7, 1], [64, 1], [6, 2], [7, 2]]
        .into_iter()
        .flat_map(|it| [(it, 100.0), (it, f64::NAN)])
    {
        let (mut fft, [n, row]) = (RealFft::<f64>::along(shape, &[0]).unwrap(), shape);
        let (mut bins, mut samples) = (vec![Complex::ZERO; fft.bins_len()], vec![0.0; fft.len()]);
        bins[..row].fill(Complex::new(1.0, rubbish));
        bins[n / 2 * row..].fill(Complex::new(0.0, rubbish));
        fft.inverse(&bins, &mut samples).unwrap();
        assert_eq!(
            samples.iter().all(|x| (x - 1.0 / n as f64).abs() < 1e-15),
            n % 2 == 0,
            "{fft:?}"
        );
        bins[n / 2 * row..].fill(Complex::ZERO);
        fft.inverse(&bins, &mut samples).unwrap();
        assert!(samples.iter().all(|x| (x - 1.0 / n as f64).abs() < 1e-15), "{fft:?}");
    }
}

#[test]
fn each_norm_scales_by_the_transformed_axes() {
    for (axis, n) in [(0, 9.0), (1, 4.0)] {
        for (norm, forward, back) in [
            (Norm::Backward, n, 1.0),
            (Norm::Ortho, f64::sqrt(n), 1.0),
            (Norm::Forward, 1.0, 1.0),
            (Norm::None, n, n),
        ] {
            let mut fft = RealFft::<f64>::along([9, 4], &[axis]).unwrap().norm(norm);
            let (mut samples, mut bins) = ([1.0; 36], dirty(fft.bins_len()));
            fft.forward(&samples, &mut bins).and(fft.inverse(&bins, &mut samples)).unwrap();
            assert!(
                (bins[0] - forward).norm() < 1e-14 && (samples[35] - back).abs() < 1e-14,
                "{norm:?}"
            );
        }
    }
}

#[test]
fn a_nan_stays_in_its_row() {
    for n in [6, 15, 1024] {
        let (mut fft, mut samples) = (RealFft::<f32>::new(n).unwrap(), signal(20 * n, 1));
        let mut bins = dirty(20 * fft.bins_len());
        samples[3 * n + 1] = f32::NAN;
        fft.forward(&samples, &mut bins).and(fft.inverse(&bins, &mut samples)).unwrap();
        assert!((0..20 * n).all(|at| samples[at].is_nan() == (at / n == 3)), "{n}");
    }
}

#[test]
fn bad_sizes_are_named_and_touch_nothing() {
    let (mut fft, mut bins) = (RealFft::<f32>::new(8).unwrap(), [Complex::ONE; 8]);
    assert_eq!(
        fft.forward(&[0.0; 8], &mut bins),
        Err(Error::Size { what: "the spectrum", expected: 5, got: 8 })
    );
    assert_eq!(fft.inverse(&bins[..5], &mut [0.0; 9]), Err(Error::Batch { len: 8, got: 9 }));
    assert_eq!(
        (fft.forward(&[], &mut []), fft.inverse(&[], &mut []), bins),
        (Ok(()), Ok(()), [Complex::ONE; 8])
    );
    assert_eq!(RealFft::<f32>::new(0).err(), Some(Error::Length { len: 0 }));
    assert!(matches!(RealFft::<f32>::new(1 << 40), Err(Error::Memory { .. })));
    assert!(RealFft::<f32>::new([0usize; 0]).is_err() && RealFft::<f32>::along(4, &[]).is_err());
}
