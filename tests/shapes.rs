//! Arrays of several axes, chosen axes, and strides.

mod common;

use cellrt::{Bus, Complex, Error, Fft, Norm, Simd};
use common::shapes::{draw, scatter};
use common::*;
use fastrand::Rng;

/// Each back end is accurate, and the number of SPEs changes no bit on either bus.
fn check<T: Sample>(shape: &[usize], axes: &[usize], count: usize) {
    let case = Case::<T>::along(shape, axes, count);
    for (simd, is_best) in Simd::available().zip([true, false, false]) {
        let mut fft = Fft::with_simd(shape, simd).unwrap().axes(axes).unwrap();
        let (alone, _) = case.check(&mut fft);
        if is_best {
            let on = |spes, bus| case.check(&mut fft.clone().on(&runtime(spes, bus))).0;
            assert!(agree(&alone, &on(3, Bus::Direct)), "{fft:?}");
            assert!(agree(&on(1, Bus::Dma), &on(3, Bus::Dma)), "{fft:?}");
        }
    }
}

#[test]
fn seeded_small_shapes_and_axes() {
    let mut random = Rng::with_seed(1);
    for round in 0..400 {
        let (shape, axes) = draw(&mut random, 6000);
        let count = (300 / shape.iter().product::<usize>()).max(1 + round % 2);
        if round % 3 == 0 {
            check::<f64>(&shape, &axes, count)
        } else {
            check::<f32>(&shape, &axes, count)
        }
    }
}

#[test]
fn seeded_large_shapes_and_axes() {
    let mut random = Rng::with_seed(2);
    for round in 0..30 {
        let (shape, axes) = draw(&mut random, 200_000);
        if round % 3 == 0 { check::<f64>(&shape, &axes, 1) } else { check::<f32>(&shape, &axes, 1) }
    }
}

#[test]
fn images_and_shapes_whose_axes_take_several_trips() {
    let shapes: [&[usize]; 8] = [
        &[240, 240],
        &[504, 504],
        &[720, 1001],
        &[3, 48000],
        &[100_000, 3],
        &[2100, 6, 10],
        &[3, 2100, 20],
        &[101, 20011 / 10],
    ];
    for shape in shapes {
        check::<f32>(shape, &(0..shape.len()).collect::<Vec<_>>(), 1);
    }
    check::<f64>(&[2, 20011], &[0, 1], 1);
    check::<f32>(&[4096, 24], &[0], 3);
}

#[test]
fn thin_arrays_alone_and_in_batches() {
    check::<f32>(&[20_000, 2], &[0], 3);
    check::<f64>(&[4374, 4], &[0, 1], 2);
    check::<f32>(&[2, 48_000, 3], &[1], 1);
}

/// Whole vectors of lines and the last few take different ways into the lanes.
#[test]
fn seeded_small_lines_have_the_same_bits_anywhere_in_a_batch() {
    for (simd, n) in Simd::available().flat_map(|simd| (1..=20).map(move |n| (simd, n))) {
        check::<f32>(&[n], &[0], 37);
        let (input, mut fft) = (noise::<f32>(n, 1).repeat(37), Fft::with_simd(n, simd).unwrap());
        for output in both_ways(&mut fft, &input) {
            assert!(output.chunks(n).all(|line| same_bits(line, &output[..n])), "{fft:?}");
        }
    }
}

#[test]
fn strided_arrays_give_what_a_plain_copy_would_and_keep_their_gaps() {
    let (mut random, gap) = (Rng::with_seed(3), Complex::new(7.0, -7.0));
    for round in 0..300 {
        let (shape, axes) = draw(&mut random, if round % 10 == 0 { 60_000 } else { 3000 });
        let case = Case::<f64>::along(&shape, &axes, 1);
        let (from, sources) = scatter(&mut random, &shape, round % 2 == 1);
        let in_place = round % 3 == 0;
        let (to, targets) = if in_place {
            (from.clone(), sources.clone())
        } else {
            scatter(&mut random, &shape, round % 4 == 1)
        };
        let mut fft = Fft::new(&shape).unwrap().axes(&axes).unwrap().strides(&from, &to).unwrap();
        if round % 5 == 0 {
            fft = fft.on(&runtime(2, Bus::Dma));
        }
        let blank = |places: &[usize]| vec![gap; places.iter().max().unwrap() + 1];
        let mut input = blank(&sources);
        sources.iter().zip(&case.input).for_each(|(&at, &z)| input[at] = z);
        let results = [false, true].map(|inverse| {
            let mut output = if in_place { input.clone() } else { blank(&targets) };
            match (in_place, inverse) {
                (true, false) => fft.forward_in_place(&mut output),
                (true, true) => fft.inverse_in_place(&mut output),
                (false, false) => fft.forward(&input, &mut output),
                (false, true) => fft.inverse(&input, &mut output),
            }
            .unwrap();
            let result =
                targets.iter().map(|&at| std::mem::replace(&mut output[at], gap)).collect();
            assert!(output.iter().all(|&z| z == gap), "{fft:?}");
            result
        });
        case.judge(&results, &fft);
    }
}

#[test]
fn seeded_small_strided_arrays_have_the_same_bits_when_split() {
    let mut random = Rng::with_seed(4);
    for (simd, round) in Simd::available().flat_map(|simd| (0..200).map(move |round| (simd, round)))
    {
        let (shape, axes) = draw(&mut random, 600);
        let [(from, sources), (to, targets)] =
            [round % 2, round % 3].map(|rest| scatter(&mut random, &shape, rest == 1));
        let fft = Fft::<f32>::with_simd(&shape, simd).unwrap().axes(&axes).unwrap();
        let (mut fft, case) =
            (fft.strides(&from, &to).unwrap(), Case::<f32>::along(&shape, &axes, 1));
        let [mut input, blank] =
            [&sources, &targets].map(|places| vec![Complex::ONE; places.iter().max().unwrap() + 1]);
        sources.iter().zip(&case.input).for_each(|(&at, &z)| input[at] = z);
        let parts =
            |all: &[Complex<f32>]| -> (Vec<_>, Vec<_>) { all.iter().map(|z| (z.re, z.im)).unzip() };
        let results = [false, true].map(|inverse| {
            let (mut output, (re, im), mut apart) = (blank.clone(), parts(&input), parts(&blank));
            if inverse {
                fft.inverse(&input, &mut output).unwrap();
                fft.inverse_split(&re, &im, &mut apart.0, &mut apart.1).unwrap();
            } else {
                fft.forward(&input, &mut output).unwrap();
                fft.forward_split(&re, &im, &mut apart.0, &mut apart.1).unwrap();
            }
            assert!(parts(&output) == apart, "{fft:?}");
            targets.iter().map(|&at| output[at]).collect()
        });
        case.judge(&results, &fft);
    }
}

#[test]
fn a_broadcast_row_is_transformed_like_its_copies() {
    let (row, mut output) = (noise::<f32>(30, 1), dirty(4 * 30));
    Fft::new([4, 30])
        .unwrap()
        .strides(&[0, 1], &[30, 1])
        .unwrap()
        .forward(&row, &mut output)
        .unwrap();
    assert!(same_bits(&output, &both_ways(&mut Fft::new([4, 30]).unwrap(), &row.repeat(4))[0]));
}

#[test]
fn orthonormal_scaling_over_one_axis_of_two_keeps_the_energy() {
    let energy = |points: &[Complex<f64>]| points.iter().map(Complex::norm_sqr).sum::<f64>();
    for (shape, axis) in [([30, 45], 0), ([30, 45], 1), ([211, 9], 0), ([3, 3], 1)] {
        let input = noise(shape[0] * shape[1], 2);
        let mut fft = Fft::new(shape).unwrap().norm(Norm::Ortho).axes(&[axis]).unwrap();
        for output in both_ways(&mut fft, &input) {
            assert!((energy(&output) / energy(&input) - 1.0).abs() < 1e-14);
        }
    }
}

#[test]
fn a_nan_stays_in_its_column() {
    for [rows, columns] in [[15, 3], [60, 21], [211, 12], [2100, 37]] {
        let (mut fft, mut input) =
            (Fft::<f32>::along([rows, columns], &[0]).unwrap(), noise(rows * columns, 3));
        input[2 * columns - 2].im = f32::NAN;
        let mut output = dirty(input.len());
        fft.forward(&input, &mut output).unwrap();
        assert!(output.iter().enumerate().all(|(i, z)| z.is_nan() == (i % columns == columns - 2)));
    }
}

#[test]
fn bad_shapes_axes_and_strides_are_errors() {
    for shape in [vec![4, 0], vec![1 << 33, 1 << 33], vec![usize::MAX, 2]] {
        assert_eq!(Fft::<f32>::new(&shape).unwrap_err(), Error::Shape { shape });
    }
    assert!(Fft::<f32>::new([]).is_err() && Fft::<f32>::new([1; 65]).is_err());
    let plan = || Fft::<f32>::new([4, 6]).unwrap();
    assert_eq!(plan().axes(&[2]).unwrap_err().to_string(), "an array of 2 axes has no axis 2");
    assert_eq!(plan().axes(&[1, 1]).unwrap_err().to_string(), "axis 1 is named twice");
    assert!(matches!(plan().strides(&[1], &[6, 1]), Err(Error::Size { .. })));
    assert!(matches!(plan().strides(&[isize::MIN, 1], &[6, 1]), Err(Error::Range { .. })));
    for overlapping in [[0, 1], [5, 1], [2, 3]] {
        assert!(matches!(plan().strides(&[6, 1], &overlapping), Err(Error::Unsupported { .. })));
    }
    let (mut fft, mut data) = (plan().strides(&[8, 1], &[1, 4]).unwrap(), noise(30, 4));
    assert!(matches!(fft.forward_in_place(&mut data), Err(Error::Unsupported { .. })));
    assert!(matches!(
        fft.forward(&data.clone()[..29], &mut data),
        Err(Error::Size { expected: 30, .. })
    ));
    assert!(matches!(
        fft.forward(&data.clone(), &mut data[..23]),
        Err(Error::Size { expected: 24, .. })
    ));
    assert_eq!(data, noise(30, 4));
}
