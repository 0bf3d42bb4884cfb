//! All that plans know of a core: which passes it has code for, and their cycles per vector.
//!
//! The figures for 16 registers were fitted on AMD's Zen 3, and those for 32 on Zen 5. Only their
//! proportions matter.

/// A radix that has no code.
const NONE: f64 = 0.0;

pub struct Costs {
    /// By radix: a pass, and one with twiddles.
    passes: [[f64; 17]; 2],
    /// Transposing a square.
    pub transpose: f64,
    /// What a pass adds if it also loads or stores the caller's points.
    pub crossing: f64,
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
};

#[rustfmt::skip]
const MANY_REGISTERS: Costs = Costs {
    passes: [
        //           2     3    4    5    6     7    8    9    10   11    12    13    14    15    16
        [NONE, NONE, 3.0,  3.1, 3.0, 3.4, 3.3,  4.2, 3.3, 4.0, 3.9, 5.8,  3.9,  6.8,  5.0,  5.0,  4.8],
        [NONE, NONE, NONE, 3.8, 3.7, 4.3, NONE, 5.1, 4.2, 5.0, 4.9, NONE, NONE, NONE, NONE, NONE, 6.2],
    ],
    transpose: 6.5,
    crossing: 1.0,
};

impl Costs {
    pub const fn of(registers: usize) -> &'static Self {
        if registers < 32 { &FEW_REGISTERS } else { &MANY_REGISTERS }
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
