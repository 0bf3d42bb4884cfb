//! An SPE's signals.

use super::Spe;
use super::context::Core;
use super::machine::Machine;
use super::script::Inbox;
use crate::Result;
use crate::eib::{Register, Signal, Tag, Work};
use crate::trace::What;

impl Core<'_> {
    /// Sends at once, and leaves the ring to the caller; or queues the signal behind a tag.
    #[inline]
    pub fn send(&self, peer: usize, register: &Register, bits: u32, after: Option<Tag>) {
        match after {
            // SAFETY: the register belongs to the machine, which outlives every job.
            Some(tag) => unsafe { self.issue(tag.fenced(), Work::Signal { peer, register, bits }) },
            None => register.send(bits),
        }
    }

    #[inline]
    fn take_signal(&self, signal: Signal) -> Option<u32> {
        let take = || self.port.signals[signal as usize].take();
        self.machine.scribe.receive(self.id, Inbox::Register(self.id, signal), take)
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
        self.core.machine.note_message();
        let Machine { eib, scribe, .. } = self.core.machine;
        scribe.send(self.id(), (Inbox::Register(peer, signal), after), || {
            self.core.send(peer, &eib.ports[peer].signals[signal as usize], bits, after);
            Some(())
        });
        Ok(())
    }

    /// Waits for a signal, then reads and clears its register.
    ///
    /// # Errors
    ///
    /// If all other SPEs have finished. And as for every wait and poll, [`Aborted`](crate::Error::Aborted) if another
    /// part of the job has failed.
    pub fn read_signal(&self, signal: Signal) -> Result<u32> {
        let core = &self.core;
        let deserted = || core.is_last() && core.port.outstanding() == 0;
        core.wait("signal", self.id(), || core.take_signal(signal), deserted)
    }

    /// Reads and clears a register, if a signal is pending.
    pub fn poll_signal(&self, signal: Signal) -> Result<Option<u32>> {
        self.core.poll().map(|()| self.core.take_signal(signal))
    }
}
