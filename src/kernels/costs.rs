//! All that plans know of a core: which passes it has code for, and their cycles per vector.
//!
//! The figures for 16 registers were fitted on AMD's Zen 3, and those for 32 on Zen 5. Only their
//! proportions matter.

use crate::simd::{Real, Simd};

/// A radix that has no code.
const NONE: f64 = 0.0;

pub struct Costs {
    /// By radix: a pass, and one with twiddles.
    passes: [[f64; 17]; 2],
    /// Transposing a square.
    pub transpose: f64,
    /// What a pass adds if it also loads or stores the caller's points.
    pub crossing: f64,
    /// Multiplying by a table, from memory to memory.
    pub multiply: f64,
    /// What a trip costs beyond its passes.
    pub trip: f64,
    /// The bytes of a trip's strip. Wider ones give memory longer runs, and narrower ones stay nearer the core.
    pub strip: usize,
    /// The bytes of an array that stays in L2 beside its output, and has nothing to prefetch.
    pub cached: usize,
}

#[rustfmt::skip]
const FEW_REGISTERS: Costs = Costs {
    passes: [
        //           2     3    4    5    6     7    8     9     10    11    12    13    14    15    16
        [NONE, NONE, 2.6,  3.1, 2.6, 3.1, 3.1,  5.0, 3.7,  4.6,  4.6,  8.0,  NONE, 10.0, 5.8,  NONE, 5.8],
        [NONE, NONE, NONE, 4.4, 3.9, 4.4, NONE, 6.3, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE],
    ],
    transpose: 5.5,
    crossing: 1.0,
    multiply: 3.0,
    trip: 6.0,
    strip: 32 << 10,
    cached: 128 << 10,
};

#[rustfmt::skip]
const MANY_REGISTERS: Costs = Costs {
    passes: [
        //           2     3    4    5    6     7    8    9    10   11    12    13    14    15    16
        [NONE, NONE, 3.0,  3.1, 3.0, 3.4, 3.3,  4.2, 3.3, 4.0, 3.9, 5.8,  4.1,  6.8,  5.4,  5.7,  5.2],
        [NONE, NONE, NONE, 3.8, 3.7, 4.3, NONE, 5.1, 4.2, 5.0, 4.9, NONE, NONE, NONE, NONE, NONE, 7.0],
    ],
    transpose: 6.5,
    crossing: 1.5,
    multiply: 6.0,
    trip: 10.0,
    strip: 96 << 10,
    cached: 512 << 10,
};

impl Costs {
    pub const fn of(registers: usize) -> &'static Self {
        if registers < 32 { &FEW_REGISTERS } else { &MANY_REGISTERS }
    }

    /// Those of a back end's widest register.
    pub fn on<T: Real>(simd: Simd) -> &'static Self {
        Self::of(simd.register::<T>(usize::MAX).count)
    }

    pub const fn has_code(&self, radix: usize, is_twiddled: bool) -> bool {
        radix <= 16 && self.passes[is_twiddled as usize][radix] != NONE
    }

    /// A prime without code of its own has a loop.
    pub fn pass(&self, radix: usize, is_twiddled: bool) -> f64 {
        match self.has_code(radix, is_twiddled) {
            true => self.passes[usize::from(is_twiddled)][radix],
            false => 2.0 + 0.6 * radix as f64 + f64::from(u8::from(is_twiddled)),
        }
    }
}
