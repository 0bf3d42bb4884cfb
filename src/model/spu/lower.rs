//! Making loops of a body and its trips: unrolling, addresses and constants.

use std::collections::HashMap;

use super::Tuning;
use super::bodies::{Body, Step, Trip};
use super::isa::Op;
use super::loops::{CURSOR, Loop, Value};
use super::schedule::schedule;
use super::spills::spilled;
use crate::simd::tape::{Action, Quad, Source};

/// The most operations that unrolling may make, and the cycles that each instruction must save to pay for its room.
const UNROLLED: usize = 5000;
const RENT: f64 = 0.05;

/// Pointers and constants may take so many registers for good.
const PINNED: usize = 48;

/// How far a load or a store reaches from its base.
const REACH: i32 = 8 << 10;

/// A literal from the table stays in its register for so many operations.
const RECENT: usize = 256;

/// The loops that run all trips soonest.
pub fn loops(Body { steps, trips }: &Body, is_double: bool) -> Vec<Loop> {
    let unrolled = |factor: usize| -> Vec<Loop> {
        let (whole, rest) = trips.split_at(trips.len() / factor * factor);
        let parts = [(whole, factor), (rest, rest.len())].into_iter().filter(|it| it.1 > 0);
        parts.map(|(trips, factor)| spilled(lower(steps, trips, factor, is_double))).collect()
    };
    let cost = |one: &Loop| {
        let (code, cycles) = schedule(one, Tuning::ALL);
        cycles as f64 * one.trips as f64 + one.pinned.len() as f64 + RENT * code.len() as f64
    };
    let fits =
        |&factor: &usize| factor == 1 || factor <= trips.len() && factor * steps.len() <= UNROLLED;
    let all = [1, 2, 3, 4, 6, 8, 16].into_iter().filter(fits).map(unrolled);
    let weighed = all.map(|loops| (loops.iter().map(cost).sum::<f64>(), loops));
    weighed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("1 fits").1
}

/// One loop that takes `factor` of the trips at a time.
fn lower(steps: &[Step], trips: &[Trip], factor: usize, is_double: bool) -> Loop {
    let mut lowering = Lowering::new(trips.len() / factor);
    for copy in 0..factor {
        let own = || trips[copy..].iter().step_by(factor);
        let (mut places, mut literals, mut values) = (0.., 0.., Vec::new());
        for (node, after) in steps {
            let mut source = |source: &Source| match *source {
                Source::Node(index) => Value::Of(values[index]),
                Source::Literal(_) => {
                    let at = literals.next().expect("it has no end");
                    lowering.literal(own().map(|trip| trip.literals[at]).collect())
                }
            };
            let mut sources: Vec<_> = node.sources.iter().map(&mut source).collect();
            let op = match node.action {
                Action::Math(math) if is_double => Op::Double(math),
                Action::Math(math) => Op::Single(math),
                Action::Shuffle(picks) => {
                    let pattern =
                        picks.map(|word| u32::from_le_bytes([0, 1, 2, 3].map(|i| 4 * word + i)));
                    sources.push(lowering.literal(vec![pattern; lowering.result.trips]));
                    Op::Shufb
                }
                Action::Load(_) | Action::Store(_) => {
                    let at = places.next().expect("it has no end");
                    let (base, offset) =
                        lowering.address(own().map(|trip| 16 * trip.places[at] as i32).collect());
                    sources.splice(..0, base);
                    let ops = if node.sources.is_empty() {
                        [Op::Lqa, Op::Lqd]
                    } else {
                        [Op::Stqa, Op::Stqd]
                    };
                    ops[usize::from(base.is_some())](offset)
                }
            };
            let index = lowering.result.body.len();
            lowering.result.push(op, &sources);
            lowering.result.body[index].after = after.iter().map(|&load| values[load]).collect();
            values.push(index);
        }
    }
    lowering.finish()
}

/// Whatever differs from trip to trip is given here as its values in all of them.
struct Lowering {
    result: Loop,
    /// The quads of one trip's part of the table.
    columns: Vec<Vec<Quad>>,
    /// Each literal with its value, its column if it has one, and when it was last used.
    literals: HashMap<Vec<Quad>, (Value, Option<usize>, usize)>,
    bases: Vec<(Vec<i32>, Value)>,
    /// The pointers, and their steps.
    pointers: Vec<(Value, i32)>,
    /// The last column of addresses, its value, and the words that it has so far.
    addresses: Option<(usize, Value, usize)>,
}

impl Lowering {
    fn new(trips: usize) -> Self {
        let (columns, literals, bases, pointers) = Default::default();
        Self { result: Loop::new(trips), columns, literals, bases, pointers, addresses: None }
    }

    fn load(&mut self, column: usize) -> Value {
        self.result.push(Op::Lqd(16 * column as i32), &[Value::Pinned(CURSOR)])
    }

    fn add_column(&mut self, quads: Vec<Quad>) -> (usize, Value) {
        self.columns.push(quads);
        (self.columns.len() - 1, self.load(self.columns.len() - 1))
    }

    fn literal(&mut self, quads: Vec<Quad>) -> Value {
        let now = self.result.body.len();
        let can_pin = self.result.pinned.len() < PINNED && self.result.trips > 1;
        let (value, column) = match self.literals.get(&quads) {
            Some(&(_, Some(column), used)) if now - used > RECENT => {
                (self.load(column), Some(column))
            }
            Some(&(value, column, _)) => (value, column),
            None if can_pin && quads.iter().all(|&it| it == quads[0]) => {
                (self.result.pin(quads[0]), None)
            }
            None => {
                let (column, value) = self.add_column(quads.clone());
                (value, Some(column))
            }
        };
        self.literals.insert(quads, (value, column, now));
        value
    }

    /// A base and an offset. The base is a pointer if it moves evenly, and otherwise comes from the table.
    fn address(&mut self, all: Vec<i32>) -> (Option<Value>, i32) {
        if all.iter().all(|&it| it == all[0]) {
            return (None, all[0]);
        }
        for (base, value) in &self.bases {
            let offset = all[0] - base[0];
            if (-REACH..REACH).contains(&offset)
                && all.iter().zip(base).all(|(a, b)| a - b == offset)
            {
                return (Some(*value), offset);
            }
        }
        let step = all[1] - all[0];
        let value = if self.result.pinned.len() < PINNED
            && all.windows(2).all(|it| it[1] - it[0] == step)
        {
            let pointer = self.result.pin([all[0] as u32; 4]);
            self.pointers.push((pointer, step));
            pointer
        } else {
            self.listed(&all)
        };
        self.bases.push((all, value));
        (Some(value), 0)
    }

    /// Four addresses share a quad of the table, and each is rotated into the first word.
    fn listed(&mut self, all: &[i32]) -> Value {
        let (column, quad, word) = self.addresses.filter(|it| it.2 < 4).unwrap_or_else(|| {
            let (column, quad) = self.add_column(vec![[0; 4]; all.len()]);
            (column, quad, 0)
        });
        self.columns[column].iter_mut().zip(all).for_each(|(quad, &it)| quad[word] = it as u32);
        self.addresses = Some((column, quad, word + 1));
        if word == 0 { quad } else { self.result.push(Op::Rotqbyi(4 * word as i32), &[quad]) }
    }

    fn finish(self) -> Loop {
        let Self { mut result, columns, pointers, .. } = self;
        pointers.into_iter().for_each(|(pointer, step)| result.advance(pointer, step));
        result.advance(Value::Pinned(CURSOR), 16 * columns.len() as i32);
        result.table =
            (0..result.trips).flat_map(|trip| columns.iter().map(move |it| it[trip])).collect();
        result
    }
}
