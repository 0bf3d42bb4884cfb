//! Every kernel beside competing load, an idle runtime, and ten times the usual sizes.

#[path = "../tests/process/allocator.rs"]
mod allocator;
#[allow(dead_code, reason = "there are no peers here")]
mod common;
#[path = "../tests/common/mod.rs"]
mod kernels;

use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use cellrt::{Bus, Complex, Runtime};
use common::{figure, header};
use kernels::work::{Way, Work};

/// Who runs a kernel: the calling thread, or a runtime of the default size.
const CONTESTANTS: [Option<Bus>; 3] = [None, Some(Bus::Direct), Some(Bus::Dma)];

/// Plans a kernel, and returns its call.
fn prepare(work: &Work<f32>, bus: Option<Bus>) -> impl FnMut() {
    let builder = Runtime::builder().bus(bus.unwrap_or_default());
    let runtime = if work.spes > 1 { builder.spes(work.spes) } else { builder }.build().unwrap();
    let call = match bus {
        Some(_) => work.plan(&runtime),
        None if work.spes > 1 => Work::fft(&[4096], &[0], 3, Way::Split).plan_alone(&runtime),
        None => work.plan_alone(&runtime),
    };
    let (mut call, [mut c, mut d]) = (call.unwrap(), work.outputs.clone());
    move || call([&work.inputs[0], &work.inputs[1]], [&mut c, &mut d]).unwrap()
}

/// The mean microseconds of a call: under load, the best round would hide what is sought.
fn mean(mut call: impl FnMut(), over: Duration) -> f64 {
    call();
    let (start, mut calls) = (Instant::now(), 0);
    while calls == 0 || start.elapsed() < over {
        call();
        calls += 1;
    }
    start.elapsed().as_secs_f64() * 1e6 / f64::from(calls)
}

/// Another process of this program, which competes until it is dropped.
struct Rival(Child);

impl Rival {
    fn start(role: &str) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child = command.env("RIVAL", role).stdout(Stdio::piped()).spawn().unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        Self(child)
    }

    /// A role is the numbers of a kernel and a contestant, or anything else for a busy loop.
    fn play(role: &str) {
        let kernel = role.split_once(' ').map(|(kernel, who)| {
            (Work::each_kernel().remove(kernel.parse().unwrap()), who.parse::<usize>().unwrap())
        });
        let mut call = kernel.as_ref().map(|(work, who)| prepare(work, CONTESTANTS[*who]));
        println!();
        mean(|| call.iter_mut().for_each(|call| call()), Duration::from_secs(60));
    }
}

impl Drop for Rival {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn load() {
    println!(
        "Time on the direct / the DMA bus, over that of the calling thread under the same load.\n"
    );
    println!("The thesis's schedule needs SPEs, so it is set against the default one.\n");
    header(&["kernel", "no load", "one busy loop", "one per core", "two such processes"]);
    let cores = Runtime::new().unwrap().cores();
    for (index, work) in Work::each_kernel().iter().enumerate() {
        let cells = [Some(0), Some(1), Some(cores), None].map(|loops| {
            let [alone, direct, dma] = [0, 1, 2].map(|who| {
                let _rivals: Vec<_> = match loops {
                    Some(loops) => (0..loops).map(|_| Rival::start("loop")).collect(),
                    None => vec![Rival::start(&format!("{index} {who}"))],
                };
                mean(prepare(work, CONTESTANTS[who]), Duration::from_millis(500))
            });
            format!("{} / {}", figure(direct / alone), figure(dma / alone))
        });
        println!("| {} | {} |", work.name, cells.join(" | "));
    }
}

fn idle() {
    let used = || {
        let tasks = std::fs::read_dir("/proc/self/task").unwrap();
        let stats =
            tasks.map(|task| std::fs::read_to_string(task.unwrap().path().join("schedstat")));
        stats
            .map(|stat| stat.unwrap().split(' ').next().unwrap().parse::<f64>().unwrap())
            .sum::<f64>()
    };
    header(&["runtime", "% of a core, the measuring included"]);
    for (spes, bus) in [(2, Bus::Direct), (16, Bus::Direct), (1, Bus::Dma), (16, Bus::Dma)] {
        let runtime = kernels::runtime(spes, bus);
        Work::<f32>::square(200).run(&runtime).unwrap();
        let before = used();
        std::thread::sleep(Duration::from_secs(2));
        println!("| {spes} SPEs, {bus:?} | {:.3} |", (used() - before) / 2e7);
    }
}

fn scale() {
    println!(
        "On the calling thread. Time is over n log₂ n, or a product's multiply-adds; memory is the"
    );
    println!("peak of planning and a call, over the input's size.\n");
    header(&["kernel", "ms", "ps per unit", "memory"]);
    let line = |n: usize| (Work::fft(&[n], &[0], 1, Way::Forward), n);
    type Sized = (fn(usize) -> (Work<f32>, usize), [usize; 2]);
    let kinds: [Sized; 8] = [
        (line, [16384, 163_840]),
        (line, [1 << 20, 10 << 20]),
        (line, [450_001, 4_500_007]),
        (|rows| (Work::fft(&[1024], &[0], rows, Way::Forward), 1024), [1024, 10240]),
        (|n| (Work::fft(&[n, n], &[0, 1], 1, Way::Forward), n * n), [2520, 7920]),
        (|n| (Work::real(&[n], &[0], 1, false), n), [1_620_000, 16_200_000]),
        (|n| (Work::filter::<Complex<f32>>(&[n], 1, true), n), [16384, 163_840]),
        (|n| (Work::square(n), 0), [2048, 6476]),
    ];
    for (work, len) in kinds.iter().flat_map(|(kind, sizes)| sizes.map(kind)) {
        let (reals, len) = (work.inputs[0].len() as f64, len as f64);
        let units = if len == 0.0 { reals.powf(1.5) } else { work.rows as f64 * len * len.log2() };
        let (runtime, [mut c, mut d]) = (kernels::runtime(1, Bus::Direct), work.outputs.clone());
        let before = allocator::BYTES.load(Relaxed);
        allocator::PEAK.store(before, Relaxed);
        let mut call = work.plan_alone(&runtime).unwrap();
        let call = || call([&work.inputs[0], &work.inputs[1]], [&mut c, &mut d]).unwrap();
        let micros = mean(call, Duration::from_secs(1));
        let memory = (allocator::PEAK.load(Relaxed) - before) as f64 / (4.0 * reals);
        let cells = [micros / 1e3, micros * 1e6 / units, memory].map(figure);
        println!("| {} | {} |", work.name, cells.join(" | "));
    }
}

fn main() {
    match std::env::var("RIVAL") {
        Ok(role) => Rival::play(&role),
        Err(_) => drop(common::run_sections(&[("load", load), ("idle", idle), ("scale", scale)])),
    }
}
