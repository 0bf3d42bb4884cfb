//! The scheduler and the bundler, which work together cycle by cycle as in IBM's SPE tutorial.
//!
//! In each cycle the bundler says whether instruction fetch needs the local store's port. The scheduler then
//! gives each pipe the oldest operation that is ready, and a register for its result. The bundler lays the
//! two out so that they issue together.

use super::Tuning;
use super::isa::{Instruction, LINE, Op, REFILL, REGISTERS};
use super::loops::{COUNTER, Loop, Value};

/// How far beyond the oldest waiting operation the scheduler looks.
const WINDOW: usize = 400;

/// Loads that run ahead leave this many registers for arithmetic to do so too.
const RESERVE: usize = 12;

/// A hint reaches 256 instructions. In a body of more operations than this, it goes so many before the end.
pub const HINTED: usize = 100;

/// The code of a trip with its branch, and the cycles that the scheduler expects of it.
pub fn schedule(one: &Loop, tuning: Tuning) -> (Vec<Instruction>, u64) {
    let mut bundler = Bundler { code: Vec::new(), fetched: LINE, tuning };
    if one.body.iter().any(|it| matches!(it.op, Op::Brnz(_))) {
        return (verbatim(one), 0);
    }
    let (mut scheduler, loops) = (Scheduler::new(one), one.trips > 1);
    let (mut wants_hint, mut left) =
        (tuning.hints && loops && one.body.len() > HINTED, one.body.len());
    while left > 0 {
        let is_fetching = bundler.must_fetch(left);
        let even = scheduler.pick(|op| !op.is_odd());
        let stall = even.as_ref().map_or(0, |it| it.op.stall());
        let odd = match () {
            _ if stall > 0 => None,
            _ if wants_hint && left <= HINTED && !is_fetching => None,
            _ => scheduler.pick(|op| op.is_odd() && !(is_fetching && op.takes_the_port())),
        };
        left -= even.iter().chain(&odd).count();
        let odd = odd.or_else(|| match () {
            _ if stall > 0 => None,
            _ if is_fetching => Some(Op::Hbrp.into()),
            _ => (left <= HINTED && std::mem::take(&mut wants_hint)).then(|| Op::Hbrr(0).into()),
        });
        bundler.issue(even, odd);
        scheduler.end_cycle(stall);
    }
    (closed(bundler.code, loops), scheduler.cycle + 1)
}

/// A body with a branch of its own stays as it was written, in pinned registers.
fn verbatim(one: &Loop) -> Vec<Instruction> {
    let register = |value: &Value| match *value {
        Value::Pinned(number) => number,
        Value::Of(_) => unreachable!("it names its registers"),
    };
    let code = one.body.iter().map(|it| Instruction {
        op: it.op,
        target: it.target,
        sources: it.sources.iter().map(register).collect(),
    });
    closed(code.collect(), one.trips > 1)
}

/// Adds the branch of a trip that `loops`, and points any hint at it.
fn closed(mut code: Vec<Instruction>, loops: bool) -> Vec<Instruction> {
    let end = code.len() as i32;
    for (at, instruction) in (0..).zip(&mut code) {
        if let Op::Hbrr(distance) = &mut instruction.op {
            *distance = end - at;
        }
    }
    code.extend(loops.then(|| Instruction { sources: vec![COUNTER], ..Op::Brnz(-end).into() }));
    code
}

struct Bundler {
    code: Vec<Instruction>,
    /// The instructions that have been asked for by now. A hinted branch arrives with one buffer of them.
    fetched: usize,
    tuning: Tuning,
}

impl Bundler {
    /// Whether a fetch that started any later would arrive too late, with so many operations `left`.
    fn must_fetch(&self, left: usize) -> bool {
        self.tuning.fetch && self.fetched <= self.code.len() + LINE.min(2 * left)
    }

    fn issue(&mut self, even: Option<Instruction>, odd: Option<Instruction>) {
        // A pair must start at an even address. The lone instruction before it gets a partner, which takes no time.
        if self.tuning.bundling && even.is_some() && odd.is_some() && self.code.len() % 2 == 1 {
            let last = self.code.len() - 1;
            match self.code[last].op.is_odd() {
                true => self.code.insert(last, Op::Nop.into()),
                false => self.code.push(Op::Lnop.into()),
            }
        }
        let is_port_free = !odd.as_ref().is_some_and(|it| it.op.takes_the_port());
        self.code.extend(even.into_iter().chain(odd));
        if is_port_free && self.fetched <= self.code.len() + REFILL {
            self.fetched += LINE;
        }
    }
}

struct Scheduler<'a> {
    one: &'a Loop,
    cycle: u64,
    oldest: usize,
    /// For each operation: the cycle in which it issued, and its register.
    issued: Vec<Option<u64>>,
    registers: Vec<u8>,
    /// The reads of its result that are still to issue.
    unread: Vec<usize>,
    /// The operations that hold a register, and the registers that none does.
    live: Vec<usize>,
    free: Vec<u8>,
    /// So many can be held out of turn, and the oldest operation is still sure of one.
    spare: usize,
}

impl<'a> Scheduler<'a> {
    fn new(one: &'a Loop) -> Self {
        let free: Vec<_> = (one.pinned.len() as u8..REGISTERS as u8).rev().collect();
        Self {
            one,
            cycle: 0,
            oldest: 0,
            issued: vec![None; one.body.len()],
            registers: vec![0; one.body.len()],
            unread: one.readers().iter().map(Vec::len).collect(),
            live: Vec::new(),
            spare: free.len() - one.pressure() - 1,
            free,
        }
    }

    fn is_ready(&self, index: usize) -> bool {
        let (body, operation) = (&self.one.body, &self.one.body[index]);
        let is_past =
            |it: usize, cycles| self.issued[it].is_some_and(|at| at + cycles <= self.cycle);
        // A pointer moves on once all have used it.
        let is_unused = |pinned| {
            let uses = |it: &usize| body[*it].sources.contains(&Value::Pinned(pinned));
            (self.oldest..index).filter(uses).all(|it| is_past(it, 1))
        };
        operation.inputs().all(|input| is_past(input, body[input].op.latency()))
            && operation.after.iter().all(|&it| is_past(it, 1))
            && operation.target.is_none_or(is_unused)
    }

    /// Issues the oldest operation that `suits`, is ready and can have a register.
    fn pick(&mut self, suits: impl Fn(Op) -> bool) -> Option<Instruction> {
        let (body, early) =
            (&self.one.body, self.live.iter().filter(|&&it| it > self.oldest).count());
        let index = (self.oldest..body.len().min(self.oldest + WINDOW)).find(|&index| {
            let operation = &body[index];
            let has_room = early + RESERVE * usize::from(operation.op.is_odd()) < self.spare;
            self.issued[index].is_none()
                && suits(operation.op)
                && (has_room || index == self.oldest || !operation.needs_a_register())
                && self.is_ready(index)
        })?;
        let (operation, mut target) = (&body[index], body[index].target);
        if operation.needs_a_register() {
            self.registers[index] = self.free.pop().expect("one was kept spare");
            target = Some(self.registers[index]);
            self.live.push(index);
        }
        self.issued[index] = Some(self.cycle);
        operation.inputs().for_each(|input| self.unread[input] -= 1);
        let register = |source: &Value| match *source {
            Value::Pinned(number) => number,
            Value::Of(input) => self.registers[input],
        };
        Some(Instruction {
            op: operation.op,
            target,
            sources: operation.sources.iter().map(register).collect(),
        })
    }

    /// Registers come free only now, so that neither of a pair overwrites what the other reads.
    fn end_cycle(&mut self, stall: u64) {
        let dead = self.live.extract_if(.., |index| self.unread[*index] == 0);
        self.free.extend(dead.map(|index| self.registers[index]));
        self.oldest += self.issued[self.oldest..].iter().take_while(|it| it.is_some()).count();
        self.cycle += 1 + stall;
    }
}
