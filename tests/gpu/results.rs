//! Agreement with the CPU.

use cellrt::gpu::{Fft, Filter, Gpu, wgpu::Limits};
use cellrt::{Bins, Norm};

use crate::common::{dirty, noise, same_bits};
use crate::{GPU, Point, SCHEDULES, agree, cramped};

/// A batch that ends inside a tile.
fn batch(points: usize) -> Vec<Point> {
    noise(points * ((5000 / points) | 1).max(if points <= 1 << 16 { 3 } else { 1 }), points as u64)
}

/// Checks both directions of both schedules, in and out of place. Returns the largest error.
fn transform(gpu: &Gpu, shape: &[usize]) -> f64 {
    let mut cpu = cellrt::Fft::new(shape).unwrap();
    let (input, mut worst) = (batch(cpu.len()), 0f64);
    let [mut forward, mut inverse] = [input.clone(), input.clone()];
    cpu.forward_in_place(&mut forward).and(cpu.inverse_in_place(&mut inverse)).unwrap();
    let mut fft = Fft::new(gpu, shape).unwrap();
    for schedule in SCHEDULES {
        fft = fft.schedule(schedule).unwrap();
        let (mut output, mut in_place) = (dirty(input.len()), input.clone());
        fft.forward(&input, &mut output).and(fft.inverse_in_place(&mut in_place)).unwrap();
        worst = worst.max(agree(&output, &forward, &fft)).max(agree(&in_place, &inverse, &fft));
        let resident = cellrt::gpu::Buffer::from_slice(gpu, &input).unwrap();
        fft.inverse(&resident, &mut output).unwrap();
        assert!(same_bits(&output, &in_place), "{fft:?}");
    }
    worst
}

/// Checks both schedules of a filter against the CPU's. Returns the larger error.
fn filter(gpu: &Gpu, mut filter: Filter, mut cpu: cellrt::Filter<f32>) -> f64 {
    let (input, mut worst) = (batch(cpu.len()), 0f64);
    let mut expected = input.clone();
    cpu.apply_in_place(&mut expected).unwrap();
    for schedule in SCHEDULES {
        filter = filter.schedule(schedule).unwrap();
        let (mut output, mut in_place) = (dirty(input.len()), input.clone());
        let resident = cellrt::gpu::Buffer::from_slice(gpu, &input).unwrap();
        filter.apply(&resident, &mut output).and(filter.apply_in_place(&mut in_place)).unwrap();
        assert!(same_bits(&output, &in_place), "{filter:?}");
        worst = worst.max(agree(&output, &expected, &filter));
    }
    worst
}

fn random_gains(gpu: &Gpu, shape: &[usize]) -> f64 {
    let gains = noise(shape.iter().product(), 1);
    let cpu = cellrt::Filter::new(shape, &gains).unwrap();
    filter(gpu, Filter::new(gpu, shape, &gains).unwrap(), cpu)
}

#[test]
fn transforms_of_every_length() {
    let worst = (0..=16).map(|bits| transform(&GPU, &[1 << bits])).fold(0.0, f64::max);
    println!("transforms on {}: {worst:.1e}", *GPU);
}

#[test]
fn filters_of_every_length() {
    let worst = (0..=16).map(|bits| random_gains(&GPU, &[1 << bits])).fold(0.0, f64::max);
    println!("filters on {}: {worst:.1e}", *GPU);
}

#[test]
fn images_and_volumes() {
    let shapes: [&[usize]; 10] = [
        &[2, 2],
        &[1, 32],
        &[16, 8],
        &[64, 64],
        &[32, 512],
        &[512, 1024],
        &[65536, 2],
        &[2, 16384],
        &[8, 1, 4, 2],
        &[32, 16, 64],
    ];
    for shape in shapes {
        transform(&GPU, shape);
        random_gains(&GPU, shape);
    }
}

#[test]
#[ignore = "compiles a thousand shaders"]
fn every_image_of_up_to_sixteen_million_points() {
    for (rows, columns) in
        (1..=16).flat_map(|rows| (1..=16.min(24 - rows)).map(move |it| (rows, it)))
    {
        let shape = [1 << rows, 1 << columns];
        println!("{shape:?}: {:.1e}, {:.1e}", transform(&GPU, &shape), random_gains(&GPU, &shape));
    }
}

#[test]
fn smaller_workgroups_take_more_trips() {
    let standard = Gpu::with_limits(&Gpu::adapters()[0], Limits::default()).unwrap();
    for (gpu, shape) in
        [(&standard, &[4096][..]), (&cramped(1 << 20), &[2048]), (&cramped(1 << 20), &[16, 32768])]
    {
        transform(gpu, shape);
        random_gains(gpu, shape);
        let recipe = format!("{:?}", Fft::new(gpu, shape).unwrap());
        assert_eq!(recipe.matches(';').count(), shape.len(), "{recipe}");
    }
}

#[test]
fn up_to_4096_points_take_one_trip_and_so_does_their_filter() {
    let limits = Limits { max_compute_workgroup_storage_size: 32 << 10, ..Limits::default() };
    let gpu = Gpu::with_limits(&Gpu::adapters()[0], limits).unwrap();
    let (fft, gains) = (Fft::new(&gpu, 4096).unwrap(), [Point::ONE; 1024]);
    assert_eq!(format!("{fft:?}"), format!("Fft([4096]: 16·16·16, {gpu})"));
    let filter = Filter::from_spectrum(&gpu, &gains).unwrap();
    assert_eq!(format!("{filter:?}"), format!("Filter([1024]: 16·8·8, response, 8·8·16, {gpu})"));
}

#[test]
fn norms_are_the_cpus() {
    let input = batch(8192);
    for schedule in SCHEDULES {
        let plan = Fft::new(&GPU, [2, 4096]).unwrap().schedule(schedule).unwrap();
        for norm in [Norm::Backward, Norm::Ortho, Norm::Forward, Norm::None] {
            let (mut fft, mut cpu) =
                (plan.clone().norm(norm), cellrt::Fft::new([2, 4096]).unwrap().norm(norm));
            let (mut got, mut expected) = (input.clone(), input.clone());
            fft.forward_in_place(&mut got).and(cpu.forward_in_place(&mut expected)).unwrap();
            agree(&got, &expected, norm);
            fft.inverse(&input, &mut got).and(cpu.inverse(&input, &mut expected)).unwrap();
            agree(&got, &expected, norm);
        }
    }
}

#[test]
fn taps_are_the_cpus() {
    let taps = noise(15, 2);
    let cpu = cellrt::Filter::from_taps(256, &taps).unwrap();
    filter(&GPU, Filter::from_taps(&GPU, 256, &taps).unwrap(), cpu);
    let cpu = cellrt::Filter::from_kernel([8, 32], [3, 5], &taps).unwrap();
    filter(&GPU, Filter::from_kernel(&GPU, [8, 32], [3, 5], &taps).unwrap(), cpu);
}

#[test]
fn wgsl_gets_each_unscaled_bin_with_its_frequency() {
    let source = "fn change(frequency: u32, bin: vec2f) -> vec2f {
        return times(bin, vec2f(f32(frequency % 7), f32(frequency % 11))) + vec2f(0, 100);
    } // and no newline";
    let change = |bins: Bins<f32>| {
        bins.map(|k, bin| bin * Point::new((k % 7) as f32, (k % 11) as f32) + 100.0 * Point::I);
    };
    for shape in [&[1][..], &[512], &[32, 1024]] {
        let cpu = cellrt::Filter::from_fn(shape, change).unwrap();
        filter(&GPU, Filter::from_wgsl(&GPU, shape, source).unwrap(), cpu);
    }
}

#[test]
fn a_nan_stays_in_its_own_array() {
    let (mut input, mut cpu) = (batch(8), cellrt::Fft::new(8).unwrap());
    input[3].re = f32::NAN;
    let (mut got, mut expected) = (input.clone(), input.clone());
    cpu.forward_in_place(&mut expected).unwrap();
    for schedule in SCHEDULES {
        Fft::new(&GPU, 8).unwrap().schedule(schedule).unwrap().forward(&input, &mut got).unwrap();
        agree(&got[8..], &expected[8..], schedule);
    }
}
