//! Barriers and empty jobs on two cores against OpenMP's, and what each barrier costs the FFT.

mod openmp;

use std::error::Error;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

use cellrt::{Bus, Complex, Fft, Runtime, Throttle, Variant};
use crossbeam_utils::CachePadded;

const TURNS: usize = 41;
/// Longer than any contestant's idle threads spin.
const PAUSE: Duration = Duration::from_millis(15);

/// Repeats something the given number of times.
type Contestant<'a> = Box<dyn FnMut(u32) + 'a>;

/// The nanoseconds per repeat of each contestant in each turn. The host may move the cores between
/// turns, so contestants are compared within one.
fn race(contestants: &mut [Contestant], repeats: u32) -> Vec<Vec<f64>> {
    let time = |contestant: &mut Contestant| {
        std::thread::sleep(PAUSE);
        contestant(repeats / 10);
        let start = Instant::now();
        contestant(repeats);
        start.elapsed().as_secs_f64() * 1e9 / f64::from(repeats)
    };
    (0..TURNS).map(|_| contestants.iter_mut().map(time).collect()).collect()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Passes a flag one way `trips` times, each core writing a line of its own.
fn flags(runtime: &Runtime, trips: u32) {
    let flags = [0, 1].map(|_| CachePadded::new(AtomicU32::new(0)));
    let play = |id: usize| {
        for trip in (id as u32..trips).step_by(2) {
            while flags[1 - id].load(Acquire) != trip {}
            flags[id].store(trip + 1, Release);
        }
        Ok(())
    };
    runtime.run(0..2, |_, id| play(id)).unwrap();
}

fn barriers(runtime: &Runtime, rounds: u32) {
    let meet = |spe: &cellrt::Spe| spe.arrive().and_then(|()| spe.wait_barrier());
    runtime.run(0..2, |spe, _| (0..rounds).try_for_each(|_| meet(spe))).unwrap();
}

/// Prints a race between the flag, `ours` and the peers, in that order. If the host moved the cores
/// so that the flag's time doubled, near and far turns get columns of their own.
fn print(title: &str, ours: &[&str], peers: &[&str], turns: &[Vec<f64>]) {
    let nearest = turns.iter().map(|turn| turn[0]).fold(f64::INFINITY, f64::min);
    let (near, far): (Vec<_>, Vec<_>) = turns.iter().partition(|turn| turn[0] < 2.0 * nearest);
    let groups: Vec<_> = [near, far].into_iter().filter(|turns| !turns.is_empty()).collect();
    let head = |turns: &Vec<_>| format!(" ns, in {} turns | Over OpenMP |", turns.len());
    println!("\n| {title} |{}", groups.iter().map(head).collect::<String>());
    println!("| --- |{}", " ---: | ---: |".repeat(groups.len()));
    let best = |turn: &[f64]| turn[1 + ours.len()..].iter().copied().fold(f64::NAN, f64::min);
    for (i, name) in ["One-way flag"].iter().chain(ours).chain(peers).enumerate() {
        let cells = groups.iter().map(|turns| {
            let ratio = median(turns.iter().map(|turn| turn[i] / best(turn)));
            format!(" {:.0} | {ratio:.2} |", median(turns.iter().map(|turn| turn[i])))
        });
        println!("| {name} |{}", cells.collect::<String>());
    }
}

fn against_openmp(runtimes: &[Runtime]) {
    let (mut names, mut peers) = (Vec::new(), Vec::new());
    for (name, peer) in [("GNU OpenMP", openmp::gnu()), ("Intel OpenMP", openmp::intel())] {
        match peer {
            Ok(peer) => (names.push(name), peers.push(peer)).0,
            Err(error) => println!("{name} is missing: {error}"),
        }
    }
    // Both runtimes count the cores before anything is pinned. OMP_PROC_BIND could hang the two.
    peers.iter().for_each(|parallel| parallel(None));
    let (cores, main) = (core_affinity::get_core_ids().unwrap(), std::thread::current().id());
    let core = || cores[usize::from(std::thread::current().id() != main)];
    for parallel in &peers {
        parallel(Some(&|_| assert!(core_affinity::set_for_current(core()))));
    }

    let runtime = &runtimes[0];
    let mut contestants: Vec<Contestant> = vec![Box::new(|trips| flags(runtime, trips))];
    contestants.extend(runtimes.iter().map(|on| Box::new(|n| barriers(on, n)) as Contestant));
    contestants.extend(peers.iter().map(|parallel| {
        Box::new(|n: u32| parallel(Some(&|barrier| (0..n).for_each(|_| barrier())))) as Contestant
    }));
    print("Barrier", &Variant::ALL.map(Variant::name), &names, &race(&mut contestants, 5000));

    let empty =
        |n, run: &dyn Fn() -> cellrt::Result<Vec<()>>| (0..n).for_each(|_| drop(run().unwrap()));
    contestants.truncate(1);
    contestants.push(Box::new(move |n| empty(n, &|| runtime.run(0..2, |_, _| Ok(())))));
    contestants
        .push(Box::new(move |n| empty(n, &|| runtime.job().pinned().run(0..2, |_, _| Ok(())))));
    contestants.extend(
        peers
            .iter()
            .map(|parallel| Box::new(|n: u32| (0..n).for_each(|_| parallel(None))) as Contestant),
    );
    print("Empty job", &["`Runtime::run`", "`Job::pinned`"], &names, &race(&mut contestants, 3000));
}

fn in_the_fft(direct: &[Runtime], dma: &[Runtime]) -> cellrt::Result<()> {
    println!("\nThe thesis's schedule on two SPEs: µs per transform in a batch of 16.\n");
    println!("| Points | Bus | {} |", Variant::ALL.map(Variant::name).join(" | "));
    println!("| ---: | --- |{}", " ---: |".repeat(Variant::ALL.len()));
    for (n, (bus, runtimes)) in
        [1024, 16384].into_iter().flat_map(|n| [(n, ("direct", direct)), (n, ("DMA", dma))])
    {
        let input: Vec<_> = (0..16 * n).map(|_| Complex::new(fastrand::f32(), 1.0)).collect();
        let mut contestants: Vec<Contestant> = Vec::new();
        for runtime in runtimes {
            let (mut fft, input) = (Fft::new(n)?.on(runtime).partitions(4)?, &input);
            let mut output = input.clone();
            contestants.push(Box::new(move |calls| {
                (0..calls).for_each(|_| fft.forward(input, &mut output).unwrap());
            }));
        }
        let turns = race(&mut contestants, 10);
        let time = |i| format!("{:.1}", median(turns.iter().map(|turn| turn[i])) / 16e3);
        let times: Vec<_> = (0..runtimes.len()).map(|i: usize| time(i)).collect();
        println!("| {n} | {bus} | {} |", times.join(" | "));
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::thread::available_parallelism()?.get() < 2 {
        return Err("this benchmark needs two cores".into());
    }
    let each = |builder: cellrt::Builder| -> cellrt::Result<Vec<_>> {
        Variant::ALL.iter().map(|&variant| builder.clone().barrier(variant).build()).collect()
    };
    let two = Runtime::builder().spes(2);
    let (direct, dma) = (each(two.clone())?, each(two.bus(Bus::Dma).throttle(Throttle::CELL))?);
    println!(
        "Two pinned threads; medians over {TURNS} turns, of times and of ratios within a turn."
    );
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wants = |part: &str| wanted.is_empty() || wanted.iter().any(|word| word == part);
    if wants("openmp") {
        against_openmp(&direct);
    }
    if wants("thesis") {
        in_the_fft(&direct, &dma)?;
    }
    Ok(())
}
