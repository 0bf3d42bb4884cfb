//! Writing down what a kernel does to a local store.
//!
//! Kernels move vectors through plain pointers, which no back end sees. So the store is filled with *tags*:
//! NaNs whose payloads name their own places. Arithmetic returns a tag that names its node. A place's tag
//! among its inputs reveals a load, and any other tag in a place at the end of a pass reveals a store. What is
//! no tag came from a plan's tables, and is a literal.

use std::array::from_fn;
use std::cell::RefCell;
use std::collections::HashMap;

/// The 16 bytes of a register, or of a place in a local store.
pub type Quad = [u32; 4];

/// A load or a shuffle that was last used within so many nodes counts as still being in a register.
const RECENT: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Add,
    Sub,
    Mul,
    MulAdd,
    MulSub,
    NegMulAdd,
}

impl Math {
    pub fn of(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::MulAdd => a.mul_add(b, c),
            Self::MulSub => a.mul_add(b, -c),
            Self::NegMulAdd => (-a).mul_add(b, c),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Node(usize),
    Literal(Quad),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Action {
    /// These have a place, in quads.
    Load(usize),
    Store(usize),
    /// Picks four of the eight words of two sources.
    Shuffle([u8; 4]),
    Math(Math),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node {
    pub action: Action,
    pub sources: Vec<Source>,
}

/// Each node follows its sources. Loads read what the store held before the pass.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Pass {
    pub nodes: Vec<Node>,
    /// The nodes from here on were found in the store afterwards, and so have no order of their own.
    pub ordered: usize,
}

pub struct Tape {
    store: *mut [Quad],
    is_double: bool,
    /// The tags of all places.
    blank: Vec<Quad>,
    passes: Vec<Pass>,
    nodes: Vec<Node>,
    /// The name of this pass's first node. Places have the names from 1.
    first: usize,
    /// Loads and shuffles, each with its index and the time of its last use.
    known: HashMap<Node, [usize; 2]>,
    /// How many of the back end's functions are open.
    depth: i32,
}

thread_local!(pub(super) static TAPE: RefCell<Option<Tape>> = const { RefCell::new(None) });

/// Works on this thread's tape, if it has one.
pub fn with<R>(work: impl FnOnce(&mut Tape) -> R) -> Option<R> {
    TAPE.with_borrow_mut(|tape| tape.as_mut().map(work))
}

/// Enters (1) or leaves (-1) a function of the back end. Each outermost one is a pass.
pub fn cross(step: i32) {
    with(|tape| {
        if tape.depth.min(tape.depth + step) == 0 {
            tape.end_pass();
        }
        tape.depth += step;
    });
}

/// The passes of `kernel`, which must be within a rehearsal if it may panic. It leaves tags in the store.
///
/// # Safety
///
/// The store is valid, and nothing but `kernel` touches it meanwhile.
pub unsafe fn record(store: *mut [Quad], is_double: bool, kernel: impl FnOnce()) -> Vec<Pass> {
    let blank: Vec<_> = (1..=store.len()).map(|name| tag(name, is_double)).collect();
    // SAFETY: the caller's promise.
    unsafe { (*store).copy_from_slice(&blank) };
    let (first, (passes, nodes, known)) = (store.len() + 1, Default::default());
    TAPE.set(Some(Tape { store, is_double, blank, passes, nodes, first, known, depth: 0 }));
    kernel();
    let mut tape = TAPE.take().expect("it was inserted");
    tape.end_pass();
    tape.passes
}

const SINGLE_NAN: u32 = 0x7fc0_0000;
const DOUBLE_NAN: u32 = 0x7ff8_0000;

/// Each lane's payload is the name, and the number of the lane's first word.
fn tag(name: usize, is_double: bool) -> Quad {
    assert!(name < 1 << 20, "no kernel within a local store has so many operations");
    let payload = |word: u32| (name as u32) << 2 | word;
    match is_double {
        true => [payload(0), DOUBLE_NAN, payload(2), DOUBLE_NAN],
        false => from_fn(|word| SINGLE_NAN | payload(word as u32)),
    }
}

impl Tape {
    pub fn math(&mut self, math: Math, inputs: [Quad; 3]) -> Quad {
        let count = if matches!(math, Math::Add | Math::Sub | Math::Mul) { 2 } else { 3 };
        let sources = inputs[..count].iter().map(|&quad| self.source(quad)).collect();
        self.nodes.push(Node { action: Action::Math(math), sources });
        tag(self.first + self.nodes.len() - 1, self.is_double)
    }

    /// Brings these lanes together in one register.
    pub fn settle(&mut self, quad: Quad) -> Quad {
        match self.source(quad) {
            Source::Node(index) => tag(self.first + index, self.is_double),
            Source::Literal(quad) => quad,
        }
    }

    /// The name that a word is tagged with, and which word of that value it is.
    fn untag(&self, quad: Quad, word: usize) -> Option<(usize, u8)> {
        let payload = match self.is_double {
            true if quad[word | 1] & DOUBLE_NAN == DOUBLE_NAN => quad[word & 2] | word as u32 & 1,
            false if quad[word] & SINGLE_NAN == SINGLE_NAN => quad[word] << 10 >> 10,
            _ => return None,
        };
        // A value that the stack carried over from an earlier pass is lost.
        let name = payload as usize >> 2;
        let is_known = (1..=self.blank.len()).contains(&name)
            || (self.first..self.first + self.nodes.len()).contains(&name);
        is_known.then_some((name, payload as u8 & 3))
    }

    /// One value with these lanes, by as many loads and shuffles as that takes.
    fn source(&mut self, quad: Quad) -> Source {
        let tags: [_; 4] = from_fn(|word| self.untag(quad, word));
        let literal = Source::Literal(from_fn(|i| if tags[i].is_some() { 0 } else { quad[i] }));
        let mut words: [_; 4] = from_fn(|i| match tags[i] {
            None => (literal, i as u8),
            Some((name, word)) if name >= self.first => (Source::Node(name - self.first), word),
            Some((name, word)) => (self.reuse(Action::Load(name - 1), &[]), word),
        });
        while words != from_fn(|i| (words[0].0, i as u8)) {
            let a = words[0].0;
            let b = words.iter().map(|word| word.0).find(|&it| it != a).unwrap_or(a);
            let picks = words.map(|(it, word)| {
                if it == a {
                    word
                } else if it == b {
                    4 + word
                } else {
                    0
                }
            });
            let both = self.reuse(Action::Shuffle(picks), &[a, b]);
            words =
                from_fn(|i| if [a, b].contains(&words[i].0) { (both, i as u8) } else { words[i] });
        }
        words[0].0
    }

    fn reuse(&mut self, action: Action, sources: &[Source]) -> Source {
        let (node, now) = (Node { action, sources: sources.into() }, self.nodes.len());
        let recent = self.known.get(&node).filter(|[_, used]| now - used <= RECENT);
        let index = recent.map_or(now, |&[index, _]| index);
        if index == now {
            self.nodes.push(node.clone());
        }
        self.known.insert(node, [index, now]);
        Source::Node(index)
    }

    fn end_pass(&mut self) {
        let ordered = self.nodes.len();
        for place in 0..self.blank.len() {
            let (quad, blank) = (self.store.cast::<Quad>().wrapping_add(place), self.blank[place]);
            // SAFETY: the promise of `record`'s caller. Only what the kernel has written is written again.
            if let Some(found) = unsafe { (*quad != blank).then(|| quad.replace(blank)) } {
                let source = self.source(found);
                self.nodes.push(Node { action: Action::Store(place), sources: vec![source] });
            }
        }
        self.first += self.nodes.len();
        self.known.clear();
        if !self.nodes.is_empty() {
            self.passes.push(Pass { nodes: std::mem::take(&mut self.nodes), ordered });
        }
    }
}
