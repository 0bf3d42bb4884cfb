//! Issuing commands, and serving them.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::port::{Queued, Server};
use super::tag::Fences;
use super::throttle::Link;
use super::{Command, Port, Route, SignalMode, Throttle, Traffic, Work};
use crate::Result;
use crate::sync::{Doorbell, Spin};
use crate::trace::Log;

/// With the next deadline this far off, a server sleeps for a third of this time instead of
/// spinning. Sleeps overshoot by tens of microseconds, so nearer deadlines need the spin.
const FAR: Duration = Duration::from_micros(450);

/// How data reaches an SPE. The same programs run on both buses.
///
/// ```
/// use cellrt::{Bus, Runtime};
///
/// assert_eq!(Runtime::new()?.bus(), Bus::Direct);
/// assert_eq!(Runtime::builder().bus(Bus::Dma).build()?.bus(), Bus::Dma);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bus {
    /// For speed: a tile is the memory itself, and a get or put is a plain copy that is complete
    /// when it returns.
    #[default]
    Direct,
    /// The Cell's way: commands queue up, and an engine copies while the SPE computes. Where no
    /// core is spare for the engine, each SPE serves its own queue whenever it waits.
    Dma,
}

/// How a bus behaves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub bus: Bus,
    pub throttle: Throttle,
    pub signal_modes: [SignalMode; 2],
    /// The seed of the commands' delays, if they have any.
    pub reorder: Option<u64>,
    /// Whether even the DMA bus completes each command as it is issued.
    pub is_immediate: bool,
}

/// The ports of one machine, and main memory's.
pub struct Eib {
    pub bus: Bus,
    pub ports: Box<[Port]>,
    /// The engine's bell, if it has a thread.
    engine: Option<CachePadded<Doorbell>>,
    memory: CachePadded<Link>,
    throttled: bool,
    is_immediate: bool,
    /// Set once the job has failed: no SPE should go on waiting, for a peer or for a deadline.
    failed: CachePadded<AtomicBool>,
}

impl Eib {
    pub fn new(settings: &Settings, stores: &[usize], engine: bool) -> Result<Self> {
        let Settings { bus, throttle, .. } = *settings;
        let port = |(id, &bytes)| Port::new(id, bytes, settings);
        Ok(Self {
            bus,
            ports: stores.iter().enumerate().map(port).collect::<Result<_>>()?,
            engine: engine.then(CachePadded::default),
            memory: Link::new(throttle.memory).into(),
            throttled: throttle != Throttle::NONE,
            is_immediate: settings.is_immediate || bus == Bus::Direct,
            failed: CachePadded::default(),
        })
    }

    pub fn has_engine(&self) -> bool {
        self.engine.is_some()
    }

    pub fn traffic(&self) -> Traffic {
        self.ports.iter().fold(Traffic::default(), |sum, port| port.add_traffic(sum))
    }

    #[inline]
    pub fn has_failed(&self) -> bool {
        self.failed.load(Relaxed)
    }

    /// Marks the job as failed, and wakes every SPE to see that.
    pub fn fail(&self) {
        self.failed.store(true, Relaxed);
        Doorbell::ring_all(self.ports.iter().map(|port| &*port.bell));
    }

    /// Forgets a failure, between jobs.
    pub fn recover(&self) {
        self.failed.store(false, Relaxed);
        self.memory.reset();
        self.ports.iter().flat_map(|port| [&port.inbound, &port.outbound]).for_each(Link::reset);
    }

    /// Issues a command for `port`, whose own SPE is the caller. An immediate bus completes it at
    /// once, and records it in `log`.
    ///
    /// # Safety
    ///
    /// The promise that [`Work`] describes. On the DMA bus, the port must have room.
    pub unsafe fn issue(&self, port: &Port, command: Command, log: &mut Log) {
        let mut due = None;
        if let Work::Copy { from, route, .. } = command.work {
            port.count(route, from.bytes());
            due = self.throttled.then(|| self.book(port, route, from.bytes()));
        }
        match self.is_immediate {
            // SAFETY: the caller's promise, and every earlier command is complete.
            true => unsafe {
                command.work.start(false);
                self.complete(&command, log);
            },
            false => {
                let held = port.delays.as_ref().map(|delays| Instant::now() + delays.next());
                port.enqueue(Queued { command, held, due, started: false });
                self.wake_engine();
            }
        }
    }

    pub fn wake_engine(&self) {
        if let Some(engine) = &self.engine {
            engine.ring();
        }
    }

    fn book(&self, port: &Port, Route { get, peer }: Route, bytes: usize) -> Instant {
        let near = if get { &port.inbound } else { &port.outbound };
        let far = match peer.map(|peer| &self.ports[peer]) {
            None => &*self.memory,
            Some(peer) if get => &peer.outbound,
            Some(peer) => &peer.inbound,
        };
        let now = Instant::now();
        near.book(now, bytes).max(far.book(now, bytes))
    }

    /// # Safety
    ///
    /// As for [`Work::publish`].
    unsafe fn complete(&self, command: &Command, log: &mut Log) {
        if let Some(issued) = command.issued {
            log.push(command.describe(), issued);
        }
        // SAFETY: the caller's promise.
        unsafe { command.work.publish() };
        if let Work::Signal { peer, .. } = command.work {
            self.ports[peer].bell.ring();
        }
    }

    /// The deadline, if it is still to be waited for.
    fn pending(&self, deadline: Option<Instant>) -> Option<Instant> {
        deadline.filter(|&deadline| deadline > Instant::now() && !self.has_failed())
    }

    /// Does all that can be done for `port` now. Returns when to come back, if anything is left.
    fn serve(&self, port: &Port) -> Option<Instant> {
        let Server { pending, log } = &mut *port.server.lock();
        pending.extend(port.queue.1.try_iter());
        let mut fences = Fences::default();
        let mut next: Option<Instant> = None;
        pending.retain_mut(|Queued { command, held, due, started }| {
            let tag = command.tag;
            if fences.pass(tag) {
                let held = self.pending(*held);
                if held.is_none() && !std::mem::replace(started, true) {
                    // SAFETY: the issuer's promise, and nothing pending is ordered before it.
                    unsafe { command.work.start(self.has_engine() && self.throttled) };
                }
                let Some(due) = held.or_else(|| self.pending(*due)) else {
                    // SAFETY: the issuer's promise lasts until the command is retired.
                    unsafe { self.complete(command, log) };
                    port.retire(tag);
                    return false;
                };
                next = Some(next.map_or(due, |next| next.min(due)));
            }
            fences.add(tag);
            true
        });
        next
    }

    /// Serves `port`, from its own SPE, unless the engine does.
    #[inline]
    pub fn help(&self, port: &Port) -> Option<Instant> {
        if self.bus == Bus::Dma && !self.has_engine() { self.serve(port) } else { None }
    }

    /// Waits, on the SPE of `port`, until `ready` gives a value.
    ///
    /// The SPE does not sleep on its bell while it has commands outstanding. So its queue is always
    /// served, and completing a command needs no ring.
    #[inline]
    pub fn wait<R>(&self, port: &Port, spin: Spin, mut ready: impl FnMut() -> Option<R>) -> R {
        while self.bus == Bus::Dma && port.outstanding() > 0 {
            let mut next = None;
            let done = Spin { time: FAR, ..spin }.before_sleep(|| {
                next = self.help(port);
                ready().map(Some).or_else(|| (port.outstanding() == 0).then_some(None))
            });
            match done {
                Some(Some(value)) => return value,
                Some(None) => break,
                // The engine keeps its own time, and an SPE this late can afford a little more.
                None if self.has_engine() => std::thread::sleep(FAR / 3),
                None => doze_until(next),
            }
        }
        port.bell.wait(spin, ready)
    }

    /// The engine thread: serves every port until `quit` says so.
    pub fn run_engine(&self, spin: Spin, quit: impl Fn() -> bool) {
        let Some(bell) = &self.engine else { return };
        let busy = || self.ports.iter().filter(|port| port.outstanding() > 0);
        while bell.wait(spin, || busy().next().map(|_| true).or_else(|| quit().then_some(false))) {
            doze_until(busy().filter_map(|port| self.serve(port)).min());
        }
    }
}

/// Sleeps through part of the time until `deadline`, if that is long.
fn doze_until(deadline: Option<Instant>) {
    if deadline.is_some_and(|deadline| deadline > Instant::now() + FAR) {
        std::thread::sleep(FAR / 3);
    }
}
