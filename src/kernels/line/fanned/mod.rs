//! A line fanned out over the lanes by its first butterfly.
//!
//! That butterfly takes `radix` rows of the caller's points as they are, and leaves a sub-problem for
//! each residue of the frequency. One transpose of reals then both parts real from imaginary and gives
//! each sub-problem a lane. What remains is one lane FFT, whose outputs are neighbours in memory.

mod doubling;
mod fan;

use std::fmt;

use super::Line;
use crate::Result;
use crate::eib::Prefetch;
use crate::kernels::pfa::LaneFft;
use crate::kernels::points::{Output, Rows};
use crate::kernels::schedule::Batch;
use crate::kernels::strip::Strip;
use crate::simd::Vector;
use doubling::Doubling;
pub use doubling::is_fanned;
use fan::Fan;
pub use fan::{butterflies, can_fan, twiddles};

pub struct Fanned<V: Vector> {
    fan: Fan<V>,
    solve: Solve<V>,
}

enum Solve<V: Vector> {
    Doubling(Doubling<V>),
    Factors(LaneFft<V>),
}

impl<V: Vector> Fanned<V> {
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(n: usize, radix: usize) -> Result<Self> {
        let len = n / radix;
        // SAFETY: the caller's promise.
        unsafe {
            Ok(match Doubling::new(len).filter(|_| radix == V::LANES) {
                Some(fft) => Self {
                    fan: Fan::new(radix, len, |j| fft.place(j))?,
                    solve: Solve::Doubling(fft),
                },
                None => Self {
                    fan: Fan::new(radix, len, |j| j)?,
                    solve: Solve::Factors(LaneFft::of(len)),
                },
            })
        }
    }
}

impl<V: Vector> Line<V::Real> for Fanned<V> {
    fn len(&self) -> usize {
        self.fan.radix * self.fan.len
    }

    fn scratch(&self) -> usize {
        let elements = match &self.solve {
            Solve::Doubling(fft) => fft.elements(),
            Solve::Factors(fft) => fft.len(),
        };
        Strip::<V>::reals(elements, 1)
    }

    fn table_bytes(&self) -> usize {
        self.fan.table_bytes()
            + match &self.solve {
                Solve::Doubling(fft) => fft.table_bytes(),
                Solve::Factors(fft) => fft.table_bytes(),
            }
    }

    unsafe fn transform(
        &self,
        batch: &Batch<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        if let (Solve::Doubling(fft @ Doubling { whole: Some(whole), .. }), Some(is_inverse)) =
            (&self.solve, batch.usual_direction())
        {
            // SAFETY: the module's contract.
            return unsafe {
                whole[usize::from(is_inverse)](fft, &self.fan, batch, scratch.cast(), ahead)
            };
        }
        let (radix, strip) = (self.fan.radix, Strip::new(scratch, self.fan.len, 1));
        for index in 0..batch.count {
            let rows = Rows { start: batch.outputs().rows.row(index), stride: radix };
            let to = Output { rows, scale: batch.scale };
            // SAFETY: the module's contract.
            unsafe {
                self.fan.run(batch.inputs().row(index), strip.start, ahead);
                match &self.solve {
                    Solve::Doubling(fft) => fft.run(strip.start, to, ahead),
                    Solve::Factors(fft) => fft.run(None, strip, Some(to), radix, ahead),
                }
            }
        }
    }
}

impl<V: Vector> fmt::Display for Fanned<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let solve: &dyn fmt::Display = match &self.solve {
            Solve::Doubling(fft) => fft,
            Solve::Factors(fft) => &fft.recipe,
        };
        write!(f, "a fan of {}, then {solve}, {} wide", self.fan.radix, V::LANES)
    }
}
