//! Playing the acts of all SPEs against one clock.

use super::acts::{Act, Stagehand};
use super::bus::{Bus, Command, Order};
use super::machine::Model;
use super::recording::Recording;
use crate::eib::Tags;
use crate::trace::{Interval, Kind, Timeline, TimelineLayer};
use crate::{Error, Result};

/// A [`Recording`]'s nanoseconds on a [`Model`]. Its jobs follow each other with nothing in between.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Times {
    /// From the PPE's first mail to the last that it receives.
    pub total: f64,
    /// Each SPE's time in the jobs.
    pub spes: Vec<f64>,
}

impl Model {
    /// Replays a recording.
    ///
    /// # Errors
    ///
    /// If a job has more SPEs than this machine, a stage has no [cost](Self::stage), or a rate or a time is out of range.
    pub fn times(&self, recording: &Recording) -> Result<Times> {
        self.replay(recording, 0).map(|(times, _)| times)
    }

    /// The same, with a timeline. That keeps as many intervals as a [`TimelineLayer`] does.
    pub fn timeline(&self, recording: &Recording) -> Result<(Times, Timeline)> {
        self.replay(recording, TimelineLayer::CAPACITY)
    }

    fn replay(&self, recording: &Recording, capacity: usize) -> Result<(Times, Timeline)> {
        self.check()?;
        let mut stagehand = Stagehand { model: self, recording, remarks: Default::default() };
        let (mut times, mut log) =
            (Times::default(), Log { timeline: Timeline::default(), capacity });
        for scene in &recording.scenes {
            let spes = scene.spes.len();
            Error::check_range("the number of SPEs in a job on this model", 1, self.spes, spes)?;
            let ((acts, messages), start) = (stagehand.acts(scene)?, times.total + self.mail);
            let (bus, counts) = (Bus::new(self, spes), vec![Count::default(); messages]);
            let ends = Play {
                model: self,
                spes,
                now: start,
                bus,
                counts,
                has_made_room: false,
                log: &mut log,
            }
            .run(&acts)?;
            times.spes.resize(times.spes.len().max(spes), 0.0);
            times.spes.iter_mut().zip(&ends[..spes]).for_each(|(sum, end)| *sum += end - start);
            let heard = ends[..spes].iter().map(|end| end + self.mail);
            times.total = heard.fold(ends[spes], f64::max);
        }
        let label = format!(
            "Modelled on a {}, and not measured. The PPE's own work takes no time here.",
            self.name
        );
        log.timeline.remarks = [label].into_iter().chain(stagehand.remarks).collect();
        Ok((times, log.timeline))
    }
}

struct Log {
    timeline: Timeline,
    capacity: usize,
}

impl Log {
    fn push(
        &mut self,
        spe: usize,
        (kind, name): (Kind, &str),
        span: [f64; 2],
        details: &[(&'static str, Option<usize>)],
    ) {
        if self.timeline.intervals.len() == self.capacity {
            self.timeline.dropped += 1;
            return;
        }
        let [start, end] = span.map(|ns| ns.round() as u64);
        let details =
            details.iter().filter_map(|&(key, value)| Some((key, value? as u64))).collect();
        self.timeline.intervals.push(Interval {
            spe,
            kind,
            name: name.into(),
            ns: start..end,
            details,
        });
    }
}

/// An SPE, or the PPE.
struct Actor<'a> {
    id: usize,
    acts: &'a [Act],
    /// When it is done with its last act.
    free: f64,
    /// The stages that are open, and since when.
    stages: Vec<(&'static str, f64)>,
    ended: Option<f64>,
}

/// The words of a message that have arrived and are unread, and those that have a place in a mailbox.
#[derive(Clone, Copy, Default)]
struct Count {
    arrived: usize,
    placed: usize,
}

struct Play<'a> {
    model: &'a Model,
    spes: usize,
    now: f64,
    bus: Bus<'a>,
    /// By the numbers of the messages.
    counts: Vec<Count>,
    /// Whether an actor that has had its turn might go on now.
    has_made_room: bool,
    log: &'a mut Log,
}

impl Play<'_> {
    /// Returns when each actor ended.
    fn run(mut self, acts: &[Vec<Act>]) -> Result<Vec<f64>> {
        let start = self.now;
        let actor = |(id, acts)| Actor { id, acts, free: start, stages: Vec::new(), ended: None };
        let mut actors: Vec<_> = acts.iter().map(Vec::as_slice).enumerate().map(actor).collect();
        loop {
            for actor in actors.iter_mut().filter(|it| it.ended.is_none()) {
                while actor.free <= self.now && self.step(actor) {}
                if actor.acts.is_empty() && self.bus.is_empty(actor.id) {
                    actor.ended = Some(self.now);
                    self.note(actor.id, (Kind::Job, "job"), start, &[]);
                }
            }
            if std::mem::take(&mut self.has_made_room) {
                continue;
            }
            let Some(spe) = actors.iter().position(|it| it.ended.is_none()) else {
                return Ok(actors.iter().filter_map(|it| it.ended).collect());
            };
            let busy = actors.iter().map(|it| it.free).filter(|&free| free > self.now);
            let (then, mut landed) = (busy.fold(self.bus.plan(self.now), f64::min), Vec::new());
            if then.is_infinite() {
                return Err(Error::Deserted { spe, on: "barrier or mailbox" });
            }
            let now = std::mem::replace(&mut self.now, then);
            self.bus.advance([now, then], |actor, command| landed.push((actor, command)));
            landed.into_iter().for_each(|(actor, command)| self.land(actor, command));
        }
    }

    /// Does the actor's next act, and says whether it could.
    fn step(&mut self, actor: &mut Actor) -> bool {
        let (id, now, Some((act, rest))) = (actor.id, self.now, actor.acts.split_first()) else {
            return false;
        };
        let (is_ready, tags) = match *act {
            Act::Issue(_) => (self.bus.has_room(id), Tags::default()),
            Act::All(tags) => (self.bus.idle(id, tags) == tags, tags),
            Act::Any(tags) => (tags.is_empty() || !self.bus.idle(id, tags).is_empty(), tags),
            Act::Receive(ref messages, _) => {
                (messages.iter().all(|&it| self.counts[it].arrived > 0), Tags::default())
            }
            Act::Reserve(mailbox, depth) => (self.counts[mailbox].placed < depth, Tags::default()),
            Act::Collect(mailbox) => (self.counts[mailbox].arrived > 0, Tags::default()),
            _ => (true, Tags::default()),
        };
        if !is_ready {
            return false;
        }
        match act {
            _ if actor.free == now => {}
            Act::Reserve(..) | Act::Collect(_) => {
                self.note(id, (Kind::Wait, "mailbox wait"), actor.free, &[])
            }
            Act::Receive(_, on) => {
                self.note(id, (Kind::Wait, &format!("{on} wait")), actor.free, &[])
            }
            _ => self.note(
                id,
                (Kind::Stall, "DMA stall"),
                actor.free,
                &[("tags", Some(tags.0 as usize))],
            ),
        }
        (actor.acts, actor.free) = (rest, now);
        match *act {
            Act::Enter(name) => actor.stages.push((name, now)),
            Act::Compute(time) => actor.free += time,
            Act::Leave(name, size) => {
                let at = actor.stages.iter().rposition(|it| it.0 == name).expect("it was entered");
                self.note(
                    id,
                    (Kind::Stage, name),
                    actor.stages.remove(at).1,
                    &[("size", Some(size))],
                );
            }
            Act::Issue(order) => {
                self.bus.issue(id, order, now);
                actor.free += self.model.issue;
            }
            Act::Reserve(mailbox, _) => self.counts[mailbox].placed += 1,
            Act::Collect(mailbox) => {
                let Count { arrived, placed } = self.counts[mailbox];
                self.counts[mailbox] = Count { arrived: arrived - 1, placed: placed - 1 };
                self.has_made_room = true;
            }
            Act::All(_) | Act::Any(_) | Act::Receive(..) => {}
        }
        true
    }

    fn land(&mut self, actor: usize, Command { order, issued, .. }: Command) {
        match order {
            Order::Copy { tag, route, rows, row_bytes } => {
                let details = [
                    ("peer", route.peer),
                    ("tag", Some(tag.id.into())),
                    ("bytes", Some(rows * row_bytes)),
                ];
                self.note(
                    actor,
                    (Kind::Transfer, if route.get { "get" } else { "put" }),
                    issued,
                    &details,
                );
            }
            Order::Message { message, peer, after } => {
                self.counts[message].arrived += 1;
                let details = [("peer", peer), ("tag", after.map(|tag| tag.id.into()))];
                self.note(actor, (Kind::Signal, "signal"), issued, &details);
            }
        }
    }

    /// Logs an interval of an SPE that ends now.
    fn note(
        &mut self,
        actor: usize,
        what: (Kind, &str),
        start: f64,
        details: &[(&'static str, Option<usize>)],
    ) {
        if actor < self.spes {
            self.log.push(actor, what, [start, self.now], details);
        }
    }
}
