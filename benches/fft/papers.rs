//! The DMA bus and the schedules of the papers, beside the defaults.

use bytemuck::cast_slice;
use cellrt::{Bus, Fft, Runtime, Throttle, VectorImage};

use crate::case::Case;
use crate::heat::forward;
use crate::race::{Track, Transform};
use crate::{LATENCY, figure, header};

/// The default schedule on one SPE, so that the DMA bus has a core for its engine.
pub fn buses() {
    let dma = Runtime::builder().spes(1).bus(Bus::Dma).build().unwrap();
    header(&["Case", "Direct bus", "DMA bus", "DMA over direct"]);
    for case in Case::all(
        "1024of1024 8192of128 512of2048 16of65536 48000 1048576 504x504 1024x1024 2520x2520",
    ) {
        let (mut track, fft) = (Track::<f32>::new(&case), Fft::new(&case.shape).unwrap());
        let mut contestants = [fft.clone(), fft.on(&dma)].map(|fft| track.checked(forward(fft)));
        let [direct, dma] = track.race(&mut contestants)[..] else { unreachable!() };
        println!("| {case} | {} | {} | {:.2} |", figure(direct), figure(dma), dma / direct);
    }
}

pub fn thesis() {
    let spes = Runtime::new().unwrap().spes().clamp(2, 8);
    println!("{spes} SPEs; µs, and GFLOPS in brackets, with the best number of partitions.\n");
    header(&[
        "Points",
        "Default schedule",
        "Direct bus",
        "DMA bus at the Cell's rates",
        "The thesis, on a QS20",
    ]);
    let builder = Runtime::builder().spes(spes);
    let runtimes = [builder.clone(), builder.bus(Bus::Dma).throttle(Throttle::CELL)]
        .map(|b| b.build().unwrap());
    for (case, published) in Case::all(LATENCY).iter().zip([12.2, 18.9, 25.9, 28.9, 33.6]) {
        let (mut track, fft) = (Track::<f32>::new(case), Fft::new(&case.shape).unwrap());
        let plans = runtimes
            .iter()
            .flat_map(|on| [4, 8, 16].map(|p| fft.clone().on(on).partitions(p).unwrap()));
        let mut contestants: Vec<_> =
            plans.chain([fft.clone()]).map(|fft| track.checked(forward(fft))).collect();
        let times = track.race(&mut contestants);
        let cells = [&times[6..], &times[..3], &times[3..6]].map(|times| {
            let best = times.iter().copied().fold(f64::INFINITY, f64::min);
            format!("{} ({:.1})", figure(best), case.gflops(best))
        });
        println!("| {case} | {} | ({published}) |", cells.join(" | "));
    }
}

/// A variant without conversion. It converts at its first call, which is the one that is checked.
fn vectorized(mut fft: Fft<f32>, width: usize) -> Transform {
    let (shape, mut images) = ([fft.shape()[0], fft.shape()[1]], None);
    Box::new(move |input, output| {
        let is_first = images.is_none();
        let [from, to] = images.get_or_insert_with(|| {
            [0; 2].map(|_| VectorImage::from_scalar(cast_slice(input), shape, width).unwrap())
        });
        fft.forward_vector(from, to).unwrap();
        if is_first {
            output.copy_from_slice(cast_slice(&to.to_scalar()));
        }
    })
}

/// The PFA paper's figure 3.
pub fn steps() {
    println!("2 or 3 steps, with (W) or without (WO) conversion to and from the vector format.\n");
    header(&["Image", "Bus", "Width", "2SW", "2SWO", "3SW", "3SWO", "Default schedule"]);
    let spes = Runtime::builder().spes(Runtime::new().unwrap().spes());
    let [direct, dma] = [Bus::Direct, Bus::Dma].map(|bus| spes.clone().bus(bus).build().unwrap());
    for case in Case::all("240x240 504x504 1008x1008 1872x1872 2520x2520") {
        let mut track = Track::new(&case);
        for (runtime, width) in [(&direct, 4), (&direct, 8), (&dma, 4)] {
            let default = Fft::new(&case.shape).unwrap().on(runtime);
            let plans = [2, 3].map(|steps| default.clone().steps_with_width(steps, width).ok());
            let variants = plans
                .iter()
                .flatten()
                .flat_map(|fft| [forward(fft.clone()), vectorized(fft.clone(), width)]);
            let mut contestants: Vec<_> =
                variants.chain([forward(default)]).map(|it| track.checked(it)).collect();
            let mut times = track.race(&mut contestants).into_iter().map(figure);
            let present = plans.iter().flat_map(|plan| [plan.is_some(); 2]).chain([true]);
            let cells: Vec<_> =
                present.map(|is| if is { times.next().unwrap() } else { "–".into() }).collect();
            println!("| {case} | {:?} | {width} | {} |", runtime.bus(), cells.join(" | "));
        }
    }
}
