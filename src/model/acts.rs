//! A job's script in the terms of one machine: stages have times, and barriers are their signals.

use std::collections::{BTreeSet, HashMap};

use super::bus::Order;
use super::machine::{Barrier, Model, check_time};
use super::recording::{Price, Recording};
use crate::eib::{Tag, Tags};
use crate::spe::{DEPTHS, Event, Inbox, Scene, tree};
use crate::{Error, Result};

pub enum Act {
    Enter(&'static str),
    Compute(f64),
    Leave(&'static str, usize),
    Issue(Order),
    All(Tags),
    Any(Tags),
    /// A wait for messages that are each sent once.
    Receive(Vec<usize>, &'static str),
    /// A wait for room in a mailbox of some depth, and for a word in it. All its words have one message's number.
    Reserve(usize, usize),
    Collect(usize),
}

pub struct Stagehand<'a> {
    pub model: &'a Model,
    pub recording: &'a Recording,
    /// What limits the meaning of some stages' times.
    pub remarks: BTreeSet<String>,
}

/// The acts of one SPE or the PPE, as they are made.
struct Part<'a> {
    model: &'a Model,
    scene: &'a Scene,
    /// The number of each barrier signal, by its round, its sender and its receiver.
    signals: &'a mut HashMap<[usize; 3], usize>,
    id: usize,
    acts: Vec<Act>,
    round: usize,
    /// If it has arrived and not passed: whether it signalled itself.
    arrival: Option<bool>,
}

impl Stagehand<'_> {
    /// The acts of each SPE and then those of the PPE, and the number of their messages.
    pub fn acts(&mut self, scene: &Scene) -> Result<(Vec<Vec<Act>>, usize)> {
        let (model, mut signals, mut all) = (self.model, HashMap::new(), Vec::new());
        let arrivals =
            |events: &Vec<_>| events.iter().filter(|it| matches!(it, Event::Arrive(_))).count();
        let rounds = scene.spes.iter().map(arrivals).min();
        for (id, events) in scene.spes.iter().chain([&scene.ppe]).enumerate() {
            let signals = &mut signals;
            let (mut part, mut kernel) = (
                Part { model, scene, signals, id, acts: Vec::new(), round: 0, arrival: None },
                None,
            );
            for event in events {
                match *event {
                    Event::Enter(name) => part.acts.push(Act::Enter(name)),
                    Event::Kernel(number) => kernel = Some(number),
                    Event::Leave(name, size) => {
                        let time = self.cycles(name, size, kernel.take())? / model.clock;
                        check_time(time)?;
                        part.acts.extend([Act::Compute(time), Act::Leave(name, size)]);
                    }
                    Event::Copy { tag, route, rows, row_bytes } => {
                        part.acts.push(Act::Issue(Order::Copy { tag, route, rows, row_bytes }));
                    }
                    Event::All(tags) => part.acts.push(Act::All(tags)),
                    Event::Any(tags) => part.acts.push(Act::Any(tags)),
                    Event::Signal { message, peer, after } => {
                        part.acts.push(Act::Issue(Order::Message {
                            message,
                            peer: Some(peer),
                            after,
                        }));
                    }
                    Event::Read(ref messages) => {
                        part.acts.push(Act::Receive(messages.clone(), "signal"))
                    }
                    Event::Post(to) => {
                        let (message, peer) = part.mailbox(to);
                        part.acts.push(Act::Reserve(message, DEPTHS[usize::from(peer.is_none())]));
                        part.acts.push(Act::Issue(Order::Message { message, peer, after: None }));
                    }
                    Event::Collect(from) => part.acts.push(Act::Collect(part.mailbox(from).0)),
                    Event::Arrive(ref after) => part.arrive(after),
                    Event::Pass => part.pass(),
                }
            }
            // In a tree, the others need it to relay.
            if model.barrier == Barrier::Tree && Some(part.round) <= rounds {
                part.pass();
            }
            part.acts.push(Act::All(Tags::ALL));
            all.push(part.acts);
        }
        Ok((all, scene.messages + 2 * scene.spes.len() + signals.len()))
    }

    fn cycles(&mut self, stage: &'static str, size: usize, kernel: Option<usize>) -> Result<f64> {
        let simulated = || {
            let Price { cycles, is_exact, fits } = self.recording.price(kernel?);
            if !is_exact {
                self.remarks.insert(format!(
                    "The scalar arithmetic and closures of the stage {stage} take no time here."
                ));
            }
            if !fits {
                self.remarks.insert(format!(
                    "With its code and tables, the stage {stage} would not fit in a local store."
                ));
            }
            Some(cycles as f64)
        };
        self.model.price(stage, size).or_else(simulated).ok_or(Error::Unpriced { stage })
    }
}

impl Part<'_> {
    /// Its number among the messages, and the SPE that reads it.
    fn mailbox(&self, inbox: Inbox) -> (usize, Option<usize>) {
        match inbox {
            Inbox::Inbound(spe) => (self.scene.messages + 2 * spe, Some(spe)),
            Inbox::Outbound(spe) => (self.scene.messages + 2 * spe + 1, None),
            Inbox::Register(..) => unreachable!("that is no mailbox"),
        }
    }

    fn signal(&mut self, from: usize, to: usize) -> usize {
        let next = self.scene.messages + 2 * self.scene.spes.len() + self.signals.len();
        *self.signals.entry([self.round, from, to]).or_insert(next)
    }

    fn send(&mut self, peer: usize, after: Option<Tag>) {
        let message = self.signal(self.id, peer);
        self.acts.push(Act::Issue(Order::Message { message, peer: Some(peer), after }));
    }

    fn receive(&mut self, peers: impl Iterator<Item = usize>) {
        let messages = peers.map(|peer| self.signal(peer, self.id)).collect();
        self.acts.push(Act::Receive(messages, "barrier"));
    }

    fn children(&self) -> std::ops::Range<usize> {
        tree::children(self.id, self.scene.spes.len())
    }

    fn arrive(&mut self, after: &[Option<Tag>]) {
        let (id, to_itself) = (self.id, after[self.id].is_some());
        (self.round, self.arrival) = (self.round + 1, Some(to_itself));
        if self.model.barrier == Barrier::Signal {
            let peers = (id + 1..after.len()).chain(0..id + usize::from(to_itself));
            return peers.for_each(|peer| self.send(peer, after[peer]));
        }
        self.acts
            .push(Act::All(after.iter().flatten().fold(Tags::default(), |all, &tag| all | tag)));
        if let Some(parent) = tree::parent(id).filter(|_| self.children().is_empty()) {
            self.send(parent, None);
        }
    }

    fn pass(&mut self) {
        let (id, Some(to_itself)) = (self.id, self.arrival.take()) else { return };
        if self.model.barrier == Barrier::Signal {
            return self
                .receive((0..self.scene.spes.len()).filter(|&peer| peer != id || to_itself));
        }
        self.receive(self.children());
        if let Some(parent) = tree::parent(id) {
            if !self.children().is_empty() {
                self.send(parent, None);
            }
            self.receive([parent].into_iter());
        }
        self.children().for_each(|child| self.send(child, None));
    }
}
