//! `cargo test --test soak -- [SECONDS [ROUNDS [SEED]]]`: mixed jobs with injected panics on 1 to 16 SPEs
//! beside competing load, and then barrier rounds. It fails on a wrong bit, a hang, or growth in memory or threads.

#[cfg(target_os = "linux")]
#[path = "process/allocator.rs"]
mod allocator;
mod common;

#[cfg(target_os = "linux")]
mod soak {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::sync::atomic::AtomicU64;
    use std::sync::atomic::Ordering::Relaxed;
    use std::thread;
    use std::time::{Duration, Instant};

    use cellrt::{Bus, Runtime, Spe, Tag, Variant};
    use fastrand::Rng;

    use crate::allocator::BYTES;
    use crate::common::linux::{eventually, status, threads};
    use crate::common::work::Work;
    use crate::common::{BUSES, Sample, runtime};

    /// Grows with everything that finishes.
    static PROGRESS: AtomicU64 = AtomicU64::new(0);

    fn watch() {
        loop {
            let before = PROGRESS.load(Relaxed);
            thread::sleep(Duration::from_secs(60));
            if PROGRESS.load(Relaxed) == before {
                eprintln!("HANG: nothing has finished for a minute");
                std::process::abort();
            }
        }
    }

    /// Takes a core in bursts.
    fn compete(mut random: Rng, until: Instant) {
        while Instant::now() < until {
            let end = Instant::now() + Duration::from_millis(random.u64(..200));
            while Instant::now() < end {}
            thread::sleep(Duration::from_millis(random.u64(..400)));
        }
    }

    /// Has one SPE panic, with a transfer in flight, while the others are at the barrier.
    fn inject_panic(random: &mut Rng, runtime: &Runtime) {
        let (count, mut data) = (random.usize(1..=runtime.spes()), vec![0u8; 16 << 16]);
        let (victim, round) = (random.usize(..count), random.u8(..3));
        let job = || {
            runtime.run(data.chunks_mut(1 << 16).take(count), |spe, part| {
                std::mem::forget(spe.put(Tag::new(1), spe.alloc(part.len())?, part)?);
                (0..3).try_for_each(|now| {
                    if (spe.id(), now) == (victim, round) {
                        resume_unwind(Box::new(victim));
                    }
                    spe.arrive().and_then(|()| spe.wait_barrier())
                })
            })
        };
        assert_eq!(catch_unwind(AssertUnwindSafe(job)).unwrap_err().downcast_ref(), Some(&victim));
    }

    /// A few calls on a runtime that another thread uses too. Returns how many, and the panics.
    fn calls<T: Sample>(mut random: Rng, shared: &Runtime, plain: &Runtime) -> [u64; 2] {
        let mut counts = [0; 2];
        for _ in 0..6 {
            let points = [300, 5000, 200_000][random.usize(..3)];
            let work = Work::<T>::any(&mut random, points);
            if work.spes > shared.spes() {
                continue;
            }
            let (expected, mut call) = (work.run(plain).unwrap(), work.plan(shared).unwrap());
            for _ in 0..3 {
                if random.u8(..3) == 0 {
                    inject_panic(&mut random, shared);
                    counts[1] += 1;
                }
                work.expect(&expected, &work.call(&mut call).unwrap());
                counts[0] += 1;
                PROGRESS.fetch_add(1, Relaxed);
            }
        }
        counts
    }

    fn episode(random: &mut Rng) -> [u64; 2] {
        let (bus, spin) = (BUSES[random.usize(..2)], [0, 50, 1000][random.usize(..3)]);
        let builder = Runtime::builder().spes(random.usize(1..=16)).bus(bus);
        let builder =
            builder.barrier(random.choice(Variant::ALL).unwrap()).spin(Duration::from_micros(spin));
        let builder = if bus == Bus::Dma && random.bool() {
            builder.reorder(random.u64(..))
        } else {
            builder
        };
        let builder = if random.u8(..4) == 0 { builder.unpinned() } else { builder };
        let (shared, plain) = (builder.build().unwrap(), runtime(2, bus));
        let (single, double) = (random.fork(), random.fork());
        thread::scope(|scope| {
            let other = scope.spawn(|| calls::<f32>(single, &shared, &plain));
            let (own, other) = (calls::<f64>(double, &shared, &plain), other.join().unwrap());
            [0, 1].map(|i| own[i] + other[i])
        })
    }

    /// Checks that all threads are gone and that memory is as it `was` at first, and returns the first figures:
    /// the heap's bytes and the resident KiB.
    fn settle(label: &str, was: Option<[usize; 2]>) -> [usize; 2] {
        eventually("threads are left", || threads().is_empty());
        #[cfg(target_env = "gnu")]
        // SAFETY: the call has no preconditions. It gives back the pages that the allocator keeps for later.
        unsafe {
            libc::malloc_trim(0)
        };
        let now @ [heap, resident] = [BYTES.load(Relaxed), status("VmRSS")];
        println!(
            "{label}: heap {heap} bytes, resident {resident} KiB, {} threads",
            status("Threads")
        );
        // parking_lot's table grows with the most threads that there have been.
        let was = was.unwrap_or(now);
        assert!(
            heap <= was[0] + (32 << 10) && resident <= 2 * was[1],
            "memory has grown from {was:?}"
        );
        was
    }

    /// Each SPE writes the round before it arrives, and reads its neighbour's once it has passed.
    fn barrier_rounds(runtime: &Runtime, rounds: u64) {
        let marks: Vec<[AtomicU64; 2]> = (0..runtime.spes()).map(|_| Default::default()).collect();
        let program = |spe: &Spe, id: usize| {
            (1..=rounds).try_for_each(|round| {
                marks[id][round as usize % 2].store(round, Relaxed);
                spe.arrive().and_then(|()| spe.wait_barrier())?;
                assert_eq!(marks[(id + 1) % marks.len()][round as usize % 2].load(Relaxed), round);
                Ok(())
            })
        };
        runtime.run(0..runtime.spes(), program).unwrap();
        PROGRESS.fetch_add(1, Relaxed);
    }

    pub fn run([seconds, rounds, seed]: [u64; 3]) {
        let (random, start, mut memory) = (&mut Rng::with_seed(seed), Instant::now(), None);
        thread::spawn(watch);
        #[cfg(target_env = "gnu")]
        // SAFETY: the call has no preconditions. Left alone, glibc comes to keep up to 64 MiB of free memory
        // in each of its arenas, which would pass for growth.
        unsafe {
            libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 10)
        };
        let [mut calls, mut panics, mut runtimes] = [0; 3];
        for tenth in 1..=10 {
            let until = start + Duration::from_secs(seconds) * tenth / 10;
            thread::scope(|scope| {
                for rival in [random.fork(), random.fork()] {
                    scope.spawn(move || compete(rival, until));
                }
                while Instant::now() < until {
                    let counts = episode(random);
                    [calls, panics, runtimes] =
                        [calls + counts[0], panics + counts[1], runtimes + 1];
                }
            });
            memory = Some(settle(
                &format!("{calls} calls, {panics} panics, {runtimes} runtimes"),
                memory,
            ));
        }
        // A lost signal shows only in a job's last round, so jobs are many and of any length.
        let (cores, mut done) = (Runtime::new().unwrap().cores().clamp(2, 16), 0);
        while done < rounds {
            let spes = if random.u8(..8) == 0 { random.usize(2..=16) } else { cores };
            let (runtime, longest) =
                (runtime(spes, Bus::Direct), if spes > cores { 100 } else { 10_000 });
            for _ in 0..100 {
                let some = random.u64(1..=longest);
                barrier_rounds(&runtime, some);
                done += some;
            }
        }
        settle(&format!("{done} barrier rounds"), memory);
        println!("passed in {:.0?}", start.elapsed());
    }
}

fn main() {
    let mut settings = [600, 100_000_000, 0];
    for (setting, text) in settings.iter_mut().zip(std::env::args().skip(1)) {
        *setting = text.parse().expect("the arguments are seconds, barrier rounds and a seed");
    }
    #[cfg(target_os = "linux")]
    soak::run(settings);
    #[cfg(not(target_os = "linux"))]
    panic!("the soak reads Linux's /proc");
}
