//! Every length, by whichever method it takes.

mod common;

use cellrt::{Bus, Complex, Error, Fft, MAX_LEN, Simd, next_fast_len};
use common::*;

/// Checks each back end, and returns the largest error.
fn check<T: Sample>(n: usize) -> f64 {
    let case = Case::<T>::new(n, 300usize.div_ceil(n));
    if n < 128 {
        // Alone, a short line has a method of its own.
        for simd in Simd::available() {
            let mut fft = Fft::with_simd(n, simd).unwrap();
            let lines: Vec<_> =
                case.input.chunks(n).map(|line| both_ways(&mut fft, line)).collect();
            case.judge(
                &[0, 1].map(|i| lines.iter().flat_map(|both| both[i].clone()).collect()),
                &fft,
            );
        }
    }
    Simd::available()
        .map(|simd| case.check(&mut Fft::with_simd(n, simd).unwrap()).1)
        .fold(0.0, f64::max)
}

fn check_all<T: Sample>(lengths: impl Iterator<Item = usize>) {
    let worst = lengths.map(|n| (check::<T>(n), n)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("{:.2e} at {} in {}", worst.0, worst.1, std::any::type_name::<T>());
}

#[test]
fn every_length_to_two_thousand_in_f32() {
    check_all::<f32>(1..=2000);
}

#[test]
fn every_length_to_two_thousand_in_f64() {
    check_all::<f64>(1..=2000);
}

#[test]
fn all_prime_factor_lengths_in_f32() {
    assert_eq!(prime_factor_lengths().count(), 240);
    check_all::<f32>(prime_factor_lengths());
}

#[test]
fn all_prime_factor_lengths_in_f64() {
    check_all::<f64>(prime_factor_lengths());
}

#[test]
fn a_sample_of_each_method() {
    let lengths = [
        1,
        2,
        6,
        11,
        17,
        34,
        60,
        97,
        121,
        169,
        194,
        243,
        686,
        1001,
        1009,
        1018,
        2 * 97 * 97,
        20011,
        50625,
    ];
    check_all::<f32>(lengths.into_iter());
    check_all::<f64>(lengths.into_iter());
}

/// Smooth and awkward ones around where a local store is full.
#[test]
fn seeded_long_lengths_on_both_buses() {
    fn on_both<T: Sample>(n: usize) {
        let case = Case::<T>::new(n, 1);
        let (alone, _) = case.check(&mut Fft::new(n).unwrap());
        let on = |spes, bus| case.check(&mut Fft::new(n).unwrap().on(&runtime(spes, bus))).0;
        assert!(agree(&alone, &on(2, Bus::Direct)), "{n}");
        assert!(agree(&on(1, Bus::Dma), &on(3, Bus::Dma)), "{n}");
    }
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..40 {
        let n = 2f64.powf(11.0 + 5.0 * random.f64()) as usize;
        let n = [next_fast_len(n), next_fast_len(4 * n), 17 * next_fast_len(n / 8), n][round % 4];
        if round % 3 == 0 { on_both::<f64>(n) } else { on_both::<f32>(n) }
    }
}

/// A few tones have a spectrum that needs no reference.
#[test]
fn huge_awkward_and_smooth_lengths_find_their_tones() {
    for n in [450_001, 3_600_032, 8_640_001, 1 << 23, 3usize.pow(14)] {
        let bins = [1, n / 3, n - 12345];
        let tone = |j: usize, bin: usize| {
            Complex::cis(std::f64::consts::TAU * (j * bin % n) as f64 / n as f64)
        };
        let point = |j| bins.iter().map(|&bin| tone(j, bin)).sum::<Complex<f64>>();
        let mut data: Vec<_> =
            (0..n).map(point).map(|z| Complex::new(z.re as f32, z.im as f32)).collect();
        let mut fft = Fft::<f32>::new(n).unwrap().on(&runtime(2, Bus::Direct));
        fft.forward_in_place(&mut data).unwrap();
        bins.iter().for_each(|&bin| data[bin].re -= n as f32);
        let error = data.iter().map(|z| f64::from(z.norm_sqr())).sum::<f64>().sqrt()
            / n as f64
            / 3f64.sqrt();
        println!("{error:.2e} {fft}");
        assert!(error < 8e-7, "{error} of {fft:?}");
    }
}

#[test]
fn a_plan_larger_than_memory_is_an_error() {
    for len in [MAX_LEN, MAX_LEN - 1, MAX_LEN / 8 * 5] {
        assert!(matches!(Fft::<f64>::new(len), Err(Error::Memory { .. })));
    }
}

#[test]
fn the_next_fast_length_is_the_next_without_a_large_factor() {
    let is_fast = |&n: &usize| {
        let strip = |n: usize, p: usize| {
            std::iter::successors(Some(n), |n| (n % p == 0).then_some(n / p)).last().unwrap()
        };
        [2, 3, 5, 7].into_iter().fold(n, strip) == 1
    };
    for len in (1..3000).chain([8_640_001]) {
        assert_eq!(Some(next_fast_len(len)), (len..).find(is_fast));
    }
    assert_eq!([MAX_LEN - 1, usize::MAX].map(next_fast_len), [MAX_LEN, usize::MAX]);
}
