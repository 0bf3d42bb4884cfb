//! Commands on their way, and their contention.
//!
//! A transfer that its tag lets start flows through ports, rings and perhaps main memory. Each of those
//! divides its rate evenly among its transfers, and a transfer flows at the least of its shares. It completes
//! a latency after its last byte.

use super::machine::Model;
use crate::eib::{LINE, QUEUE_DEPTH, Route, Tag, Tags};

/// The SPEs of a chip.
const CHIP: usize = 8;

#[derive(Clone, Copy)]
pub enum Order {
    Copy {
        tag: Tag,
        route: Route,
        rows: usize,
        row_bytes: usize,
    },
    /// No peer means the PPE.
    Message {
        message: usize,
        peer: Option<usize>,
        after: Option<Tag>,
    },
}

impl Order {
    fn tag(self) -> Option<Tag> {
        match self {
            Self::Copy { tag, .. } => Some(tag),
            Self::Message { after, .. } => after.map(Tag::fenced),
        }
    }
}

#[derive(Clone, Copy)]
enum Phase {
    Held,
    /// The bytes to go, and when they will have gone at the present rates.
    Flowing {
        bytes: f64,
        until: f64,
    },
    Landing {
        until: f64,
    },
}

pub struct Command {
    pub order: Order,
    pub issued: f64,
    phase: Phase,
}

/// What a transfer takes a share of.
#[derive(Clone, Copy)]
enum Link {
    /// An SPE's port: in, and out.
    Port(usize, bool),
    /// Its way from main memory, and to it.
    Way(usize, bool),
    Rings(usize),
    /// A chip's memory, for gets and for puts.
    Memory(usize, bool),
}

impl Link {
    fn of(spe: usize, Route { get, peer }: Route) -> impl Iterator<Item = Self> {
        let far = match peer {
            Some(peer) => [Some(Self::Port(peer, get)), None],
            None => [Some(Self::Way(spe, !get)), Some(Self::Memory(spe / CHIP, !get))],
        };
        [Self::Port(spe, !get), Self::Rings(spe / CHIP)]
            .into_iter()
            .chain(far.into_iter().flatten())
    }

    fn index(self) -> usize {
        match self {
            Self::Port(spe, is_out) => 8 * spe + usize::from(is_out),
            Self::Way(spe, is_out) => 8 * spe + 2 + usize::from(is_out),
            Self::Memory(chip, is_put) => 8 * chip + 4 + usize::from(is_put),
            Self::Rings(chip) => 8 * chip + 6,
        }
    }
}

pub struct Bus<'a> {
    model: &'a Model,
    /// One for each SPE, and a last one for the PPE.
    queues: Vec<Vec<Command>>,
    /// The transfers that flow through each link.
    users: Vec<u32>,
}

impl<'a> Bus<'a> {
    pub fn new(model: &'a Model, spes: usize) -> Self {
        Self { model, queues: (0..=spes).map(|_| Vec::new()).collect(), users: vec![0; 8 * spes] }
    }

    pub fn has_room(&self, actor: usize) -> bool {
        self.queues[actor].len() < QUEUE_DEPTH
    }

    pub fn issue(&mut self, actor: usize, order: Order, now: f64) {
        self.queues[actor].push(Command { order, issued: now, phase: Phase::Held });
    }

    /// Those of `tags` that have no command outstanding.
    pub fn idle(&self, actor: usize, tags: Tags) -> Tags {
        let busy = self.queues[actor].iter().filter_map(|it| it.order.tag());
        Tags(tags.0 & !busy.fold(Tags::default(), |all, tag| all | tag).0)
    }

    pub fn is_empty(&self, actor: usize) -> bool {
        self.queues[actor].is_empty()
    }

    /// Starts what may start, shares out the links, and returns when a command will next change.
    pub fn plan(&mut self, now: f64) -> f64 {
        (0..self.queues.len()).for_each(|actor| self.start(actor, now));
        let (mut next, mut queues) = (f64::INFINITY, std::mem::take(&mut self.queues));
        for (spe, queue) in queues.iter_mut().enumerate() {
            for Command { order, phase, .. } in queue {
                if let (Phase::Flowing { bytes, until }, Order::Copy { route, .. }) =
                    (&mut *phase, order)
                {
                    let shares = Link::of(spe, *route).map(|link| self.share(link));
                    *until = now + *bytes / shares.fold(f64::INFINITY, f64::min);
                }
                if let Phase::Flowing { until, .. } | Phase::Landing { until } = *phase {
                    next = next.min(until);
                }
            }
        }
        self.queues = queues;
        next
    }

    fn start(&mut self, actor: usize, now: f64) {
        let (mut fences, is_ppe) = (crate::eib::Fences::default(), actor + 1 == self.queues.len());
        for Command { order, phase, .. } in &mut self.queues[actor] {
            let is_free = order.tag().is_none_or(|tag| fences.pass(tag));
            order.tag().into_iter().for_each(|tag| fences.add(tag));
            *phase = match (*phase, *order) {
                (Phase::Held, Order::Copy { route, rows, row_bytes, .. }) if is_free => {
                    Link::of(actor, route).for_each(|link| self.users[link.index()] += 1);
                    // The bus carries whole lines.
                    Phase::Flowing {
                        bytes: (rows * row_bytes.next_multiple_of(LINE)) as f64,
                        until: now,
                    }
                }
                (Phase::Held, Order::Message { peer, .. }) if is_free => {
                    let is_far = is_ppe || peer.is_none();
                    Phase::Landing {
                        until: now + if is_far { self.model.mail } else { self.model.signal },
                    }
                }
                (phase, _) => phase,
            };
        }
    }

    /// The rate that a link gives each of its transfers.
    fn share(&self, link: Link) -> f64 {
        let (model, users) = (self.model, |link: Link| f64::from(self.users[link.index()]));
        match link {
            Link::Port(..) => model.port / users(link),
            Link::Way(_, is_out) => model.to_memory[usize::from(is_out)] / users(link),
            Link::Rings(_) => model.rings / users(link),
            Link::Memory(chip, is_put) => match users(Link::Memory(chip, !is_put)) {
                0.0 => model.memory[usize::from(is_put)] / users(link),
                others => model.memory[2] / (users(link) + others),
            },
        }
    }

    /// Goes on from `now` to `then`, which is no later than the plan's next change. Hands over what completes.
    pub fn advance(&mut self, [now, then]: [f64; 2], mut complete: impl FnMut(usize, Command)) {
        for (actor, queue) in self.queues.iter_mut().enumerate() {
            for Command { order, phase, .. } in queue.iter_mut() {
                let (Phase::Flowing { bytes, until }, Order::Copy { route, .. }) = (*phase, *order)
                else {
                    continue;
                };
                *phase = if until > then {
                    Phase::Flowing { bytes: bytes * (until - then) / (until - now), until }
                } else {
                    Link::of(actor, route).for_each(|link| self.users[link.index()] -= 1);
                    Phase::Landing { until: then + self.model.latency }
                };
            }
            let landed = queue
                .extract_if(.., |it| matches!(it.phase, Phase::Landing { until } if until <= then));
            landed.for_each(|command| complete(actor, command));
        }
    }
}
