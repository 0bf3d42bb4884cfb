//! An SPU, cycle by cycle. It knows nothing of the scheduler: it times any code, and executes it.

use std::array::from_fn;
use std::collections::VecDeque;

use bytemuck::cast;

use super::isa::{FETCH_CYCLES, HINT_LEAD, Instruction, LINE, MISS_CYCLES, Op, REFILL, REGISTERS};
use crate::simd::tape::Quad;

/// Why nothing issued in a cycle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stall {
    Operand,
    Fetch,
    Hint,
    Branch,
    Double,
}

/// An instruction's last issue, and the cycles for which all stood still before that.
#[derive(Clone, Default)]
pub struct Issue {
    pub cycle: u64,
    pub stalls: Vec<Stall>,
}

struct Hint {
    branch: usize,
    /// The cycle, and the count of instructions, from which it holds.
    from: [u64; 2],
}

struct Spu<'a> {
    code: &'a [Instruction],
    store: &'a mut [Quad],
    registers: [Quad; REGISTERS],
    /// The cycle from which each register can be read.
    ready: [u64; REGISTERS],
    pc: usize,
    cycle: u64,
    executed: u64,
    /// Instructions have arrived up to here. The fetches that are on their way each bring a line in some cycle.
    arrived: usize,
    fetches: VecDeque<u64>,
    hint: Option<Hint>,
    /// Nothing issues before this cycle.
    halt: (u64, Stall),
    is_port_taken: bool,
}

/// Runs the code to its end. Returns the cycles, and how each instruction issued.
pub fn run(code: &[Instruction], store: &mut [Quad]) -> (u64, Vec<Issue>) {
    let mut spu = Spu {
        code,
        store,
        registers: [[0; 4]; REGISTERS],
        ready: [0; REGISTERS],
        pc: 0,
        cycle: 0,
        executed: 0,
        arrived: LINE,
        fetches: VecDeque::new(),
        hint: None,
        halt: (0, Stall::Branch),
        is_port_taken: false,
    };
    let (mut issues, mut stalls) = (vec![Issue::default(); code.len()], Vec::new());
    while spu.pc < code.len() {
        let (first, cycle) = (spu.pc, spu.cycle);
        match spu.issue() {
            Err(stall) => stalls.push(stall),
            Ok(()) => {
                issues[first] = Issue { cycle, stalls: std::mem::take(&mut stalls) };
                let is_pair = first % 2 == 0
                    && !code[first].op.is_odd()
                    && code.get(first + 1).is_some_and(|it| it.op.is_odd());
                if is_pair && spu.issue().is_ok() {
                    issues[first + 1] = Issue { cycle, stalls: Vec::new() };
                }
            }
        }
        spu.end_cycle();
    }
    (spu.cycle, issues)
}

impl Spu<'_> {
    fn issue(&mut self) -> Result<(), Stall> {
        let instruction @ Instruction { op, target, sources } = &self.code[self.pc];
        let hint =
            self.hint.as_ref().filter(|it| it.branch == self.pc && it.from[1] <= self.executed);
        let is_late = |register: &u8| self.ready[usize::from(*register)] > self.cycle;
        match () {
            _ if self.cycle < self.halt.0 => return Err(self.halt.1),
            _ if self.pc >= self.arrived => return Err(Stall::Fetch),
            _ if sources.iter().chain(target).any(is_late) => return Err(Stall::Operand),
            _ if hint.is_some_and(|it| it.from[0] > self.cycle) => return Err(Stall::Hint),
            _ => {}
        }
        let (is_hinted, here) = (hint.is_some(), self.pc);
        let inputs =
            from_fn(|i| sources.get(i).map_or([0; 4], |&it| self.registers[usize::from(it)]));
        let result = self.execute(instruction, inputs);
        if let Some(target) = target.map(usize::from) {
            (self.registers[target], self.ready[target]) = (result, self.cycle + op.latency());
        }
        (self.pc, self.executed) = (here + 1, self.executed + 1);
        self.is_port_taken |= op.takes_the_port();
        match *op {
            Op::Double(_) => self.halt = (self.cycle + 1 + op.stall(), Stall::Double),
            Op::Hbrr(distance) => {
                let from = [self.cycle + FETCH_CYCLES, self.executed + HINT_LEAD];
                self.hint =
                    Some(Hint { branch: here.wrapping_add_signed(distance as isize), from });
            }
            Op::Brnz(distance) if inputs[0][0] != 0 => {
                self.jump(here.wrapping_add_signed(distance as isize), !is_hinted);
            }
            Op::Brnz(_) if is_hinted => self.jump(here + 1, true),
            _ => {}
        }
        Ok(())
    }

    /// The buffers are thrown away, but for one line at the target.
    fn jump(&mut self, to: usize, is_missed: bool) {
        (self.pc, self.arrived, self.is_port_taken) = (to, to + LINE, true);
        self.fetches.clear();
        if is_missed {
            self.halt = (self.cycle + 1 + MISS_CYCLES, Stall::Branch);
        }
    }

    /// Fetch has the port only in cycles in which nothing else wants it.
    fn end_cycle(&mut self) {
        let asked = self.arrived + self.fetches.len() * LINE;
        if !std::mem::take(&mut self.is_port_taken) && asked <= self.pc + REFILL {
            self.fetches.push_back(self.cycle + FETCH_CYCLES);
        }
        self.cycle += 1;
        if self.fetches.front().is_some_and(|&due| due <= self.cycle) {
            self.fetches.pop_front();
            self.arrived += LINE;
        }
    }

    fn execute(&mut self, instruction: &Instruction, inputs @ [a, b, c]: [Quad; 3]) -> Quad {
        let place = |base: u32, offset: i32| base.wrapping_add_signed(offset) as usize / 16;
        let bytes = cast::<Quad, [u8; 16]>;
        let rotated = |by: u32| cast(from_fn::<_, 16, _>(|i| bytes(a)[(i + by as usize) % 16]));
        match instruction.op {
            Op::Single(math) => from_fn(|i| {
                (math.of(inputs.map(|it| f32::from_bits(it[i]).into())) as f32).to_bits()
            }),
            Op::Double(math) => {
                cast([0, 1].map(|i| math.of(inputs.map(|it| cast::<_, [f64; 2]>(it)[i]))))
            }
            Op::Fcgt => {
                from_fn(|i| if f32::from_bits(a[i]) > f32::from_bits(b[i]) { u32::MAX } else { 0 })
            }
            Op::Selb => from_fn(|i| a[i] & !c[i] | b[i] & c[i]),
            Op::Ai(number) => a.map(|word| word.wrapping_add_signed(number)),
            Op::Lqa(address) => self.store[place(0, address)],
            Op::Lqd(offset) => self.store[place(a[0], offset)],
            Op::Stqa(address) => std::mem::replace(&mut self.store[place(0, address)], a),
            Op::Stqd(offset) => std::mem::replace(&mut self.store[place(a[0], offset)], b),
            Op::Shufb => {
                cast(bytes(c).map(|pick| cast::<_, [u8; 32]>([a, b])[usize::from(pick % 32)]))
            }
            Op::Rotqby => rotated(b[0]),
            Op::Rotqbyi(by) => rotated(by as u32),
            Op::Cwd => cast(from_fn::<_, 16, _>(
                |i| if i / 4 == a[0] as usize / 4 % 4 { i % 4 } else { 16 + i } as u8,
            )),
            Op::Nop | Op::Lnop | Op::Brnz(_) | Op::Hbrr(_) | Op::Hbrp => [0; 4],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::tape::Math;

    const ADD: Op = Op::Single(Math::Add);

    fn make(op: Op, target: u8, sources: &[u8]) -> Instruction {
        Instruction { op, target: Some(target), sources: sources.into() }
    }

    fn cycles(code: &[Instruction]) -> u64 {
        run(code, &mut [[10; 4]]).0
    }

    #[test]
    fn only_an_aligned_pair_that_is_ready_issues_together() {
        let (even, odd) = (make(ADD, 1, &[0, 0]), make(Op::Shufb, 2, &[0, 0, 0]));
        assert_eq!(cycles(&[even.clone(), odd.clone()]), 1);
        assert_eq!(cycles(&[odd.clone(), even.clone()]), 2);
        assert_eq!(cycles(&[Op::Nop.into(), even.clone(), odd.clone()]), 3);
        assert_eq!(cycles(&[even, make(Op::Shufb, 2, &[1, 0, 0])]), 7);
        assert_eq!(cycles(&[make(Op::Double(Math::Add), 1, &[0, 0]), odd]), 8);
    }

    #[test]
    fn a_hint_moves_the_miss_from_every_trip_to_the_last() {
        let with = |first: Op| {
            let mut code = vec![first.into(), make(Op::Lqa(0), 0, &[]), make(Op::Ai(-1), 0, &[0])];
            code.extend(vec![Instruction::from(Op::Nop); 9]);
            code.extend([Instruction { sources: vec![0], ..Op::Brnz(-10).into() }, Op::Nop.into()]);
            cycles(&code)
        };
        assert_eq!(
            [with(Op::Lnop), with(Op::Hbrr(12))],
            [9, 1].map(|misses| 7 + 10 * 11 + misses * 18 + 1)
        );
    }

    #[test]
    fn unbroken_loads_starve_fetch() {
        let pairs = |gap: u8| -> Vec<_> {
            let odd = |i: u8| {
                if i.is_multiple_of(gap) { Op::Hbrp.into() } else { make(Op::Lqa(0), i % 64, &[]) }
            };
            (0..160).flat_map(|i| [Op::Nop.into(), odd(i)]).collect()
        };
        assert_eq!(cycles(&pairs(8)), 160);
        assert!(cycles(&pairs(200)) > 160 + 3 * FETCH_CYCLES);
    }
}
