//! The filter against IPP's three calls, and the streaming convolver's time at each place in its cycle.

use std::time::Instant;

use bytemuck::{cast_slice, cast_slice_mut};
use cellrt::{Bins, Convolver, Filter, Runtime};

use crate::case::Case;
use crate::peers::ipp;
use crate::race::{Track, Transform, random};
use crate::{figure, header, median};

fn ours(mut filter: Filter<f32>) -> Transform {
    Box::new(move |input, output| filter.apply(cast_slice(input), cast_slice_mut(output)).unwrap())
}

/// The first four cases are the group.
pub fn filter() {
    header(&["Case", "cellrt", "IPP", "Ratio", "With a closure", "On all cores"]);
    let (runtime, mut product) = (Runtime::new().unwrap(), 1.0);
    let cases = "1024 4096 16384 1024of1024 128 2048 8192 1000 65536 8192of1024";
    for (index, case) in Case::all(cases).iter().enumerate() {
        let n = case.shape[0];
        let gains = random(n + 1).split_off(1);
        let (mut track, own) =
            (Track::filter(case, &gains), Filter::from_spectrum(&gains).unwrap());
        let ipp = ipp::filter(case, &gains).ok();
        let closure = Filter::from_fn(n, move |bins: Bins<f32>| bins.map(|k, z| z * gains[k]));
        let all =
            [own.clone(), closure.unwrap(), own.on(&runtime)].map(ours).into_iter().chain(ipp);
        let mut contestants: Vec<_> = all.map(|it| track.checked(it)).collect();
        let times = track.race(&mut contestants);
        let ipp = times.get(3).copied().unwrap_or(f64::NAN);
        let ([own, closure, shared], ratio) = ([0, 1, 2].map(|i| figure(times[i])), ipp / times[0]);
        println!("| {case} | {own} | {} | {ratio:.2} | {closure} | {shared} |", figure(ipp));
        product *= if index < 4 { ratio } else { 1.0 };
    }
    println!("\nGeometric mean of the first four: {:.2}", product.powf(0.25));
}

/// Blocks of 32 real samples, back to back or at the pace of 48 kHz, which lets the caches cool.
pub fn stream() {
    const BLOCK: usize = 32;
    header(&[
        "Taps",
        "Pace",
        "Positions",
        "Mean",
        "Worst median",
        "99.9th percentile",
        "Worst block",
    ]);
    for (taps, rate) in [
        (1000, f64::INFINITY),
        (48_000, f64::INFINITY),
        (1_000_000, f64::INFINITY),
        (1_000_000, 48e3),
    ] {
        let noise = random(taps / 2);
        let mut convolver = Convolver::<f32>::new(cast_slice(&noise)).unwrap();
        let (input, mut output) = (cast_slice(&noise[..BLOCK / 2]), [0.0; BLOCK]);
        let (positions, start) = (convolver.period() / BLOCK, Instant::now());
        let time = |block: usize| {
            while start.elapsed().as_secs_f64() < (block * BLOCK) as f64 / rate {}
            let began = Instant::now();
            convolver.process(input, &mut output).unwrap();
            began.elapsed().as_secs_f64() * 1e6
        };
        let mut times: Vec<_> = (0..31 * 512).map(time).collect();
        let at = |position: usize| {
            median(times[position..].iter().step_by(positions).copied().collect())
        };
        let worst_median = (0..positions).map(at).fold(0.0, f64::max);
        times.sort_by(f64::total_cmp);
        let (mean, len) = (times.iter().sum::<f64>() / times.len() as f64, times.len());
        let figures =
            [mean, worst_median, times[len * 999 / 1000], times[len - 1]].map(figure).join(" | ");
        println!(
            "| {taps} | {} | {positions} | {figures} |",
            if rate.is_finite() { "48 kHz" } else { "none" }
        );
    }
}
