//! Loops of SPU operations, before they have an order or registers.

use super::isa::Op;
use crate::simd::tape::Quad;

#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    /// A register that is loaded before the loop, and that nothing else is put in.
    Pinned(u8),
    /// The result of an earlier operation of this trip.
    Of(usize),
}

#[derive(Clone)]
pub struct Operation {
    pub op: Op,
    pub sources: Vec<Value>,
    /// The pinned register that takes the result, if any does.
    pub target: Option<u8>,
    /// Earlier operations on the same memory.
    pub after: Vec<usize>,
}

impl Operation {
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.sources.iter().filter_map(|source| match *source {
            Value::Of(index) => Some(index),
            Value::Pinned(_) => None,
        })
    }

    pub fn needs_a_register(&self) -> bool {
        self.target.is_none() && !self.op.is_store() && !matches!(self.op, Op::Brnz(_))
    }
}

/// The trips that are left, and the address of this trip's part of the table.
pub const COUNTER: u8 = 0;
pub const CURSOR: u8 = 1;

#[derive(Clone)]
pub struct Loop {
    pub trips: usize,
    pub pinned: Vec<Quad>,
    pub body: Vec<Operation>,
    /// Twiddles and irregular addresses, trip by trip.
    pub table: Vec<Quad>,
    /// The quads that it spills to, from [`SPILLS`](super::spills::SPILLS) on.
    pub spills: usize,
}

impl Loop {
    pub fn new(trips: usize) -> Self {
        let pinned = vec![[trips as u32; 4], [0; 4]];
        let mut new = Self { trips, pinned, body: Vec::new(), table: Vec::new(), spills: 0 };
        new.advance(Value::Pinned(COUNTER), -1);
        new
    }

    pub fn pin(&mut self, quad: Quad) -> Value {
        self.pinned.push(quad);
        Value::Pinned(self.pinned.len() as u8 - 1)
    }

    pub fn push(&mut self, op: Op, sources: &[Value]) -> Value {
        self.body.push(Operation { op, sources: sources.into(), target: None, after: Vec::new() });
        Value::Of(self.body.len() - 1)
    }

    /// Pushes an operation whose result replaces a pinned value.
    pub fn set(&mut self, target: Value, op: Op, sources: &[Value]) {
        let Value::Pinned(number) = target else { unreachable!("only those are overwritten") };
        self.body.push(Operation {
            op,
            sources: sources.into(),
            target: Some(number),
            after: Vec::new(),
        });
    }

    /// Steps a pinned value, if there is another trip to do that for.
    pub fn advance(&mut self, pointer: Value, by: i32) {
        if self.trips > 1 && by != 0 {
            self.set(pointer, Op::Ai(by), &[pointer]);
        }
    }

    /// For each operation, those that read its result.
    pub fn readers(&self) -> Vec<Vec<usize>> {
        let mut readers = vec![Vec::new(); self.body.len()];
        for (index, operation) in self.body.iter().enumerate() {
            operation.inputs().for_each(|input| readers[input].push(index));
        }
        readers
    }

    /// The most results that are needed at once if the body runs in order.
    pub fn pressure(&self) -> usize {
        let mut ends = vec![0; self.body.len()];
        self.readers().iter().filter_map(|it| it.last()).for_each(|&last| ends[last] += 1);
        let live = self.body.iter().zip(ends).scan(0, |live, (operation, ends)| {
            let during = *live + usize::from(operation.needs_a_register());
            *live = during - ends;
            Some(during)
        });
        live.max().unwrap_or(0)
    }
}
