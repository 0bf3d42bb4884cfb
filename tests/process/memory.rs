//! What plans allocate.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cellrt::{Bus, Complex, Convolver, Fft, Filter, MatMut, MatRef, Matmul, RealFft, RealFilter};

use crate::allocator::{ALLOCATIONS, BYTES, PEAK};
use crate::common::*;

pub fn no_call_after_the_first_allocates_on_any_thread() {
    let runtimes = [2, 8].map(|spes| runtime(spes, Bus::Direct));
    let (input, mut output) = (noise::<f32>(600_000, 1), dirty(600_000));
    let lines = [1, 16, 1000, 1009, 1018, 1024, 16384, 48000, 65536, 70001].map(|n| vec![n]);
    for shape in lines.into_iter().chain([vec![504, 504], vec![4096, 24], vec![211, 3, 5]]) {
        let (before, plan) = (ALLOCATIONS.load(Relaxed), Fft::new(&shape).unwrap());
        assert!(ALLOCATIONS.load(Relaxed) > before, "planning is counted");
        let mut plans: Vec<_> = runtimes.iter().map(|runtime| plan.clone().on(runtime)).collect();
        let papers = plans.iter().flat_map(|fft| [fft.clone().partitions(8), fft.clone().steps(3)]);
        plans.extend(papers.flatten().chain([plan]).collect::<Vec<_>>());
        for (fft, count) in plans.iter().flat_map(|fft| [(fft, 1), (fft, input.len() / fft.len())])
        {
            let points = count * fft.len();
            let (mut fft, input, output) = (fft.clone(), &input[..points], &mut output[..points]);
            fft.forward_in_place(output).unwrap();
            let before = ALLOCATIONS.load(Relaxed);
            for pause in [0, 1, 0] {
                std::thread::sleep(Duration::from_millis(pause)); // the SPEs go to sleep
                fft.forward(input, output).and(fft.inverse_in_place(output)).unwrap();
            }
            assert_eq!(ALLOCATIONS.load(Relaxed), before, "{points} points by {fft:?}");
        }
    }
}

/// Asserts that no call after the first `warm_ups` allocates.
fn stays_put(warm_ups: usize, what: &str, mut call: impl FnMut() -> cellrt::Result<()>) {
    (0..warm_ups).for_each(|_| call().unwrap());
    let before = ALLOCATIONS.load(Relaxed);
    (0..3).for_each(|_| call().unwrap());
    assert_eq!(ALLOCATIONS.load(Relaxed), before, "{what}");
}

pub fn no_real_transform_filter_or_stream_allocates() {
    let (two, mut x, mut z) =
        (runtime(2, Bus::Direct), signal::<f32, f32>(600_000, 1), dirty(600_000));
    for shape in [&[1024][..], &[1000], &[999], &[65536], &[200_000], &[100_002], &[120, 250]] {
        let (mut fft, what) = (RealFft::new(shape).unwrap().on(&two), format!("{shape:?}"));
        let count = x.len() / fft.len();
        let (x, bins) = (&mut x[..count * fft.len()], count * fft.bins_len());
        stays_put(1, &what, || fft.forward(x, &mut z[..bins]).and(fft.inverse(&z[..bins], x)));
        let mut real = RealFilter::from_fn(shape, |_| ()).unwrap().on(&two);
        stays_put(1, &what, || real.apply_in_place(x));
        let mut complex = Filter::new(shape, &vec![Complex::ONE; fft.len()]).unwrap().on(&two);
        stays_put(1, &what, || complex.apply_in_place(&mut z[..x.len()]));
    }
    let (mut convolver, mut y) = (Convolver::new(&x[..200_000]).unwrap(), x.clone());
    stays_put(0, "a stream", || {
        x.chunks(77).zip(y.chunks_mut(77)).try_for_each(|(x, y)| convolver.process(x, y))
    });
}

pub fn no_product_allocates_on_any_thread() {
    let plans = [2, 8].map(|spes| Matmul::<f32>::new().on(&runtime(spes, Bus::Direct)));
    let (factor, mut c) = (vec![0.5; 600 * 600], vec![0.0; 600 * 600]);
    for mut matmul in plans.into_iter().chain([Matmul::new()]) {
        let before = ALLOCATIONS.load(Relaxed);
        for [m, n, k] in [[3, 3, 3], [128, 128, 128], [600, 1, 600], [600, 600, 600]] {
            for (turn, view) in [MatRef::row_major, MatRef::column_major].into_iter().enumerate() {
                let (a, b) = (view(&factor[..m * k], m, k), view(&factor[..k * n], k, n));
                let c = MatMut::row_major(&mut c[..m * n], m, n).unwrap();
                matmul.run(1.0, a.unwrap(), b.unwrap(), 0.0, c).unwrap();
                std::thread::sleep(Duration::from_millis(turn as u64)); // the SPEs go to sleep
            }
        }
        assert_eq!((ALLOCATIONS.load(Relaxed), c[0]), (before, 150.0));
    }
}

pub fn overlapping_rows_cross_the_dma_bus_without_a_copy() {
    let (signal, mut sums) = (vec![1.0f32; 4000], vec![0.0; 2000]);
    let mut matmul = Matmul::new().on(&runtime(2, Bus::Dma));
    let before = BYTES.load(Relaxed);
    PEAK.store(before, Relaxed);
    let windows = MatRef::strided(&signal[..3999], 2000, 2000, [1, 1]).unwrap();
    let (taps, c) =
        (MatRef::row_major(&signal[..2000], 2000, 1), MatMut::row_major(&mut sums, 2000, 1));
    matmul.run(1.0, windows, taps.unwrap(), 0.0, c.unwrap()).unwrap();
    assert!(PEAK.load(Relaxed) - before < 1 << 16 && sums == [2000.0; 2000]);
}

/// The most that planning and one call have allocated, beyond a local store and 64 KiB, as a
/// multiple of the data.
fn working_memory(plan: impl Fn() -> Fft<f32>, in_place: bool) -> f64 {
    let (input, mut output) = (noise(plan().len(), 1), dirty(plan().len()));
    let before = BYTES.load(Relaxed);
    PEAK.store(before, Relaxed);
    let mut fft = plan();
    if in_place { fft.forward_in_place(&mut output) } else { fft.forward(&input, &mut output) }
        .unwrap();
    let (held, memory) = (BYTES.load(Relaxed) - before, fft.memory());
    let said = memory.tables
        + memory.local_store
        + memory.buffers
        + usize::from(in_place) * memory.in_place;
    assert!(held.abs_diff(said) < (256 << 10) + said / 100, "{held} bytes held by {fft}");
    (PEAK.load(Relaxed) - before).saturating_sub((256 + 64) << 10) as f64
        / size_of_val(&input[..]) as f64
}

pub fn working_memory_is_what_the_plan_says_and_within_its_limits() {
    let check = |shape: &[usize], steps: Option<usize>, limits: [f64; 2]| {
        let plan = || steps.into_iter().try_fold(Fft::new(shape)?, Fft::steps);
        let found = [false, true].map(|in_place| working_memory(|| plan().unwrap(), in_place));
        assert!(found[0] <= limits[0] && found[1] <= limits[1], "{found:?} for {shape:?}");
    };
    for side in [240, 504, 1008, 1024, 1872] {
        check(&[side, side], None, [0.0, 1.0]);
    }
    check(&[1008, 1001], Some(2), [1.01; 2]);
    let eight = runtime(8, Bus::Direct);
    assert!(working_memory(|| Fft::new(65536).unwrap().on(&eight), false) <= 2.0);
    let sparse = Fft::<f32>::new([4096, 16]).unwrap().strides(&[16384, 1], &[16384, 1]).unwrap();
    assert!(sparse.memory().in_place + sparse.memory().buffers <= 2 * 8 * sparse.len());
    for smooth in [5040, 30000, 48000, 65536, 720_720, 1 << 20] {
        check(&[smooth], None, [2.0; 2]);
    }
    for prime in
        [1009, 8191, 12289, 20011, 32771, 57601, 58369, 65521, 65537, 100_003, 450_001, 1_048_583]
    {
        check(&[prime], None, [10.0; 2]);
    }
}
