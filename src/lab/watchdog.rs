//! The calling thread's part: it watches episodes that another thread runs, so that it can always
//! return, whatever the barrier does.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::episode::Episode;
use super::report::Figures;
use super::script::Script;
use super::{Fault, Lab, Report};
use crate::{Error, Result};

/// How often the watchdog looks. A gap counts as four of these at most, so a suspended process is no hang.
const TICK: Duration = Duration::from_millis(50);

/// What the episodes and the watchdog share.
pub struct Stage {
    pub spes: usize,
    pub rounds: u64,
    pub seed: u64,
    watchdog: Duration,
    /// Set once the watchdog has reported, after which nothing is recorded.
    over: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    current: Option<Arc<Episode>>,
    figures: Figures,
    fault: Option<Fault>,
}

impl Stage {
    /// The limit of one wait. It outlasts the watchdog, or a lost wake-up would only be a delay.
    pub fn wait_limit(&self) -> Duration {
        self.watchdog.saturating_add(self.watchdog / 4).saturating_add(2 * TICK)
    }

    pub fn is_over(&self) -> bool {
        self.over.load(Relaxed)
    }

    pub fn begin(&self, number: u64, script: Script) -> Arc<Episode> {
        self.state.lock().current.insert(Arc::new(Episode::new(number, script, self.spes))).clone()
    }

    pub fn note_signal(&self, time: Duration) {
        self.state.lock().figures.signal.add(time.as_nanos() as u64);
    }

    /// Judges an episode that has ended, and says whether to go on.
    pub fn conclude(&self, episode: &Episode, fault: Option<Fault>) -> bool {
        let state = &mut *self.state.lock();
        if state.fault.is_none() {
            state.fault = fault.or_else(|| Fault::find(episode, self.seed));
        }
        if state.fault.is_none() {
            state.figures.add(episode);
        }
        state.current = None;
        state.fault.is_none()
    }

    /// The rounds done, and a number that changes whenever an SPE gets further. That is `None`
    /// between episodes.
    fn progress(&self) -> (u64, Option<usize>) {
        let state = self.state.lock();
        let steps = state.current.as_ref().map(|episode| {
            episode.parts.iter().map(|part| part.arriving.count() + part.passed.count()).sum()
        });
        (state.figures.rounds, steps)
    }

    fn declare_hang(&self) {
        let state = &mut *self.state.lock();
        if let Some(episode) = &state.current {
            state.fault = Fault::find(episode, self.seed).or(Some(Fault::hang(episode, self.seed)));
            self.over.store(true, Relaxed);
        }
    }
}

/// Runs `episodes` on a thread of its own, and reports when they end or stand still.
pub fn supervise(
    lab: &Lab,
    episodes: impl FnOnce(&Stage) -> Result<()> + Send + 'static,
) -> Result<Report> {
    let Lab { spes, rounds, seed, watchdog, .. } = *lab;
    let (over, state) = Default::default();
    let stage = Arc::new(Stage { spes, rounds, seed, watchdog, over, state });
    // Nothing is ever sent: the channel closes when the thread ends.
    let (running, ended) = mpsc::channel::<()>();
    let thread = std::thread::Builder::new().name("barrier-lab".into()).spawn({
        let stage = stage.clone();
        move || {
            let _running = running;
            episodes(&stage)
        }
    });
    let thread = thread.map_err(|error| Error::Spawn { reason: error.to_string() })?;
    let has_ended = |within| ended.recv_timeout(within) == Err(RecvTimeoutError::Disconnected);

    let (mut last, mut still, mut looked) = ((0, None), Duration::ZERO, Instant::now());
    while !stage.is_over() && !has_ended(TICK) {
        let now = stage.progress();
        let gap = std::mem::replace(&mut looked, Instant::now()).elapsed().min(4 * TICK);
        still = if now == last && now.1.is_some() { still + gap } else { Duration::ZERO };
        last = now;
        if still >= watchdog.max(TICK) {
            stage.declare_hang();
        }
        (lab.progress)(now.0);
    }
    if has_ended(stage.wait_limit()) {
        thread.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))?;
    }
    let state = stage.state.lock();
    Ok(state.figures.report(spes, state.fault.clone()))
}
