//! Our kernels through the recording back end, the scheduler and the simulator.

mod common;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cellrt::model::{Kernel, Model, Recorder, Tuning, tutorial};
use cellrt::{
    Bins, Complex, Fft, Filter, LOCAL_STORE_BYTES, MatMut, MatRef, Matmul, RealFft, Runtime,
};
use common::shapes::draw;
use common::*;
use fastrand::Rng;

fn kernels(spes: usize, calls: impl FnOnce(&Runtime)) -> Vec<Kernel> {
    let recorder = Recorder::new(spes).unwrap();
    calls(recorder.runtime());
    let kernels: Vec<_> = recorder.take().kernels().collect();
    assert!(!kernels.is_empty());
    kernels
}

fn transform<T: Sample>(
    fft: Fft<T>,
    count: usize,
    spes: usize,
    named: impl Fn(Fft<T>) -> cellrt::Result<Fft<T>>,
) -> Vec<Kernel> {
    let mut data = noise::<T>(count * fft.len(), 1);
    kernels(spes, |runtime| named(fft.on(runtime)).unwrap().forward_in_place(&mut data).unwrap())
}

fn product<T: Sample>([m, n, k]: [usize; 3]) -> Vec<Kernel> {
    let [a, b, mut c] = [m * k, k * n, m * n]
        .map(|len| noise::<T>(len, 2).iter().map(|z| z.re).collect::<Vec<_>>());
    let (a, b) = (MatRef::row_major(&a, m, k).unwrap(), MatRef::row_major(&b, k, n).unwrap());
    let c = MatMut::row_major(&mut c, m, n).unwrap();
    kernels(1, |runtime| Matmul::new().on(runtime).run(T::of(1.0), a, b, T::of(1.0), c).unwrap())
}

#[test]
fn the_papers_kernels_keep_their_values_under_every_tuning_and_fit() {
    let all = [
        tutorial().into(),
        transform::<f32>(Fft::new(16384).unwrap(), 1, 8, |fft| fft.partitions(16)),
        transform::<f64>(Fft::new(1024).unwrap(), 1, 2, |fft| fft.partitions(4)),
        transform::<f32>(Fft::new([240, 1144]).unwrap(), 1, 1, |fft| fft.steps_with_width(2, 4)),
        transform::<f32>(Fft::new([72, 28]).unwrap(), 1, 1, |fft| fft.steps_with_width(3, 4)),
        product::<f32>([64; 3]),
        product::<f32>([50, 1, 64]),
    ];
    for (kernel, bits) in
        all.concat().iter().flat_map(|kernel| (0..8).map(move |bits| (kernel, bits)))
    {
        let program = kernel.compile(Tuning {
            bundling: bits & 1 != 0,
            hints: bits & 2 != 0,
            fetch: bits & 4 != 0,
        });
        assert!(
            program.is_exact && program.fits() && program.code_bytes < LOCAL_STORE_BYTES / 4,
            "{kernel:?} {bits}: {program:?}"
        );
    }
}

#[test]
fn seeded_small_transforms_keep_their_values() {
    let mut random = Rng::with_seed(1);
    for round in 0..40 {
        let (shape, axes) = draw(&mut random, 3000);
        // Other lengths and narrower arrays have some scalar arithmetic.
        let shape: Vec<_> =
            shape.iter().map(|&len| 4 * cellrt::next_fast_len(len.div_ceil(4))).collect();
        let all = match round % 4 {
            0 => transform::<f64>(Fft::along(&shape, &axes).unwrap(), 1, 1, Ok),
            _ => transform::<f32>(Fft::along(&shape, &axes).unwrap(), 1, 1, Ok),
        };
        all.iter().for_each(|kernel| {
            assert!(kernel.compile(Tuning::ALL).is_exact, "{shape:?} {axes:?} {kernel:?}")
        });
    }
}

#[test]
fn a_butterfly_with_more_values_than_registers_is_spilled() {
    let program =
        transform::<f32>(Fft::along([97, 8], &[0]).unwrap(), 1, 1, Ok)[0].compile(Tuning::ALL);
    assert!(program.is_exact && program.to_string().contains("stqa"), "{program:?}");
}

#[test]
fn the_block_kernel_is_within_three_percent_of_the_peak() {
    let cycles = |kernels: Vec<Kernel>| kernels[0].compile(Tuning::ALL).cycles as f64;
    assert!((0.97..1.0).contains(&(65536.0 / cycles(product::<f32>([64; 3])))));
    // Two multiply-adds in seven cycles.
    assert!((0.8..1.0).contains(&(14.0 * 65536.0 / cycles(product::<f64>([64; 3])))));
}

#[test]
fn the_tutorial_s_lessons_hold() {
    let [saxpy, scalar, select, branch] = tutorial().map(|kernel| kernel.compile(Tuning::ALL));
    // Two loads and a store for four elements, all in the odd pipe.
    assert!((3 * 256..4 * 256).contains(&saxpy.cycles), "{saxpy:?}");
    assert!(["rotqby", "cwd", "shufb"].iter().all(|op| scalar.to_string().contains(op)));
    assert_eq!(branch.to_string().matches("brnz").count(), 2);
    assert!(scalar.cycles > 10 * saxpy.cycles && select.cycles < branch.cycles);
}

#[test]
fn work_that_no_back_end_sees_is_owned_up_to() {
    let (recorder, mut data) = (Recorder::new(2).unwrap(), noise::<f32>(256, 3));
    static SEEN: AtomicUsize = AtomicUsize::new(0);
    let double = |bins: Bins<f32>| {
        SEEN.fetch_add(bins.re.len(), Relaxed);
        bins.map(|_, z| 2.0 * z);
    };
    let before = data.clone();
    Filter::from_fn(256, double).unwrap().on(recorder.runtime()).apply_in_place(&mut data).unwrap();
    assert!(data.iter().zip(&before).all(|(new, old)| (new - 2.0 * old).norm() < 1e-5));
    assert_eq!(SEEN.load(Relaxed), 256);
    let mut fft = RealFft::<f32>::new(512).unwrap().on(recorder.runtime());
    fft.forward(bytemuck::cast_slice(&before), &mut [Complex::ZERO; 257]).unwrap();
    let notes = Model::ps3().timeline(&recorder.take()).unwrap().1.remarks.concat();
    assert!(notes.contains("stage filter") && notes.contains("stage transform"), "{notes}");
}
