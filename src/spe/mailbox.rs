//! Mailboxes: short queues of 32-bit words, to each SPE and from it to the caller.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use crossbeam_channel::{Receiver, Sender};

use super::Spe;
use super::machine::Machine;
use super::script::{Inbox, PPE};
use crate::sync::{Doorbell, Spin};
use crate::{Error, Result};

/// The words that an inbound mailbox holds, and an outbound one.
pub const DEPTHS: [usize; 2] = [4, 1];

type Mailbox = (Sender<u32>, Receiver<u32>);

pub struct Mailboxes {
    inbound: Box<[Mailbox]>,
    outbound: Box<[Mailbox]>,
    /// A bit for each thread that waits for a mailbox. Any change to any mailbox rings them all.
    waiters: AtomicU64,
    /// Whether the caller is running code that can use the mailboxes.
    pub ppe_present: AtomicBool,
}

impl Mailboxes {
    pub fn new(spes: usize) -> Self {
        let of_depth = |depth| (0..spes).map(|_| crossbeam_channel::bounded(depth)).collect();
        Self {
            inbound: of_depth(DEPTHS[0]),
            outbound: of_depth(DEPTHS[1]),
            waiters: 0.into(),
            ppe_present: false.into(),
        }
    }

    /// Drops unread words, between jobs.
    pub fn reset(&self) {
        for (_, receiver) in self.inbound.iter().chain(&self.outbound) {
            while !receiver.is_empty() && receiver.try_recv().is_ok() {}
        }
    }
}

impl Machine {
    fn mailbox(&self, inbox: Inbox) -> &Mailbox {
        match inbox {
            Inbox::Inbound(spe) => &self.mailboxes.inbound[spe],
            Inbox::Outbound(spe) => &self.mailboxes.outbound[spe],
            Inbox::Register(..) => unreachable!("that is no mailbox"),
        }
    }

    /// Has thread `id` write a word, if there is room.
    fn try_post(&self, id: usize, to: Inbox, word: u32) -> Option<()> {
        self.scribe.send(id, (to, None), || self.mailbox(to).0.try_send(word).ok())
    }

    /// Has thread `id` read a word, if there is one.
    fn try_collect(&self, id: usize, from: Inbox) -> Option<u32> {
        self.scribe.receive(id, from, || self.mailbox(from).1.try_recv().ok())
    }

    /// Rings every thread that waits for a mailbox.
    fn ring_mail_waiters(&self) {
        // The mask is read lazily, and so after the fence of the ring.
        let waiters = std::iter::once_with(|| self.mailboxes.waiters.load(Relaxed));
        let ids = waiters.flat_map(|mask| (0..=PPE).filter(move |id| mask >> id & 1 != 0));
        Doorbell::ring_all(
            ids.map(|id| if id == PPE { &*self.caller } else { &*self.eib.ports[id].bell }),
        );
    }

    /// Has thread `id` use a mailbox: by `attempt`, or if that fails, by `wait`.
    fn mail<R>(
        &self,
        id: usize,
        attempt: impl Fn() -> Option<R>,
        wait: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        self.note_message();
        let result = attempt().map(Ok).unwrap_or_else(|| {
            self.mailboxes.waiters.fetch_or(1 << id, Relaxed);
            let result = wait();
            self.mailboxes.waiters.fetch_and(!(1 << id), Relaxed);
            result
        });
        self.ring_mail_waiters();
        result
    }
}

impl Spe<'_, '_> {
    fn mail<R>(
        &self,
        spe: usize,
        attempt: impl Fn() -> Option<R>,
        deserted: impl Fn() -> bool,
    ) -> Result<R> {
        self.core
            .machine
            .mail(self.id(), &attempt, || self.core.wait("mailbox", spe, &attempt, deserted))
    }

    fn ppe_is_gone(&self) -> bool {
        !self.core.machine.mailboxes.ppe_present.load(Acquire)
    }

    /// Waits for a word in this SPE's inbound mailbox.
    ///
    /// # Errors
    ///
    /// If nobody is left who could send one.
    pub fn read_mail(&self) -> Result<u32> {
        self.mail(
            self.id(),
            || self.core.machine.try_collect(self.id(), Inbox::Inbound(self.id())),
            || self.ppe_is_gone() && self.core.is_last(),
        )
    }

    /// Takes a word from this SPE's inbound mailbox, if there is one.
    pub fn poll_mail(&self) -> Result<Option<u32>> {
        self.core.poll()?;
        let (_, inbound) = &self.core.machine.mailboxes.inbound[self.id()];
        if inbound.is_empty() { Ok(None) } else { self.read_mail().map(Some) }
    }

    /// Writes to the inbound mailbox of SPE `peer`. Waits while that holds four words.
    ///
    /// # Errors
    ///
    /// If the job has no such SPE, or it has finished and its mailbox is full.
    pub fn send_mail(&self, peer: usize, word: u32) -> Result<()> {
        self.core.check_peer(peer)?;
        self.mail(
            peer,
            || self.core.machine.try_post(self.id(), Inbox::Inbound(peer), word),
            || peer == self.id() || self.core.finished() >> peer & 1 != 0,
        )
    }

    /// Writes to this SPE's outbound mailbox, which the [`Ppe`] reads. Waits while it holds a word.
    ///
    /// # Errors
    ///
    /// If it is full and the caller has stopped reading.
    pub fn send_mail_to_ppe(&self, word: u32) -> Result<()> {
        let post = || self.core.machine.try_post(self.id(), Inbox::Outbound(self.id()), word);
        self.mail(self.id(), post, || self.ppe_is_gone())
    }
}

/// The calling thread during a job: the Cell's PowerPC element, at the other end of the mailboxes.
///
/// ```
/// cellrt::Runtime::new()?.job().run_beside(
///     [()],
///     |spe, ()| spe.send_mail_to_ppe(spe.read_mail()? + 1),
///     |ppe| {
///         ppe.send_mail(0, 41)?;
///         assert_eq!(ppe.read_mail(0)?, 42);
///         Ok(())
///     },
/// )?;
/// # Ok::<(), cellrt::Error>(())
/// ```
pub struct Ppe<'job> {
    machine: &'job Machine,
    count: usize,
    job: u64,
    /// Not `Sync`, and so neither is this: only one thread may wait behind the caller's bell.
    spin: &'job dyn Fn() -> Spin,
}

impl<'job> Ppe<'job> {
    /// Runs the caller's part in job number `job`, for which `ppe_present` has been set.
    pub(super) fn play(
        machine: &'job Machine,
        count: usize,
        job: u64,
        spin: &'job dyn Fn() -> Spin,
        part: impl FnOnce(&Self) -> Result<()>,
    ) {
        machine.attempt(|| part(&Self { machine, count, job, spin }));
        machine.mailboxes.ppe_present.store(false, Release);
        machine.ring_mail_waiters();
    }

    fn mail<R>(&self, spe: usize, attempt: impl Fn() -> Option<R> + Copy) -> Result<R> {
        Error::check_range("the number of an SPE in this job", 0, self.count - 1, spe)?;
        let machine = self.machine;
        let look = || {
            machine.expect("mailbox", spe, attempt, || machine.desks[spe].has_finished(self.job))
        };
        machine.mail(PPE, attempt, || machine.caller.wait((self.spin)(), look))
    }

    /// Writes to the inbound mailbox of SPE `spe`. Waits while that holds four words.
    ///
    /// # Errors
    ///
    /// If the job has no such SPE, or it has finished and its mailbox is full.
    pub fn send_mail(&self, spe: usize, word: u32) -> Result<()> {
        self.mail(spe, || self.machine.try_post(PPE, Inbox::Inbound(spe), word))
    }

    /// Waits for a word in the outbound mailbox of SPE `spe`.
    ///
    /// # Errors
    ///
    /// If the job has no such SPE, or it has finished without sending one.
    pub fn read_mail(&self, spe: usize) -> Result<u32> {
        self.mail(spe, || self.machine.try_collect(PPE, Inbox::Outbound(spe)))
    }
}
