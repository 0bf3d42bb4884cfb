//! What the races share: taking turns, finding the peers, and printing tables.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use libloading::os::unix::{Library, RTLD_NOW};

/// The machine drifts, so contestants take turns in many short rounds and each keeps its best.
const ROUNDS: usize = 150;
const ROUND: Duration = Duration::from_millis(2);
/// Large cases stop after this long, with 15 rounds or more.
const RACE: Duration = Duration::from_secs(4);

/// The microseconds per call in every round of each of `count` contestants. `prepare(i)` comes before
/// each round, and `call(i)` is timed.
pub fn rounds(count: usize, prepare: impl Fn(usize), mut call: impl FnMut(usize)) -> Vec<Vec<f64>> {
    let mut time = |i: usize, calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| call(i));
        start.elapsed().as_secs_f64() * 1e6 / f64::from(calls)
    };
    let mut calls = vec![1; count];
    let (mut rounds, start) = (vec![Vec::new(); count], Instant::now());
    for _ in (0..ROUNDS).take_while(|&round| round < 15 || start.elapsed() < RACE) {
        for i in 0..count {
            prepare(i);
            // A call that outlasts many rounds warms itself up.
            if rounds[i].last().is_none_or(|&micros| micros < 50e3) {
                time(i, 1);
            }
            let micros = time(i, calls[i]);
            calls[i] = (ROUND.as_secs_f64() * 1e6 / micros).ceil() as u32;
            rounds[i].push(micros);
        }
    }
    // The first round only finds how many calls fill one.
    rounds.into_iter().map(|times| times[1..].to_vec()).collect()
}

pub fn best(times: &[f64]) -> f64 {
    times.iter().copied().fold(f64::INFINITY, f64::min)
}

/// The folder of the shared libraries that `benches/install-peers.sh` installs.
pub fn folder() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "target", "peers", "lib"].iter().collect()
}

/// Loads one of them for good. MKL exports the symbols of FFTW and BLAS to all, so the others must
/// bind to their own first.
pub fn open(name: &str) -> Result<&'static Library, libloading::Error> {
    let flags = RTLD_NOW | if name.contains("mkl") { 0 } else { libc::RTLD_DEEPBIND };
    // SAFETY: each of them may be loaded at any time.
    Ok(Box::leak(Box::new(unsafe { Library::open(Some(folder().join(name)), flags) }?)))
}

/// Intel's libraries find their own parts only through a variable that the loader reads at start-up.
/// If that lacks their folder, this runs the program again and exits.
pub fn find_peers() {
    let path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    if std::env::split_paths(&path).all(|known| known != folder()) {
        let path = std::env::join_paths(std::env::split_paths(&path).chain([folder()])).unwrap();
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(std::env::args_os().skip(1)).env("LD_LIBRARY_PATH", path);
        std::process::exit(again.status().unwrap().code().unwrap_or(1));
    }
}

/// Runs the sections that the command line names, or all without arguments. Returns the arguments.
pub fn run_sections(sections: &[(&str, fn())]) -> Vec<String> {
    let wanted: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, section) in sections {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            section();
        }
    }
    wanted
}

/// A number from the environment.
#[allow(dead_code, reason = "only sweeps have settings")]
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |it| it.parse().expect(name))
}

/// Three significant digits, or all before the point.
pub fn figure(x: f64) -> String {
    format!("{x:.*}", (2.0 - x.log10().floor()).max(0.0) as usize)
}

pub fn header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), " ---: |".repeat(columns.len()));
}
