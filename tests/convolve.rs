//! Linear convolution, whole and streamed, against direct sums.

mod common;

use cellrt::{Complex, Convolver, Mode, convolve, correlate};
use common::reference::Reference;
use common::*;

/// The error of some samples of a convolution, of which `output` starts at number `first`.
fn error<T: Sample, S: cellrt::Sample<Real = T>>(
    [a, b]: [&[S]; 2],
    output: &[S],
    first: usize,
) -> f64 {
    let step = (output.len() * a.len().min(b.len()) / 5_000_000).max(1) | 1;
    let wanted = (first..first + output.len()).step_by(step);
    let exact = Reference::of(&points(a)).convolution(&Reference::of(&points(b)), wanted);
    exact.error(&points(output).into_iter().step_by(step).collect::<Vec<_>>())
}

fn check_whole<T: Sample, S: cellrt::Sample<Real = T>>(m: usize, n: usize) {
    let (a, b, short) = (signal::<T, S>(m, 1), signal::<T, S>(n, 2), m.min(n));
    let modes = [
        (Mode::Full, 0, m + n - 1),
        (Mode::Same, (short - 1) / 2, m.max(n)),
        (Mode::Valid, short - 1, m.abs_diff(n) + 1),
    ];
    for (mode, first, len) in modes {
        let output = convolve(&a, &b, mode).unwrap();
        let error = error([&a, &b], &output, first);
        // A few sums may happen to cancel.
        let bound = T::BOUNDS[1] * if len < 16 { 20.0 } else { 2.0 };
        assert!(output.len() == len && error < bound, "{m} and {n}, {mode:?}: {error}");
    }
}

#[test]
fn whole_arrays_in_every_mode() {
    let lens = [1, 2, 16, 17, 18, 100, 257, 1009, 3000];
    for (m, n) in lens.into_iter().flat_map(|m| lens.map(|n| (m, n))).chain([(100_000, 20_001)]) {
        check_whole::<f32, f32>(m, n);
        check_whole::<f64, Complex<f64>>(m, n);
    }
}

#[test]
fn correlation_is_that_of_numpy() {
    let (long, short) = ([1.0, 2.0, 3.0, 4.0, 5.0], [1.0, 10.0, 100.0, 1000.0]);
    let full = [1000.0, 2100.0, 3210.0, 4321.0, 5432.0, 543.0, 54.0, 5.0];
    for (mode, part) in [(Mode::Full, 0..8), (Mode::Same, 1..6), (Mode::Valid, 3..5)] {
        assert_eq!(correlate(&long, &short, mode).unwrap(), full[part.clone()]);
        assert!(correlate(&short, &long, mode).unwrap().iter().eq(full[part].iter().rev()));
    }
    let (a, b) = ([Complex::new(1.0f32, 2.0)], [Complex::new(3.0, 4.0)]);
    assert_eq!(correlate(&a, &b, Mode::Full).unwrap(), [a[0] * b[0].conj()]);
    assert!(convolve(&a, &[], Mode::Full).is_err() && correlate(&[], &b, Mode::Same).is_err());
}

fn check_stream<T: Sample, S: cellrt::Sample<Real = T>>(count: usize) {
    let (taps, mut random) = (signal::<T, S>(count, 1), fastrand::Rng::with_seed(count as u64));
    let mut convolver = Convolver::new(&taps).unwrap();
    let input = signal::<T, S>(count + 4 * convolver.period() + 100, 2);
    let mut outputs = [input.clone(), input.clone()];
    convolver.process_in_place(&mut outputs[0]);
    convolver.reset();
    let mut at = 0;
    while at < input.len() {
        let most = [3, 70, 1000][random.usize(..3)];
        let block = at..input.len().min(at + random.usize(..most));
        convolver.process(&input[block.clone()], &mut outputs[1][block.clone()]).unwrap();
        if (block.start..block.end).contains(&count) {
            convolver = convolver.clone();
        }
        at = block.end;
    }
    let errors = outputs.each_ref().map(|output| error([&input, &taps], output, 0));
    let apart = Reference::of(&points(&outputs[0])).error(&points(&outputs[1]));
    assert!(
        errors.iter().chain([&apart]).all(|&it| it < 2.0 * T::BOUNDS[0]),
        "{errors:?}, {apart}: {convolver:?}"
    );
}

#[test]
fn a_stream_is_the_same_however_it_is_cut() {
    for count in [1, 2, 31, 128, 129, 192, 193, 1152, 1153, 4608, 4609, 20_000, 74_000] {
        check_stream::<f32, f32>(count);
        check_stream::<f32, Complex<f32>>(count);
        check_stream::<f64, f64>(count);
        check_stream::<f64, Complex<f64>>(count);
    }
}

#[test]
fn a_million_taps() {
    check_stream::<f32, f32>(1_000_000);
}

#[test]
fn a_stream_recovers_from_a_nan_and_none_comes_early() {
    for count in [5, 130, 3000, 80_000] {
        let mut convolver = Convolver::new(&signal::<f32, f32>(count, 1)).unwrap();
        let spoilt = 1001..1001 + count + 3 * convolver.period();
        let mut outputs = [signal(spoilt.end + 5000, 2), signal(spoilt.end + 5000, 2)];
        outputs[1][spoilt.start] = f32::NAN;
        outputs.iter_mut().for_each(|samples| convolver.clone().process_in_place(samples));
        let [clean, other] = &outputs;
        assert!(other[spoilt.start].is_nan());
        assert!(
            (0..clean.len()).all(|t| spoilt.contains(&t) || clean[t] == other[t]),
            "{convolver:?}"
        );
        assert!(convolver.process(&[0.0; 2], &mut [0.0; 3]).is_err());
    }
    assert!(Convolver::<f32>::new(&[]).is_err());
}
