//! Filters against the reference.

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind};

use cellrt::{Bins, Bus, Complex, Error, Filter, RealFilter, Runtime, Timeline};
use common::reference::Reference;
use common::*;

/// Checks the filters of one random response, made in each way and run on each runtime or none.
/// Returns the bits of the results by gains.
fn check<T: Sample, S: cellrt::Sample<Real = T>>(
    shape: &[usize],
    count: usize,
    runtimes: &[Runtime],
) -> Vec<Vec<u8>>
where
    Complex<T>: std::ops::Mul<Output = Complex<T>>,
{
    let (len, axes) = (shape.iter().product::<usize>(), (0..shape.len()).collect::<Vec<_>>());
    let (input, taps) = (signal::<T, S>(count * len, 1), signal::<T, S>(len, 2));
    let spectrum = Reference::forward(&points(&taps), shape, &axes);
    let exact = Reference::forward(&points(&input), shape, &axes).filtered(&spectrum, shape);
    let is_real = size_of::<S>() == size_of::<T>();
    let gains =
        if is_real { spectrum.halved(shape, shape.len() - 1) } else { spectrum }.rounded(T::of);
    let filters = [
        Filter::<T, S>::new(shape, &gains),
        Filter::from_kernel(shape, shape, &taps),
        Filter::from_fn(shape, move |bins: Bins<T>| bins.map(|k, z| z * gains[k])),
    ];
    let each = |filter: Filter<T, S>| {
        runtimes
            .iter()
            .map(|it| filter.clone().on(it).clone())
            .chain([filter.clone()])
            .collect::<Vec<_>>()
    };
    let apply = |mut filter: Filter<T, S>| {
        let (mut output, mut in_place) = (signal(input.len(), 3), input.clone());
        filter.apply(&input, &mut output).and(filter.apply_in_place(&mut in_place)).unwrap();
        let error = exact.error(&points(&output));
        assert!(error < 2.0 * bound::<T>(len), "error {error} of {filter:?}");
        assert!(same_bits(&points(&output), &points(&in_place)), "{filter:?}");
        bytemuck::cast_slice(&output).to_vec()
    };
    let bits: Vec<_> = filters.into_iter().map(Result::unwrap).flat_map(each).map(apply).collect();
    bits[..=runtimes.len()].to_vec()
}

fn check_all(shape: &[usize], count: usize, runtimes: &[Runtime]) -> [Vec<Vec<u8>>; 4] {
    [
        check::<f32, Complex<f32>>(shape, count, runtimes),
        check::<f32, f32>(shape, count, runtimes),
        check::<f64, Complex<f64>>(shape, count, runtimes),
        check::<f64, f64>(shape, count, runtimes),
    ]
}

#[test]
fn a_sample_of_lengths() {
    for n in (1..20).chain((5..14).map(|power| 1 << power)).chain([254, 1000, 1009]) {
        check_all(&[n], if n < 300 { 11 } else { 1 }, &[]);
    }
}

#[test]
fn long_lines_batches_and_images_have_the_same_bits_on_any_spes() {
    let runtimes = BUSES.map(|bus| [1, 3].map(|spes| runtime(spes, bus))).concat();
    let shapes: [(&[usize], _); 11] = [
        (&[1024], 150),
        (&[360], 400),
        (&[12], 99),
        (&[4096], 2),
        (&[16384], 2),
        (&[32768], 1),
        (&[65536], 3),
        (&[1, 256], 2),
        (&[48, 60], 3),
        (&[15, 9], 2),
        (&[4, 5, 6], 2),
    ];
    for (shape, count) in shapes {
        for bits in check_all(shape, count, &runtimes) {
            assert!(bits[0] == bits[1] && bits[0] == bits[4] && bits[2] == bits[3], "{shape:?}");
        }
    }
}

#[test]
fn a_small_kernel_starts_at_the_impulse() {
    let (taps, mut cube) = (signal::<f64, f64>(2 * 3 * 2, 1), vec![0.0; 4 * 5 * 6]);
    cube[30 + 6 + 1] = 1.0;
    RealFilter::from_kernel([4, 5, 6], [2, 3, 2], &taps)
        .unwrap()
        .apply_in_place(&mut cube)
        .unwrap();
    for (at, tap) in taps.iter().enumerate() {
        cube[(1 + at / 6) * 30 + (1 + at / 2 % 3) * 6 + 1 + at % 2] -= tap;
    }
    assert!(cube.iter().all(|rest| rest.abs() < 1e-15));
}

#[test]
fn a_nan_stays_in_its_row() {
    for n in [6, 256, 1000] {
        let mut rows = noise::<f32>(20 * n, 1);
        rows[3 * n + 1].re = f32::NAN;
        Filter::from_spectrum(&noise(n, 2)).unwrap().apply_in_place(&mut rows).unwrap();
        assert!((0..20 * n).all(|at| rows[at].is_nan() == (at / n == 3)), "{n}");
    }
}

#[test]
fn a_row_crosses_the_bus_once_each_way() {
    for n in [1024, 1000] {
        let (dma, mut rows) = (runtime(2, Bus::Dma), noise::<f32>(6 * n, 1));
        let mut filter = Filter::from_spectrum(&rows[..n]).unwrap().on(&dma);
        let (result, timeline) = Timeline::record(|| filter.apply_in_place(&mut rows));
        let total = |name: &str, detail: &str| -> u64 {
            let details =
                timeline.intervals.iter().filter(|it| it.name == name).flat_map(|it| &it.details);
            details.filter(|it| it.0 == detail).map(|it| it.1).sum()
        };
        let totals = [total("get", "bytes"), total("put", "bytes"), 8 * total("filter", "size")];
        assert_eq!((result, totals), (Ok(()), [size_of_val(&rows[..]) as u64; 3]));
    }
}

#[test]
fn a_panic_in_a_closure_reaches_the_caller_and_the_plan_goes_on() {
    for bus in BUSES {
        let checking = |bins: Bins<f32>| assert!(bins.re.iter().all(|re| re.is_finite()));
        let mut filter = Filter::from_fn(256, checking).unwrap().on(&runtime(2, bus));
        let mut rows = dirty(1 << 18);
        assert!(catch_unwind(AssertUnwindSafe(|| filter.apply_in_place(&mut rows))).is_err());
        rows.fill(Complex::ONE);
        filter.apply_in_place(&mut rows).unwrap();
        assert!(rows.iter().all(|&z| z == Complex::ONE));
    }
}

#[test]
fn bad_sizes_are_named_and_touch_nothing() {
    let (gains, mut output) = ([Complex::<f32>::ONE; 8], [Complex::ONE; 12]);
    assert_eq!(
        RealFilter::new(8, &gains).err(),
        Some(Error::Size { what: "the gains", expected: 5, got: 8 })
    );
    assert_eq!(Filter::from_spectrum(&gains[..0]).err(), Some(Error::Length { len: 0 }));
    assert!(Filter::from_taps(7, &gains).unwrap_err().to_string().contains("from 1 to 7, not 8"));
    assert!(
        Filter::from_kernel([4, 4], 8, &gains).is_err()
            && Filter::from_kernel([4, 4], [2, 2], &gains).is_err()
    );
    let mut filter = Filter::from_spectrum(&gains).unwrap();
    assert_eq!(filter.apply_in_place(&mut output), Err(Error::Batch { len: 8, got: 12 }));
    assert!(filter.apply(&gains, &mut output).is_err() && filter.apply(&[], &mut []).is_ok());
    assert_eq!(output, [Complex::ONE; 12]);
}
