//! Races cellrt against its peers, and prints the tables of docs/performance.md.
//!
//! `cargo bench --bench fft -- SECTION…` runs only the sections named. An argument such as `4096`,
//! `480x640` or `64of512` (64 transforms of 512 points) races that one case, and
//! `real600` one line of an even number of real samples.

mod chains;
mod cliffs;
#[path = "../common/mod.rs"]
mod common;
mod papers;
mod peers;
mod race;
#[allow(dead_code, reason = "the benchmark uses a part")]
#[path = "../../tests/common/reference.rs"]
mod reference;

use std::time::Instant;

use cellrt::{Fft, RealFft, Runtime, Simd};
use common::{figure, header};
use peers::{Input, PEERS, Transform};
use race::Track;

/// Transforms in the batch, and the shape of each.
type Case<'a> = (usize, &'a [usize]);

const LATENCY: [Case; 5] = [(1, &[1024]), (1, &[2048]), (1, &[4096]), (1, &[8192]), (1, &[16384])];
const BATCH: [Case; 4] = [(1024, &[1024]), (8192, &[128]), (512, &[2048]), (16, &[65536])];
const OTHERS: [Case; 7] =
    [(1, &[16]), (1, &[64]), (1, &[128]), (1, &[256]), (1, &[512]), (1, &[32768]), (1, &[65536])];

const LENGTHS: [Case; 7] = [
    (1, &[1000]),
    (1, &[1009]),
    (1, &[1536]),
    (1, &[5040]),
    (1, &[48000]),
    (1, &[65536]),
    (1, &[1 << 20]),
];
const IMAGE: [Case; 7] = [
    (1, &[240, 240]),
    (1, &[504, 504]),
    (1, &[720, 1001]),
    (1, &[1008, 1008]),
    (1, &[1024, 1024]),
    (1, &[1872, 1872]),
    (1, &[2520, 2520]),
];

const REAL: [Case; 5] =
    [(1, &[1024]), (1, &[4096]), (1, &[16384]), (1, &[48000]), (1, &[1_620_000])];

const SECTIONS: [(&str, fn()); 14] = [
    ("latency", || against_peers(&LATENCY, false)),
    ("batch", || against_peers(&BATCH, false)),
    ("lengths", || against_peers(&LENGTHS, false)),
    ("image", || against_peers(&IMAGE, false)),
    ("real", || race_all(&REAL, Input::Real, false)),
    ("filter", chains::filter),
    ("stream", chains::stream),
    ("fresh", || against_peers(&LATENCY, true)),
    ("others", || against_peers(&OTHERS, false)),
    ("calls", single_calls),
    ("runtime", on_a_runtime),
    ("thesis", papers::thesis),
    ("steps", papers::steps),
    ("cliffs", cliffs::cliffs),
];

fn ours(mut fft: Fft<f32>) -> Transform {
    Box::new(move |input, output| fft.forward(input, output).unwrap())
}

fn ours_real(mut fft: RealFft<f32>) -> Transform {
    Box::new(move |input, output| fft.forward(bytemuck::cast_slice(input), output).unwrap())
}

fn name((rows, shape): Case) -> String {
    let n = shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×");
    if rows == 1 { n } else { format!("{rows} of {n}") }
}

fn gflops((rows, shape): Case, micros: f64) -> f64 {
    let n = shape.iter().product::<usize>() as f64;
    5.0 * rows as f64 * n * n.log2() / micros / 1e3
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn against_peers(cases: &[Case], fresh: bool) {
    race_all(cases, Input::Complex, fresh);
}

fn race_all(cases: &[Case], input: Input, fresh: bool) {
    header(&[&["Case", "cellrt"][..], &PEERS.map(|peer| peer.0), &["Copy", "Ratio"]].concat());
    let mut product = 1.0;
    for &(rows, shape) in cases {
        let (mut track, own) = match input {
            Input::Complex => (Track::new(shape, rows), ours(Fft::new(shape).unwrap())),
            Input::Real => (Track::real(shape[0]), ours_real(RealFft::new(shape).unwrap())),
        };
        let mut contestants = vec![track.checked(own)];
        let present = PEERS.map(|(_, plan)| {
            plan(shape, rows, input).map(|peer| contestants.push(track.checked(peer))).is_ok()
        });
        contestants.push(Box::new(|input, output| output[..input.len()].copy_from_slice(input)));
        track.fresh = fresh;
        let [own, ref peers @ .., copy] = track.race(&mut contestants)[..] else { unreachable!() };
        let copy = if rows > 1 || shape.len() > 1 { figure(copy) } else { String::new() };
        let ratio = peers.iter().copied().fold(f64::INFINITY, f64::min) / own;
        let mut times = peers.iter().copied().map(figure);
        let cells = present
            .map(|present| if present { times.next().unwrap() } else { "–".into() })
            .join(" | ");
        println!("| {} | {} | {cells} | {} | {ratio:.2} |", name((rows, shape)), figure(own), copy);
        product *= ratio;
    }
    println!("\nGeometric mean: {:.2}", product.powf(1.0 / cases.len() as f64));
}

fn single_calls() {
    header(&["Points", "Median", "99.9th percentile", "Planning, first", "Planning, median"]);
    for case @ (_, shape) in LATENCY {
        // The plans are kept, so that each has to map new memory as a program's first one does.
        let timed = |_| (Instant::now(), Fft::new(shape).unwrap(), Instant::now());
        let plans: Vec<_> = (0..21).map(timed).collect();
        let mut planning: Vec<_> =
            plans.iter().map(|(start, _, end)| (*end - *start).as_secs_f64() * 1e6).collect();
        let first = planning[0];
        planning.sort_by(f64::total_cmp);
        let mut track = Track::new(shape, 1);
        let mut transform = track.checked(ours(plans[0].1.clone()));
        let [median, tail] = track.percentiles(&mut transform);
        println!(
            "| {} | {} |",
            name(case),
            [median, tail, first, planning[10]].map(figure).join(" | ")
        );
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
    let around_the_threshold: [Case; 7] = [
        (1, &[1024]),
        (1, &[16384]),
        (1, &[65536]),
        (64, &[1024]),
        (128, &[1024]),
        (2, &[65536]),
        (3, &[65536]),
    ];
    for (rows, shape) in
        around_the_threshold.into_iter().chain(BATCH).chain([LENGTHS[6]]).chain(IMAGE)
    {
        let (mut track, fft) = (Track::new(shape, rows), Fft::new(shape).unwrap());
        let mut contestants = [fft.clone(), fft.on(&runtime)].map(|fft| track.checked(ours(fft)));
        let cells = [false, true].map(|fresh| {
            track.fresh = fresh;
            let times: Vec<_> = track.rounds(&mut contestants).into_iter().map(median).collect();
            format!("{} | {} | {:.2}", figure(times[0]), figure(times[1]), times[0] / times[1])
        });
        println!("| {} | {} |", name((rows, shape)), cells.join(" | "));
    }
}

fn main() {
    common::find_peers();
    println!("f32, forward, out of place, {}. Times in µs.", Simd::detect().unwrap());
    for (name, plan) in PEERS {
        if let Err(error) = plan(&[16], 1, Input::Complex) {
            println!("{name} is missing ({error}): run benches/install-peers.sh");
        }
    }
    let wanted = common::run_sections(&SECTIONS);
    let parse = |text: &String| {
        let (rows, n) = text.split_once("of").unwrap_or(("1", text));
        rows.parse().ok().zip(n.split('x').map(|len| len.parse().ok()).collect::<Option<Vec<_>>>())
    };
    for n in wanted.iter().filter_map(|text| text.strip_prefix("real")?.parse().ok()) {
        race_all(&[(1, &[n])], Input::Real, false);
    }
    let cases: Vec<_> = wanted.iter().filter_map(parse).collect();
    if !cases.is_empty() {
        println!();
        against_peers(
            &cases.iter().map(|(rows, shape)| (*rows, &shape[..])).collect::<Vec<_>>(),
            false,
        );
    }
}
