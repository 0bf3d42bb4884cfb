//! The instructions that kernels need of an SPU, and the facts of its pipelines.

use std::fmt;

use crate::simd::tape::Math;

pub const REGISTERS: usize = 128;

/// The instructions in a fetch buffer, and the cycles until a fetch or a hint has filled one.
pub const LINE: usize = 32;
pub const FETCH_CYCLES: u64 = 15;
/// A fetch may start once the first of the two buffers is half empty.
pub const REFILL: usize = LINE * 3 / 2;

/// The instructions by which a hint must lead its branch, and the cycles that a wrong guess costs.
pub const HINT_LEAD: u64 = 8;
pub const MISS_CYCLES: u64 = 18;

/// Addresses are in bytes, and those of code in instructions. A first source is the base of an address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Single(Math),
    Double(Math),
    /// All ones in the lanes where the first `f32` is greater.
    Fcgt,
    /// The second source where the third has ones, and elsewhere the first.
    Selb,
    Ai(i32),
    Nop,
    Lqa(i32),
    Lqd(i32),
    Stqa(i32),
    Stqd(i32),
    Shufb,
    /// These rotate left by bytes.
    Rotqby,
    Rotqbyi(i32),
    /// The pattern with which `Shufb` inserts a word at this address.
    Cwd,
    /// Jumps so far, unless the first word is 0.
    Brnz(i32),
    /// Announces that the branch so far on will be taken.
    Hbrr(i32),
    /// Leaves the local store's port to instruction fetch.
    Hbrp,
    Lnop,
}

impl Op {
    /// Whether it takes the odd pipe, and not the even one.
    pub fn is_odd(self) -> bool {
        use Op::*;
        !matches!(self, Single(_) | Double(_) | Fcgt | Selb | Ai(_) | Nop)
    }

    pub fn is_store(self) -> bool {
        matches!(self, Self::Stqa(_) | Self::Stqd(_))
    }

    pub fn takes_the_port(self) -> bool {
        self.is_store() || matches!(self, Self::Lqa(_) | Self::Lqd(_) | Self::Hbrr(_))
    }

    /// The cycles until its result can be used.
    pub fn latency(self) -> u64 {
        match self {
            Self::Double(_) => 13,
            Self::Single(_) | Self::Lqa(_) | Self::Lqd(_) => 6,
            _ if self.is_odd() => 4,
            _ => 2,
        }
    }

    /// The cycles after its own in which nothing can issue. It then has no partner either.
    pub fn stall(self) -> u64 {
        if let Self::Double(_) = self { 6 } else { 0 }
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub target: Option<u8>,
    pub sources: Vec<u8>,
}

impl From<Op> for Instruction {
    fn from(op: Op) -> Self {
        Self { op, target: None, sources: Vec::new() }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Op::*;
        let float = |math| ["fa", "fs", "fm", "fma", "fms", "fnms"][math as usize];
        let name = match self.op {
            Single(math) => float(math).into(),
            Double(math) => format!("d{}", float(math)),
            op => format!("{op:?}").to_lowercase().chars().take_while(|&c| c != '(').collect(),
        };
        let registers = self.target.iter().chain(&self.sources);
        let mut operands: Vec<_> = registers.map(|number| format!("${number}")).collect();
        match self.op {
            Lqd(offset) | Stqd(offset) => {
                let base = operands.remove(usize::from(self.target.is_some()));
                operands.push(format!("{offset}({base})"));
            }
            Lqa(address) | Stqa(address) => operands.push(format!("{address:#x}")),
            Ai(number) | Rotqbyi(number) => operands.push(number.to_string()),
            Brnz(distance) | Hbrr(distance) => operands.push(format!(".{distance:+}")),
            _ => {}
        }
        f.pad(format!("{name:<7} {}", operands.join(",")).trim_end())
    }
}
