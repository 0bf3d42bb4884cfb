//! An SPE's signals, and the barrier that is made of them.

use super::Spe;
use super::context::Core;
use crate::eib::{Register, Signal, Tag, Work};
use crate::sync::Doorbell;
use crate::trace::What;
use crate::{Error, Result};

impl Core<'_> {
    /// Sends at once, and leaves the ring to the caller; or queues the signal behind a tag.
    #[inline]
    fn send(&self, peer: usize, register: &Register, bits: u32, after: Option<Tag>) {
        self.machine.note_message();
        match after {
            // SAFETY: the register belongs to the machine, which outlives every job.
            Some(tag) => unsafe { self.issue(tag.fenced(), Work::Signal { peer, register, bits }) },
            None => register.send(bits),
        }
    }
}

impl Spe<'_, '_> {
    /// Sends `bits` to a signal register of SPE `peer`, at once. It may overtake earlier transfers.
    ///
    /// # Errors
    ///
    /// If the job has no such SPE.
    pub fn signal(&self, peer: usize, signal: Signal, bits: u32) -> Result<()> {
        let start = self.core.now();
        self.send_signal(peer, signal, bits, None)?;
        self.core.machine.eib.ports[peer].bell.ring();
        self.core.record(What::Signal { peer, tag: None }, start);
        Ok(())
    }

    /// Queues a signal that is sent once the earlier commands of `tag` are complete.
    ///
    /// If no [engine](crate::Runtime::has_engine) has a core, this SPE does the copying now. What the
    /// throttle still holds back, the signal included, then goes out when it next polls or waits.
    ///
    /// # Errors
    ///
    /// If the job has no such SPE.
    pub fn signal_after(&self, tag: Tag, peer: usize, signal: Signal, bits: u32) -> Result<()> {
        self.send_signal(peer, signal, bits, Some(tag))?;
        self.core.help();
        Ok(())
    }

    fn send_signal(
        &self,
        peer: usize,
        signal: Signal,
        bits: u32,
        after: Option<Tag>,
    ) -> Result<()> {
        self.core.check_peer(peer)?;
        self.core.send(
            peer,
            &self.core.machine.eib.ports[peer].signals[signal as usize],
            bits,
            after,
        );
        Ok(())
    }

    /// Waits for a signal, then reads and clears its register.
    ///
    /// # Errors
    ///
    /// If all other SPEs have finished. And as for every wait and poll, [`Error::Aborted`] if another
    /// part of the job has failed.
    pub fn read_signal(&self, signal: Signal) -> Result<u32> {
        let core = &self.core;
        let deserted = || core.is_last() && core.port.outstanding() == 0;
        core.wait("signal", self.id(), || core.port.signals[signal as usize].take(), deserted)
    }

    /// Reads and clears a register, if a signal is pending.
    pub fn poll_signal(&self, signal: Signal) -> Result<Option<u32>> {
        self.core.poll().map(|()| self.core.port.signals[signal as usize].take())
    }

    /// Arrives at the barrier of all SPEs in the job, and returns at once.
    ///
    /// The barrier has registers of its own. What an SPE did before arriving is seen by all after
    /// their [`wait_barrier`](Self::wait_barrier), but its transfers may still be in flight.
    ///
    /// # Errors
    ///
    /// If the SPE has arrived already and not passed.
    #[inline]
    pub fn arrive(&self) -> Result<()> {
        self.arrive_with(|_| None)
    }

    /// Arrives once the earlier commands of `tag` are complete, as [`signal_after`](Self::signal_after)
    /// sends.
    pub fn arrive_after(&self, tag: Tag) -> Result<()> {
        self.arrive_with(|_| Some(tag))
    }

    /// Arrives with the signal to each SPE, this one too, held behind the tag that `after` gives.
    #[inline]
    pub fn arrive_with(&self, after: impl Fn(usize) -> Option<Tag>) -> Result<()> {
        let (core, start, mut seat) = (&self.core, self.core.now(), self.core.seat.get());
        if seat.arrived {
            return Err(Error::BarrierOrder { spe: self.id() });
        }
        let signals = core.machine.barrier.arrive(&mut seat);
        core.seat.set(seat);
        signals.for_each(|(peer, register, bits)| core.send(peer, register, bits, after(peer)));
        Doorbell::ring_all(core.machine.eib.ports[..self.count()].iter().map(|port| &*port.bell));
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
        self.core.poll().map(|()| self.try_pass())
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
        let deserted = || core.finished() & !core.machine.barrier.arrivals(&core.seat.get()) != 0;
        core.wait("barrier", self.id(), || self.try_pass().then_some(()), deserted)
    }

    #[inline]
    fn check_arrived(&self) -> Result<()> {
        if self.core.seat.get().arrived {
            Ok(())
        } else {
            Err(Error::BarrierOrder { spe: self.id() })
        }
    }

    #[inline]
    fn try_pass(&self) -> bool {
        let mut seat = self.core.seat.get();
        let passed = self.core.machine.barrier.poll(&mut seat);
        self.core.seat.set(seat);
        passed
    }
}
