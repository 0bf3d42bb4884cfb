//! Playing episodes, and keeping their record.

use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::script::{MAX_ROUNDS, Pattern, Script, work};
use super::watchdog::Stage;
use crate::{Barrier, Result, Runtime, Signal, Spe, Spin};

/// The record of an episode. The watchdog reads it while SPEs still write it.
pub struct Episode {
    pub number: u64,
    pub script: Script,
    pub parts: Box<[CachePadded<Part>]>,
    start: Instant,
}

/// Nanoseconds from the episode's start for each round, or 0 until it has happened. Every access is
/// relaxed, so that the lab lends the barrier no ordering.
pub struct Times([AtomicU64; MAX_ROUNDS]);

impl Default for Times {
    fn default() -> Self {
        Self([const { AtomicU64::new(0) }; MAX_ROUNDS])
    }
}

impl Times {
    pub fn get(&self, round: usize) -> Option<u64> {
        Some(self.0[round].load(Relaxed)).filter(|&time| time != 0)
    }

    /// The rounds in which it has happened.
    pub fn count(&self) -> usize {
        (0..MAX_ROUNDS).map_while(|round| self.get(round)).count()
    }

    pub fn set(&self, round: usize, time: u64) {
        self.0[round].store(time, Relaxed);
    }
}

/// What one SPE did.
#[derive(Default)]
pub struct Part {
    /// Just before it called `arrive`.
    pub arriving: Times,
    /// 1 once that call had returned.
    pub arrived: Times,
    pub passed: Times,
    /// What it writes for its peers before each arrival.
    data: CachePadded<Times>,
    /// The first round in which it passed and did not find a peer's data, and that peer.
    pub missed: OnceLock<(usize, usize)>,
    pub panic: OnceLock<String>,
    pub costs: OnceLock<Costs>,
}

#[derive(Clone, Copy)]
pub struct Costs {
    pub cpu: Option<Duration>,
    pub messages: Option<u64>,
    /// When it had done all its work.
    pub end: u64,
}

/// Plays the lab's episodes, until one has a fault or the watchdog has given up.
pub fn play_all<B: Barrier>(stage: &Stage, new: impl Fn(usize) -> B) -> Result<()> {
    let builder = Runtime::builder().spes(stage.spes);
    let spread = builder.clone().build()?;
    let crowded = builder.cores([spread.pins()[0].unwrap_or(0)]).build()?;
    for (number, script) in (0..).zip(Script::all(stage.seed, stage.rounds)) {
        let runtime = if script.pattern == Pattern::Crowded { &crowded } else { &spread };
        let limit = Spin { time: stage.wait_limit(), crowded: stage.spes > runtime.cores() };
        if script.pattern == Pattern::Tight && stage.spes > 1 && spread.cores() > 1 {
            stage.note_signal(time_a_signal(&spread)?);
        }
        let episode = stage.begin(number, script);
        let barrier = new(stage.spes);
        runtime.run(&episode.parts, |spe, part| {
            spe.arrive().and_then(|()| spe.wait_barrier())?;
            let play = || episode.play(spe.id(), &barrier, limit, stage);
            if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(play)) {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or(payload.downcast_ref::<&str>().copied());
                part.panic.get_or_init(|| text.unwrap_or("no message").into());
            }
            Ok(())
        })?;
        drop(barrier);
        if !stage.conclude(&episode, None) {
            break;
        }
    }
    Ok(())
}

/// The time that a signal takes between the first two SPEs now.
fn time_a_signal(runtime: &Runtime) -> Result<Duration> {
    const TRIPS: u32 = 16;
    let rally = |spe: &Spe, id: usize| {
        spe.arrive().and_then(|()| spe.wait_barrier())?;
        let start = Instant::now();
        for trip in 0..TRIPS {
            match trip as usize % 2 == id {
                true => spe.signal(1 - id, Signal::First, 1)?,
                false => _ = spe.read_signal(Signal::First)?,
            }
        }
        Ok(start.elapsed() / TRIPS)
    };
    Ok(runtime.run(0..2, rally)?[0])
}

impl Episode {
    pub fn new(number: u64, script: Script, spes: usize) -> Self {
        let parts = (0..spes).map(|_| CachePadded::default()).collect();
        Self { number, script, parts, start: Instant::now() }
    }

    pub fn now(&self) -> u64 {
        self.start.elapsed().as_nanos() as u64 + 1
    }

    fn play(&self, id: usize, barrier: &impl Barrier, limit: Spin, stage: &Stage) {
        let (own, count, cpu) = (&self.parts[id], self.parts.len(), cpu_time());
        let mut seat = barrier.seat(id, count);
        for (round, cue) in self.script.cues(id, count).enumerate() {
            work(cue.before);
            own.data.set(round, 1);
            own.arriving.set(round, self.now());
            barrier.arrive(&mut seat);
            own.arrived.set(round, 1);
            let (mut passed, mut rest) = (false, cue.between);
            if cue.between > 0 {
                work(cue.between / 2);
                passed = cue.polls && barrier.poll(&mut seat);
                rest -= cue.between / 2;
            }
            if !passed {
                work(std::mem::take(&mut rest));
                while !barrier.wait(&mut seat, limit) {
                    if stage.is_over() {
                        return;
                    }
                }
            }
            // Reading the clock orders loads, so where no latency is wanted the check comes first.
            let early = (cue.between == 0).then(|| self.now());
            let missed = self.parts.iter().position(|part| part.data.get(round).is_none());
            own.passed.set(round, early.unwrap_or_else(|| self.now()));
            if let Some(peer) = missed {
                own.missed.get_or_init(|| (round, peer));
            }
            work(rest + cue.after);
        }
        let (end, messages) = (self.now(), barrier.messages(&seat));
        let cpu = cpu_time().zip(cpu).map(|(now, before)| now - before);
        own.costs.get_or_init(|| Costs { cpu, messages, end });
    }
}

/// The time that the calling thread has had a core, where the system says.
fn cpu_time() -> Option<Duration> {
    #[cfg(unix)]
    {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call writes only to `time`.
        let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
    #[cfg(not(unix))]
    None
}
