//! A kernel's loops laid out as one program, and its listing.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use super::Tuning;
use super::isa::{Instruction, Op};
use super::loops::{CURSOR, Loop};
use super::schedule::{HINTED, schedule};
use super::simulate::{Issue, Stall, run};
use super::spills::SPILLS;
use crate::LOCAL_STORE_BYTES;
use crate::simd::tape::Action;
use crate::spe::Taped;

/// A [`Kernel`](super::Kernel) as scheduled code that the simulator has run. It displays as a listing of each
/// loop's last trip, with a line for each cycle in which something issued.
#[derive(Clone)]
#[non_exhaustive]
pub struct Program {
    /// From the first instruction to the last.
    pub cycles: u64,
    /// Whether it left the whole local store as the kernel itself did, to the bit. It does unless the kernel has
    /// scalar arithmetic or calls a closure, which no back end sees; `cycles` then lacks that work.
    pub is_exact: bool,
    /// The bytes of instructions. A pass that is called several times counts each time.
    pub code_bytes: usize,
    /// The bytes of constants, twiddles, addresses and spills.
    pub table_bytes: usize,
    data_bytes: usize,
    code: Vec<Instruction>,
    issues: Vec<Issue>,
    /// Where each loop lies in the code, and its trips.
    loops: Vec<(Range<usize>, usize)>,
}

impl Program {
    pub(super) fn new(all: &[Loop], tuning: Tuning, taped: &Taped) -> Self {
        let [before, after] = &taped.stores;
        let (mut store, mut code, mut loops) = (before.clone(), Vec::new(), Vec::new());
        store.resize(SPILLS / 16 + all.iter().map(|it| it.spills).max().unwrap_or(0), [0; 4]);
        for one in all {
            let (body, start) = (schedule(one, tuning).0, code.len());
            let is_hinted_before = tuning.hints && one.trips > 1 && one.body.len() <= HINTED;
            code.extend(is_hinted_before.then(|| Instruction::from(Op::Hbrr(0))));
            let mut pinned = one.pinned.clone();
            pinned[usize::from(CURSOR)] = [16 * store.len() as u32; 4];
            store.extend(&one.table);
            for (register, quad) in (0..).zip(pinned) {
                if body.iter().any(|it| it.sources.contains(&register)) {
                    code.push(Instruction {
                        target: Some(register),
                        ..Op::Lqa(16 * store.len() as i32).into()
                    });
                    store.push(quad);
                }
            }
            code.extend((tuning.bundling && code.len() % 2 == 1).then(|| Op::Lnop.into()));
            loops.push((code.len()..code.len() + body.len(), one.trips));
            code.extend(body);
            if is_hinted_before {
                code[start].op = Op::Hbrr((code.len() - 1 - start) as i32);
            }
        }
        let (cycles, issues) = run(&code, &mut store);
        let is_exact = store[..after.len()] == *after && !taped.has_closure;
        let places =
            taped.passes.iter().flat_map(|pass| &pass.nodes).filter_map(|node| match node.action {
                Action::Load(place) | Action::Store(place) => Some(place),
                _ => None,
            });
        let (table_bytes, data_bytes) =
            (16 * store.len() - SPILLS, 16 * places.collect::<HashSet<_>>().len());
        Self {
            cycles,
            is_exact,
            code_bytes: 4 * code.len(),
            table_bytes,
            data_bytes,
            code,
            issues,
            loops,
        }
    }

    /// Whether a local store holds its code, its tables and the data that it touches.
    pub fn fits(&self) -> bool {
        self.code_bytes + self.table_bytes + self.data_bytes <= LOCAL_STORE_BYTES
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cycles, code_bytes, table_bytes, .. } = self;
        write!(f, "{cycles} cycles; {code_bytes} bytes of code and {table_bytes} of tables")
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")?;
        for (range, trips) in &self.loops {
            let start = self.issues[range.start].cycle;
            let cycles = self.issues[range.end - 1].cycle + 1 - start;
            writeln!(f, "\n\n{trips} × {cycles} cycles")?;
            write!(f, "address  cycle  {:<28} odd pipe", "even pipe")?;
            // A branch may have jumped over some in the last trip.
            let addresses: Vec<_> =
                range.clone().filter(|&at| self.issues[at].cycle >= start).collect();
            for bundle in addresses.chunk_by(|&a, &b| self.issues[a].cycle == self.issues[b].cycle)
            {
                let [even, odd] = [false, true].map(|is_odd| {
                    let mut own = bundle.iter().map(|&at| &self.code[at]);
                    own.find(|it| it.op.is_odd() == is_odd)
                        .map_or(String::new(), Instruction::to_string)
                });
                let Issue { cycle, stalls } = &self.issues[bundle[0]];
                let notes: Vec<_> = stalls.chunk_by(|a, b| a == b).map(note).collect();
                let (address, cycle, notes) = (4 * bundle[0], cycle - start, notes.join(", "));
                let line = format!("{address:>7x} {cycle:>6}  {even:<28} {odd:<28} {notes}");
                write!(f, "\n{}", line.trim_end())?;
            }
        }
        Ok(())
    }
}

fn note(stalls: &[Stall]) -> String {
    let cause = match stalls[0] {
        Stall::Operand => "for an operand",
        Stall::Fetch => "for fetch",
        Stall::Hint => "for the hint",
        Stall::Branch => "for a missed branch",
        Stall::Double => "for double precision",
    };
    format!("waited {} {cause}", stalls.len())
}
