//! Races cellrt's matrix product against its peers, and prints the tables of docs/performance.md.
//!
//! `cargo bench --bench matmul -- SECTION…` runs only the sections named. An argument such as `300`,
//! `4096x64x512` (m, n and k) or `512:NT` (B is column-major) races that one case.

#[path = "../common/mod.rs"]
mod common;
mod peers;

use std::fmt;
use std::time::Duration;

use cellrt::{Bus, Float, MatMut, MatRef, Matmul, Runtime, Simd, blocked_len, probe};
use common::{best, figure, header};
use peers::NAMES;

const SQUARES: &str = "64 128 256 512 1024 2048";
const SHAPES: &str = "4096x64x64 64x4096x64 64x64x4096 10000x16x16 16x10000x512 2048x2048x16 \
    100000x3x3 2048x1x2048 1x2048x2048 4x2048x2048 2048x4x2048 8 17x13x5 33 100 257 1001 \
    777x333x1111 128:TN 128:NT 1024:TN 1024:NT 1024:TT";

const SECTIONS: [(&str, fn()); 7] = [
    ("kernel", block_kernel),
    ("squares", || one_core::<f32>(cases(SQUARES).chain(cases("4096")))),
    ("shapes", || one_core::<f32>(cases(SHAPES))),
    ("double", || one_core::<f64>(cases(SQUARES).chain(cases("1001 4096x64x64 1024:NT")))),
    ("cores", || all_cores(cases(SQUARES))),
    ("buses", buses),
    ("sweep", sweep),
];

/// A precision to race in.
pub trait Number: Float + From<f32> + Into<f64> {}
impl Number for f32 {}
impl Number for f64 {}

/// A product to race.
#[derive(Clone, Copy)]
pub struct Case {
    /// m, n and k.
    shape: [usize; 3],
    /// Whether A and B are column-major.
    turned: [bool; 2],
}

impl Case {
    fn parse(text: &str) -> Option<Self> {
        let (shape, turned) = text.split_once(':').unwrap_or((text, "NN"));
        let lens = shape.split('x').map(|len| len.parse().ok()).collect::<Option<Vec<_>>>()?;
        let shape = if let [len] = lens[..] { [len; 3] } else { lens.try_into().ok()? };
        Some(Self { shape, turned: [turned.starts_with('T'), turned.ends_with('T')] })
    }

    fn strides(self) -> [[isize; 2]; 2] {
        let [m, n, k] = self.shape.map(|len| len as isize);
        [if self.turned[0] { [1, m] } else { [k, 1] }, if self.turned[1] { [1, k] } else { [n, 1] }]
    }

    fn views<'a, T: Float>(self, a: &'a [T], b: &'a [T]) -> [MatRef<'a, T>; 2] {
        let view = |turned, data, rows, columns| match turned {
            true => MatRef::column_major(data, rows, columns).unwrap(),
            false => MatRef::row_major(data, rows, columns).unwrap(),
        };
        let [m, n, k] = self.shape;
        [view(self.turned[0], a, m, k), view(self.turned[1], b, k, n)]
    }

    fn gflops(self, micros: f64) -> f64 {
        2.0 * self.shape.iter().product::<usize>() as f64 / micros / 1e3
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [m, n, k] = self.shape;
        if m == n && n == k { write!(f, "{m}") } else { write!(f, "{m}×{n}×{k}") }?;
        let turned = [(self.turned[0], ", Aᵀ"), (self.turned[1], ", Bᵀ")];
        turned.iter().filter(|it| it.0).try_for_each(|it| f.write_str(it.1))
    }
}

fn cases(text: &str) -> impl Iterator<Item = Case> {
    text.split_whitespace().filter_map(Case::parse)
}

fn random<T: Number>(len: usize, seed: u64) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| T::from(random.f32() - 0.5)).collect()
}

type Contestant<'a, T> = Box<dyn FnMut(Case, &[T], &[T], &mut [T]) + 'a>;

fn ours<'a, T: Number>(mut matmul: Matmul<T>) -> Contestant<'a, T> {
    Box::new(move |case, a, b, c| {
        let [a, b] = case.views(a, b);
        let c = MatMut::row_major(c, case.shape[0], case.shape[1]).unwrap();
        matmul.run(T::from(1.0), a, b, T::from(0.0), c).unwrap();
    })
}

/// Checks each contestant, and returns the GFLOPS of its best round.
fn race<T: Number>(
    case: Case,
    contestants: &mut [Contestant<T>],
    prepare: impl Fn(usize),
) -> Vec<f64> {
    let [m, n, k] = case.shape;
    let (a, b, mut c) = (random::<T>(m * k, 1), random::<T>(k * n, 2), random::<T>(m * n, 3));
    let [left, right] = case.views(&a, &b);
    // Every element of a small product; of a large one, some in every row and column.
    let step = (m * n * k / (1 << 24)).clamp(1, m.min(n)) | 1;
    let exact = |at: usize| -> f64 {
        (0..k)
            .map(|l| left.get(at / n, l).unwrap().into() * right.get(l, at % n).unwrap().into())
            .sum()
    };
    let exact: Vec<_> = (0..m * n).step_by(step).map(|at| (at, exact(at))).collect();
    let bound = if size_of::<T>() == 4 { 1e-7 } else { 1e-15 } * k as f64;
    for (i, contestant) in contestants.iter_mut().enumerate() {
        c.fill(T::from(f32::NAN));
        prepare(i);
        contestant(case, &a, &b, &mut c);
        assert!(
            exact.iter().all(|&(at, exact)| (c[at].into() - exact).abs() < bound),
            "number {i}"
        );
        assert!(c.iter().all(|&x| x.into().is_finite()));
    }
    let rounds =
        common::rounds(contestants.len(), prepare, |i| contestants[i](case, &a, &b, &mut c));
    rounds.iter().map(|times| case.gflops(best(times))).collect()
}

fn peak<T>() -> f64 {
    probe::peak(Simd::detect().unwrap()).unwrap().multiply_add[size_of::<T>() / 8]
}

fn fastest(gflops: &[f64]) -> f64 {
    gflops.iter().copied().fold(0.0, f64::max)
}

/// The cells of the peers, with a dash for each that is missing.
fn cells<T, E>(peers: &[Result<T, E>], gflops: &[f64]) -> String {
    let mut figures = gflops.iter().copied().map(figure);
    let cell =
        |peer: &Result<T, E>| if peer.is_ok() { figures.next().unwrap() } else { "–".into() };
    peers.iter().map(cell).collect::<Vec<_>>().join(" | ")
}

fn one_core<T: Number>(cases: impl Iterator<Item = Case>) {
    header(&[&["Case", "cellrt"][..], &NAMES, &["Of the peak", "Ratio"]].concat());
    let (peers, mut logs) = (peers::load::<T>(), Vec::new());
    let mut contestants = vec![ours(Matmul::new())];
    for peer in peers.iter().flatten() {
        (peer.set_threads)(1);
        contestants.push(Box::new(&peer.multiply));
    }
    for case in cases {
        let (before, gflops) = (peak::<T>(), race(case, &mut contestants, |_| {}));
        let (own, others) = (gflops[0], cells(&peers, &gflops[1..]));
        let (share, ratio) = (100.0 * own / before.max(peak::<T>()), own / fastest(&gflops[1..]));
        println!("| {case} | {} | {others} | {share:.0}% | {ratio:.2} |", figure(own));
        logs.push(ratio.ln());
    }
    println!("\nGeometric mean: {:.3}", (logs.iter().sum::<f64>() / logs.len() as f64).exp());
}

/// Waits until no thread of this process is spinning.
fn settle() {
    let used = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only writes `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let is_quiet = |_| {
        let before = used();
        std::thread::sleep(Duration::from_millis(5));
        used() - before < Duration::from_micros(500)
    };
    assert!((0..1000).any(is_quiet), "a pool of threads never sleeps");
}

/// Each peer runs on one thread and on all, and keeps the better.
fn all_cores(cases: impl Iterator<Item = Case>) {
    let (runtime, peers) = (Runtime::new().unwrap(), peers::load::<f32>());
    println!("{} SPEs.\n", runtime.spes());
    header(&[&["Case", "One core", "cellrt", "Gain"][..], &NAMES, &["Ratio"]].concat());
    let present: Vec<_> = peers.iter().flatten().collect();
    let mut contestants = vec![ours(Matmul::new()), ours(Matmul::new().on(&runtime))];
    for peer in present.iter().flat_map(|peer| [peer; 2]) {
        contestants.push(Box::new(&peer.multiply));
    }
    for case in cases {
        let gflops = race(case, &mut contestants, |i| {
            if i >= 2 {
                (present[i / 2 - 1].set_threads)([1, runtime.spes()][i % 2]);
            }
            settle();
        });
        let (alone, own, others) = (gflops[0], gflops[1], gflops[2..].chunks(2).map(fastest));
        let (others, ratio) =
            (cells(&peers, &others.collect::<Vec<_>>()), own / fastest(&gflops[2..]));
        let (gain, [alone, own]) = (own / alone, [alone, own].map(figure));
        println!("| {case} | {alone} | {own} | {gain:.2} | {others} | {ratio:.2} |");
    }
}

/// Seeded products that nobody has tuned, a third of them in `f64`. `SEED` and `DRAWS` choose others.
fn sweep() {
    let mut random = fastrand::Rng::with_seed(common::setting("SEED", 1));
    let draw = || Case {
        shape: [(); 3].map(|()| 2000f64.powf(random.f64()).round() as usize),
        turned: [(); 2].map(|()| random.u8(..4) == 0),
    };
    let (mut all, draws) = (std::iter::repeat_with(draw), common::setting("DRAWS", 12) as usize);
    one_core::<f32>(all.by_ref().take(2 * draws));
    println!("\nIn f64:\n");
    one_core::<f64>(all.take(draws));
}

fn block_kernel() {
    let block = probe::block_product(Simd::detect().unwrap()).unwrap();
    header(&["Precision", "Block kernel", "Peak", "Share"]);
    for (name, own, peak) in [("f32", block[0], peak::<f32>()), ("f64", block[1], peak::<f64>())] {
        println!("| {name} | {} | {} | {:.1}% |", figure(own), figure(peak), 100.0 * own / peak);
    }
}

/// The page's `C += A·B`, in both its layouts.
fn buses() {
    const N: usize = 1024;
    header(&["Bus", "SPEs", "Row-major", "Blocks"]);
    let [a, b, mut c] = [1, 2, 3].map(|seed| random::<f32>(blocked_len(N, N), seed));
    for (bus, spes) in [Bus::Direct, Bus::Dma].into_iter().flat_map(|bus| [(bus, 1), (bus, 2)]) {
        let mut matmul = Matmul::new().on(&Runtime::builder().bus(bus).spes(spes).build().unwrap());
        let rounds = common::rounds(
            2,
            |_| {},
            |layout| {
                let [a, b] =
                    [&a, &b].map(|it| [MatRef::row_major, MatRef::blocked][layout](it, N, N));
                let c = [MatMut::row_major, MatMut::blocked][layout](&mut c, N, N);
                matmul.run(1.0, a.unwrap(), b.unwrap(), 1.0, c.unwrap()).unwrap();
            },
        );
        let case = Case { shape: [N; 3], turned: [false; 2] };
        let [rows, blocks] = [0, 1].map(|layout| figure(case.gflops(best(&rounds[layout]))));
        println!("| {bus:?} | {spes} | {rows} | {blocks} |");
    }
}

fn main() {
    common::find_peers();
    // SAFETY: there is no other thread yet.
    unsafe {
        std::env::set_var("MKL_THREADING_LAYER", "GNU");
        std::env::remove_var("OPENBLAS_CORETYPE");
        std::env::remove_var("OPENBLAS_L2_SIZE");
    }
    println!("C = A·B in GFLOPS, on {}.", Simd::detect().unwrap());
    for (name, peer) in NAMES.iter().zip(peers::load::<f32>()) {
        if let Err(error) = peer {
            println!("{name} is missing ({error}): run benches/install-peers.sh");
        }
    }
    settle();
    let arguments = common::run_sections(&SECTIONS).join(" ");
    if cases(&arguments).next().is_some() {
        println!();
        one_core::<f32>(cases(&arguments));
    }
}
