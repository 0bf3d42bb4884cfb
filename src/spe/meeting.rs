//! An SPE at its runtime's barrier.

use std::ops::BitOr;
use std::time::Duration;

use super::Spe;
use super::barrier::{Barrier, Seat};
use super::context::Core;
use super::script::Event;
use crate::eib::{Tag, Tags};
use crate::sync::{Doorbell, Spin};
use crate::trace::What;
use crate::{Error, Result};

/// A blocking barrier knows nothing of the job, so its waits break off this often to look at that.
const NAP: Spin = Spin { time: Duration::from_millis(5), crowded: true };

impl Core<'_> {
    /// Runs `act` on the seat, and wakes the SPEs that its messages may be for.
    #[inline]
    fn seated<R>(&self, act: impl FnOnce(&mut Seat) -> R) -> R {
        let mut seat = self.seat.borrow_mut();
        let before = seat.messages;
        let result = act(&mut seat);
        if seat.messages != before {
            let ports = &self.machine.eib.ports[..self.task.count];
            Doorbell::ring_all(ports.iter().map(|port| &*port.bell));
        }
        result
    }

    #[inline]
    fn try_pass(&self) -> bool {
        let passed = self.seated(|seat| self.machine.barrier.poll(seat));
        self.arrived.set(!passed);
        if passed {
            self.note(|| Event::Pass);
        }
        passed
    }

    /// Whether an SPE has finished short of this one's round.
    #[inline]
    fn barrier_is_deserted(&self) -> bool {
        let round = self.seat.borrow().round;
        self.machine.desks[..self.task.count]
            .iter()
            .any(|desk| desk.has_deserted(self.task.number, round))
    }

    /// Has the barrier block this thread until it passes, or its wait can never end.
    fn sleep_at_barrier(&self) {
        // A sleeper serves no queue, and a peer may need one of its commands in order to arrive.
        self.wait_all(Tags::ALL);
        let start = self.now();
        while self.arrived.get() && !self.machine.eib.has_failed() && !self.barrier_is_deserted() {
            self.arrived.set(!self.machine.barrier.wait(&mut self.seat.borrow_mut(), NAP));
        }
        self.record(What::Wait { on: "barrier" }, start);
    }
}

impl Spe<'_, '_> {
    /// Arrives at the barrier of all SPEs in the job, and returns at once.
    ///
    /// What an SPE did before arriving is seen by all after their
    /// [`wait_barrier`](Self::wait_barrier), but its transfers may still be in flight. If the
    /// runtime's barrier [relays](crate::Variant::relays), others may not pass until this SPE polls
    /// it, waits for it or finishes.
    ///
    /// # Errors
    ///
    /// If the SPE has arrived already and not passed.
    #[inline]
    pub fn arrive(&self) -> Result<()> {
        self.arrive_with(|_| None)
    }

    /// Arrives once the earlier commands of `tag` are complete, as [`signal_after`](Self::signal_after)
    /// sends. With any barrier but [`Variant::Signal`](crate::Variant::Signal), it waits for them.
    pub fn arrive_after(&self, tag: Tag) -> Result<()> {
        self.arrive_with(|_| Some(tag))
    }

    /// Arrives with the signal to each SPE, this one too, held behind the tag that `after` gives.
    #[inline]
    pub fn arrive_with(&self, after: impl Fn(usize) -> Option<Tag>) -> Result<()> {
        let (core, barrier) = (&self.core, &self.core.machine.barrier);
        if core.arrived.get() {
            return Err(Error::BarrierOrder { spe: self.id() });
        }
        let signals = barrier.as_signals();
        if signals.is_none() {
            core.wait_all((0..self.count()).filter_map(&after).fold(Tags::default(), Tags::bitor));
        }
        let start = core.now();
        core.machine.note_message();
        core.arrived.set(true);
        core.note(|| Event::Arrive((0..self.count()).map(&after).collect()));
        core.seated(|seat| match signals {
            Some(signals) => signals
                .arrive_by(seat, after(self.id()).is_some())
                .for_each(|(peer, register, bits)| core.send(peer, register, bits, after(peer))),
            None => barrier.arrive(seat),
        });
        core.help();
        core.record(What::Arrive, start);
        Ok(())
    }

    /// Passes the barrier if every SPE has arrived, and says whether it did.
    ///
    /// # Errors
    ///
    /// If the SPE has not arrived.
    pub fn poll_barrier(&self) -> Result<bool> {
        self.check_arrived()?;
        self.core.poll().map(|()| self.core.try_pass())
    }

    /// Waits until every SPE has arrived.
    ///
    /// # Errors
    ///
    /// If the SPE has not arrived, or another has finished without arriving.
    #[inline]
    pub fn wait_barrier(&self) -> Result<()> {
        self.check_arrived()?;
        let core = &self.core;
        if core.try_pass() {
            return Ok(());
        }
        if core.machine.variant.blocks() {
            core.sleep_at_barrier();
            if !core.arrived.get() {
                return Ok(());
            }
        }
        let pass = || core.try_pass().then_some(());
        core.wait("barrier", self.id(), pass, || core.barrier_is_deserted())
    }

    /// Ends this SPE's part in the barrier, and returns how often it arrived.
    pub(super) fn leave_barrier(&self) -> u64 {
        let (core, round) = (&self.core, self.core.seat.borrow().round);
        if core.arrived.get() && core.machine.variant.relays() {
            // Its peers need it to relay, but must expect nothing else of it.
            core.wait_all(Tags::ALL);
            core.machine.desks[self.id()].sign_off(core.task.number, round);
            core.machine.ring_after_part(core.task.count, core.task.number);
            // If they cannot pass anyway, they find that out themselves.
            let _ = self.wait_barrier();
        }
        round
    }

    #[inline]
    fn check_arrived(&self) -> Result<()> {
        if self.core.arrived.get() { Ok(()) } else { Err(Error::BarrierOrder { spe: self.id() }) }
    }
}
