//! The PFA paper's schedules, and the vector format.

mod common;

use cellrt::{Bus, Complex, Error, Fft, Kind, Runtime, Simd, Timeline, VectorImage};
use common::*;

/// Both transforms in the vector format, with NaN in all its padding.
fn vectorized<T: Sample>(
    fft: &mut Fft<T>,
    input: &[Complex<T>],
    width: usize,
) -> [Vec<Complex<T>>; 2] {
    let shape = [fft.shape()[0], fft.shape()[1]];
    let mut image = VectorImage::new(shape, width).unwrap();
    image.as_mut_slice().fill(T::of(f64::NAN));
    let mut output = image.clone();
    input.iter().enumerate().for_each(|(i, &z)| image.set(i / shape[1], i % shape[1], z));
    [false, true].map(|inverse| {
        let mut in_place = VectorImage::from_scalar(input, shape, width).unwrap();
        if inverse {
            fft.inverse_vector(&image, &mut output).and(fft.inverse_vector_in_place(&mut in_place))
        } else {
            fft.forward_vector(&image, &mut output).and(fft.forward_vector_in_place(&mut in_place))
        }
        .unwrap();
        assert!(
            same_bits(&in_place.to_scalar(), &output.to_scalar())
                && same_bits(&image.to_scalar(), input)
        );
        output.to_scalar()
    })
}

/// All four variants have the same bits, on any SPEs and either bus.
fn check<T: Sample>(
    shape: [usize; 2],
    all_steps: &[usize],
    width: usize,
    simd: Simd,
    runtimes: &[Runtime],
) {
    let points = shape[0] * shape[1];
    let case = Case::<T>::along(&shape, &[0, 1], 300usize.div_ceil(points));
    let plan = |steps| Fft::with_simd(shape, simd).unwrap().steps_with_width(steps, width).unwrap();
    let (expected, _) = case.check(&mut plan(3));
    for &steps in all_steps {
        let on = runtimes.iter().map(|runtime| plan(steps).on(runtime));
        for mut fft in on.chain([plan(steps).clone()]) {
            assert!(agree(&both_ways(&mut fft, &case.input), &expected), "{fft:?}");
            let first = expected.each_ref().map(|all| all[..points].to_vec());
            assert!(agree(&vectorized(&mut fft, &case.input[..points], width), &first), "{fft:?}");
        }
    }
}

fn runtimes() -> [Runtime; 4] {
    let reordering = Runtime::builder().spes(2).bus(Bus::Dma).reorder(1).build().unwrap();
    [runtime(1, Bus::Dma), runtime(5, Bus::Dma), runtime(3, Bus::Direct), reordering]
}

#[test]
fn every_length_that_the_paper_takes_runs_along_both_axes() {
    let (simd, runtimes) = (Simd::detect().unwrap(), runtimes());
    for len in prime_factor_lengths().take_while(|&len| len <= 2730) {
        let steps: &[usize] = if len <= 1365 { &[2, 3] } else { &[3] };
        check::<f32>([len, 21], steps, 4, simd, &runtimes[..1]);
        check::<f32>([13, len], &[2, 3], 4, simd, &runtimes[..1]);
    }
}

#[test]
fn seeded_images_at_every_width_on_every_back_end() {
    let (mut random, runtimes) = (fastrand::Rng::with_seed(1), runtimes());
    let lengths: Vec<_> = prime_factor_lengths().take_while(|&len| len <= 90).collect();
    for (simd, width) in
        Simd::available().flat_map(|simd| [4, 8, 16, 32].map(|width| (simd, width)))
    {
        for _ in 0..4 {
            let mut shape = || [0; 2].map(|_| lengths[random.usize(..lengths.len())]);
            check::<f32>(shape(), &[2, 3], width, simd, &runtimes);
            check::<f64>(shape(), &[2, 3], width, simd, &runtimes);
        }
    }
}

#[test]
fn the_longest_length_of_each_setting_runs_and_the_next_is_named() {
    for (steps, width) in [(2, 4), (3, 4), (2, 8), (3, 16), (2, 32)] {
        let error =
            Fft::<f32>::new([720_720, 2]).unwrap().steps_with_width(steps, width).unwrap_err();
        let Error::PrimeFactor { below, above: None, .. } = error else { panic!("{error}") };
        println!("{steps} steps, {width} wide: {below}");
        check::<f32>([below, 143], &[steps], width, Simd::detect().unwrap(), &runtimes()[..2]);
    }
    let error = Fft::<f32>::new([1008, 1024]).unwrap().steps(2).unwrap_err();
    assert!(error.to_string().ends_with("not 1024 (the nearest are 1008 and 1040)"), "{error}");
}

#[test]
fn each_step_moves_the_image_in_and_out_once() {
    for (steps, is_vectorized, trips) in [(2, false, 2), (3, false, 3), (2, true, 2), (3, true, 2)]
    {
        let cell = runtime(2, Bus::Dma);
        let mut fft = Fft::<f32>::new([240, 120]).unwrap().steps(steps).unwrap().on(&cell);
        let (result, timeline) = Timeline::record(|| match is_vectorized {
            true => fft.forward_vector_in_place(&mut VectorImage::new([240, 120], 4)?),
            false => fft.forward_in_place(&mut noise(240 * 120, 1)),
        });
        let (traffic, bytes) = (cell.traffic(), trips * 240 * 120 * 8);
        assert_eq!((result, traffic.from_memory, traffic.to_memory), (Ok(()), bytes, bytes));
        let count = |wanted: &str| {
            timeline
                .intervals
                .iter()
                .filter(|it| it.kind == Kind::Stage && it.name == wanted)
                .count()
        };
        assert_eq!([count("rows"), count("columns")], [60, if steps == 2 { 15 } else { 30 }]);
        assert_eq!(count("vectorize"), if is_vectorized { 0 } else { 60 });
    }
}

#[test]
fn the_format_interleaves_traces_as_documented() {
    let points: Vec<_> = (0..10).map(|i| Complex::new(i as f32, -i as f32)).collect();
    let image = VectorImage::from_scalar(&points, [5, 2], 4).unwrap();
    assert_eq!(
        image.as_slice()[..12],
        [0.0, 2.0, 4.0, 6.0, 0.0, -2.0, -4.0, -6.0, 1.0, 3.0, 5.0, 7.0]
    );
    assert_eq!(
        (image.as_slice().len(), image.as_slice()[32], image.get(4, 1)),
        (64, 8.0, points[9])
    );
}

#[test]
fn what_steps_cannot_run_is_an_error() {
    let plan = || Fft::<f32>::new([6, 10]).unwrap();
    assert!(matches!(plan().steps(4), Err(Error::Range { min: 2, max: 3, .. })));
    assert_eq!(plan().steps_with_width(2, 5).unwrap_err(), Error::Width { got: 5 });
    for unfit in [Fft::new(60), plan().axes(&[0]), plan().strides(&[12, 1], &[10, 1])] {
        assert!(matches!(unfit.unwrap().steps(2), Err(Error::Unsupported { .. })));
    }
    assert!(plan().steps(2).unwrap().axes(&[1]).is_err());
    let image = |shape, width| VectorImage::new(shape, width).unwrap();
    assert!(plan().forward_vector_in_place(&mut image([6, 10], 4)).is_err());
    let mut fft = plan().steps(2).unwrap();
    assert!(fft.forward_vector_in_place(&mut image([10, 6], 4)).is_err());
    assert!(fft.forward_vector_in_place(&mut image([6, 10], 8)).is_err());
    assert!(fft.forward_vector(&image([6, 10], 4), &mut image([6, 10], 8)).is_err());
    assert!(VectorImage::<f32>::new([1 << 33, 1 << 33], 4).is_err());
}
