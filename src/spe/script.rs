//! What the threads of a job asked for, in their own order and without times, for the timing model to replay.
//!
//! Only the runtime of a `Recorder` keeps a script. Its commands complete as they are issued, under the script's
//! lock. So a script is the same on every host, and whoever holds the lock has a local store to itself.

#![cfg_attr(not(feature = "model"), allow(dead_code, reason = "only the model reads scripts"))]

use std::collections::HashMap;

use parking_lot::{Mutex, MutexGuard};

use super::MAX_SPES;
use crate::Simd;
use crate::eib::{Route, Signal, Tag, Tags};

/// The caller's number among the threads of a job.
pub const PPE: usize = MAX_SPES;

#[derive(Clone)]
pub enum Event {
    /// A stage begins, and ends.
    Enter(&'static str),
    Leave(&'static str, usize),
    /// The stage is this one of the script's kernels.
    Kernel(usize),
    Copy {
        tag: Tag,
        route: Route,
        rows: usize,
        row_bytes: usize,
    },
    /// A wait for all of these tags, or for any.
    All(Tags),
    Any(Tags),
    /// A signal, by its number, that may be held behind a tag; and a read of a register, with the signals that it took.
    Signal {
        message: usize,
        peer: usize,
        after: Option<Tag>,
    },
    Read(Vec<usize>),
    /// A word into a mailbox, and out of it.
    Post(Inbox),
    Collect(Inbox),
    /// For each SPE, the tag that the signal to it is held behind.
    Arrive(Vec<Option<Tag>>),
    Pass,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Inbox {
    Register(usize, Signal),
    Inbound(usize),
    Outbound(usize),
}

/// One job.
#[derive(Clone, Default)]
pub struct Scene {
    pub spes: Vec<Vec<Event>>,
    pub ppe: Vec<Event>,
    /// The number of signals.
    pub messages: usize,
}

#[derive(Default)]
pub struct Script {
    pub scenes: Vec<Scene>,
    current: Scene,
    unread: HashMap<Inbox, Vec<usize>>,
    #[cfg(feature = "model")]
    pub kernels: super::taping::Kernels,
}

impl Script {
    pub fn push(&mut self, actor: usize, event: Event) {
        let Scene { spes, ppe, .. } = &mut self.current;
        spes.resize(MAX_SPES, Vec::new());
        spes.get_mut(actor).unwrap_or(ppe).push(event);
    }
}

/// Keeps a script, or does nothing.
#[derive(Default)]
pub struct Scribe(Option<Mutex<Script>>);

impl Scribe {
    pub fn new(is_on: bool) -> Self {
        Self(is_on.then(Mutex::default))
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        cfg!(feature = "model") && self.0.is_some()
    }

    /// The back end of a runtime with a script.
    pub fn simd(&self) -> Option<Simd> {
        #[cfg(feature = "model")]
        return self.is_on().then_some(Simd::Spu);
        #[cfg(not(feature = "model"))]
        None
    }

    /// The jobs that have ended, and their kernels.
    #[cfg(feature = "model")]
    pub fn take(&self) -> (Vec<Scene>, Vec<std::sync::Arc<super::Taped>>) {
        let mut script = self.script().expect("a recorder has one");
        // A job that is running keeps its kernels.
        let kernels = match script.current.spes.is_empty() {
            true => std::mem::take(&mut script.kernels.all),
            false => script.kernels.all.clone(),
        };
        (std::mem::take(&mut script.scenes), kernels)
    }

    #[inline(always)]
    pub fn script(&self) -> Option<MutexGuard<'_, Script>> {
        self.0.as_ref().filter(|_| self.is_on()).map(Mutex::lock)
    }

    #[inline(always)]
    pub fn note(&self, actor: usize, event: impl FnOnce() -> Event) {
        // Making the event may call a program's closure, which may note things too.
        if let Some((event, mut script)) = self.is_on().then(event).zip(self.script()) {
            script.push(actor, event);
        }
    }

    /// Notes a message, if the `attempt` to send it succeeds.
    #[inline(always)]
    pub fn send(
        &self,
        actor: usize,
        (to, after): (Inbox, Option<Tag>),
        attempt: impl FnOnce() -> Option<()>,
    ) -> Option<()> {
        let script = self.script();
        attempt()?;
        if let Some(mut script) = script {
            let (message, mut event) = (script.current.messages, Event::Post(to));
            if let Inbox::Register(peer, _) = to {
                script.current.messages += 1;
                script.unread.entry(to).or_default().push(message);
                event = Event::Signal { message, peer, after };
            }
            script.push(actor, event);
        }
        Some(())
    }

    /// Notes a read, if the `attempt` at it succeeds.
    #[inline(always)]
    pub fn receive(
        &self,
        actor: usize,
        from: Inbox,
        attempt: impl FnOnce() -> Option<u32>,
    ) -> Option<u32> {
        let script = self.script();
        let word = attempt()?;
        if let Some(mut script) = script {
            let event = script.unread.remove(&from).map_or(Event::Collect(from), Event::Read);
            script.push(actor, event);
        }
        Some(word)
    }

    /// Ends a job on so many SPEs. One that failed is forgotten.
    #[inline(always)]
    pub fn end_job(&self, spes: impl FnOnce() -> usize, has_failed: bool) {
        if let Some(mut script) = self.script() {
            let mut scene = std::mem::take(&mut script.current);
            scene.spes.resize(spes(), Vec::new());
            script.scenes.extend((!has_failed).then_some(scene));
            script.unread.clear();
            #[cfg(feature = "model")]
            script.kernels.end_job();
        }
    }
}
