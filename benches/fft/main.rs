//! Races cellrt against its peers, and prints the tables of docs/performance.md.
//!
//! `cargo bench --bench fft -- SECTION…` runs only the sections named. Any other argument is a
//! [`Case`] to race, such as `4096`, `480x640:f64` or `64of512:real`.

mod case;
mod chains;
mod cliffs;
#[path = "../common/mod.rs"]
mod common;
mod heat;
mod papers;
mod peers;
mod race;
mod sweep;

use std::time::Instant;

use case::Case;
use cellrt::{Fft, Runtime, Simd};
use common::{figure, header};
use heat::{Rules, forward, table};
use race::Track;

const LATENCY: &str = "1024 2048 4096 8192 16384";
const BATCH: &str = "1024of1024 8192of128 512of2048 16of65536";
const LENGTHS: &str = "1000 1009 1536 5040 48000 65536 1048576";
const IMAGE: &str = "240x240 504x504 720x1001 1008x1008 1024x1024 1872x1872 2520x2520";
const REAL: &str = "1024:real 4096:real 16384:real 48000:real 1620000:real";

const SECTIONS: [(&str, fn()); 16] = [
    ("latency", || one_core(LATENCY)),
    ("batch", || one_core(BATCH)),
    ("lengths", || one_core(LENGTHS)),
    ("image", || one_core(IMAGE)),
    ("real", || one_core(REAL)),
    ("filter", chains::filter),
    ("stream", chains::stream),
    ("fresh", || table(&Case::all(LATENCY), Rules { fresh: true, runtime: None })),
    ("calls", single_calls),
    ("cores", all_cores),
    ("runtime", on_a_runtime),
    ("buses", papers::buses),
    ("thesis", papers::thesis),
    ("steps", papers::steps),
    ("cliffs", cliffs::cliffs),
    ("sweep", sweep::sweep),
];

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn one_core(cases: &str) {
    table(&Case::all(cases), Rules::default());
}

fn all_cores() {
    let runtime = Runtime::new().unwrap();
    for group in [LATENCY, BATCH, LENGTHS, IMAGE, REAL] {
        table(&Case::all(group), Rules { fresh: false, runtime: Some(&runtime) });
    }
}

fn single_calls() {
    header(&["Points", "Median", "99.9th percentile", "Planning, first", "Planning, median"]);
    for case in Case::all(LATENCY) {
        // The plans are kept, so that each has to map new memory as a program's first one does.
        let timed = |_| (Instant::now(), Fft::<f32>::new(&case.shape).unwrap(), Instant::now());
        let plans: Vec<_> = (0..21).map(timed).collect();
        let planning: Vec<_> =
            plans.iter().map(|(start, _, end)| (*end - *start).as_secs_f64() * 1e6).collect();
        let mut track = Track::new(&case);
        let mut transform = track.checked(forward(plans[0].1.clone()));
        let [middle, tail] = track.percentiles(&mut transform);
        let figures = [middle, tail, planning[0], median(planning)].map(figure);
        println!("| {case} | {} |", figures.join(" | "));
    }
}

fn on_a_runtime() {
    let runtime = Runtime::new().unwrap();
    println!("{} SPEs; the median round, since the best would hide a loss.\n", runtime.spes());
    header(&[
        "Case",
        "Alone",
        "On the runtime",
        "Gain",
        "Alone, fresh",
        "On the runtime, fresh",
        "Gain",
    ]);
    let lines = "16384 65536 100000 131072 262144 1048576 4194304 64of1024 128of1024 2of65536";
    for case in [lines, BATCH, IMAGE].into_iter().flat_map(Case::all) {
        let (mut track, fft) = (Track::<f32>::new(&case), Fft::new(&case.shape).unwrap());
        let mut contestants =
            [fft.clone(), fft.on(&runtime)].map(|fft| track.checked(forward(fft)));
        let cells = [false, true].map(|fresh| {
            track.fresh = fresh;
            let times: Vec<_> = track.rounds(&mut contestants).into_iter().map(median).collect();
            format!("{} | {} | {:.2}", figure(times[0]), figure(times[1]), times[0] / times[1])
        });
        println!("| {case} | {} |", cells.join(" | "));
    }
}

fn main() {
    common::find_peers();
    println!(
        "Forward, out of place and in f32 unless marked, on {}. Times in µs.",
        Simd::detect().unwrap()
    );
    for (name, plan) in peers::NAMES.iter().zip(peers::plans::<f32>(&Case::all("16")[0], 1)) {
        if let Err(error) = plan {
            println!("{name} is missing ({error}): run benches/install-peers.sh");
        }
    }
    let wanted = common::run_sections(&SECTIONS);
    let cases: Vec<_> = wanted.iter().filter_map(|text| Case::parse(text)).collect();
    if !cases.is_empty() {
        println!();
        table(&cases, Rules::default());
    }
}
