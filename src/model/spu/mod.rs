//! From recorded kernels to timed SPU code, after IBM's tutorial *Optimizing for the SPE*.
//!
//! [`bodies`] finds the loops of a pass, [`lower`] unrolls them and gives them addresses, [`schedule`] orders
//! and bundles them, and [`simulate`] times and executes the result.

mod bodies;
mod isa;
mod loops;
mod lower;
mod program;
mod schedule;
mod simulate;
mod spills;
mod tutorial;

use std::fmt;
use std::sync::Arc;

use crate::spe::Taped;
use loops::Loop;
pub use program::Program;
pub use tutorial::tutorial;

/// What the bundler does for the scheduler's code. The model's costs are those with [all](Self::ALL).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// Padding, so that what can issue together is an aligned pair.
    pub bundling: bool,
    /// A hint for each loop's branch.
    pub hints: bool,
    /// Cycles without a load or a store, in time for instruction fetch.
    pub fetch: bool,
}

impl Tuning {
    /// Only the scheduler's order.
    pub const NONE: Self = Self { bundling: false, hints: false, fetch: false };
    /// Everything.
    pub const ALL: Self = Self { bundling: true, hints: true, fetch: true };
}

/// One call of a kernel, as loops of SPU instructions.
///
/// ```
/// use cellrt::model::{Tuning, tutorial};
///
/// let saxpy = &tutorial()[0];
/// let [plain, tuned] = [Tuning::NONE, Tuning::ALL].map(|tuning| saxpy.compile(tuning));
/// assert!(tuned.is_exact && tuned.cycles < plain.cycles);
/// println!("{tuned}"); // the listing
/// ```
#[derive(Clone)]
pub struct Kernel {
    taped: Arc<Taped>,
    loops: Vec<Loop>,
}

impl Kernel {
    pub(super) fn new(taped: Arc<Taped>) -> Self {
        let bodies = taped.passes.iter().flat_map(bodies::bodies);
        Self {
            loops: bodies.flat_map(|body| lower::loops(&body, taped.is_double)).collect(),
            taped,
        }
    }

    /// The name of its stage.
    pub fn name(&self) -> &'static str {
        self.taped.name
    }

    /// The size of its stage.
    pub fn size(&self) -> usize {
        self.taped.size
    }

    /// Schedules it, and runs that in the simulator on the data of the recorded call.
    pub fn compile(&self, tuning: Tuning) -> Program {
        Program::new(&self.loops, tuning, &self.taped)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} of {})", self.name(), self.size())
    }
}
