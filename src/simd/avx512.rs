//! AVX-512F: 32 registers of 512 bits. Any shuffle of two registers is one instruction, so lanes
//! are in memory order.

use std::arch::x86_64::*;

use super::define::{basics, register, shuffle};
use super::{Arithmetic, Vector};

/// Zen cores have as many pipes that only add as pipes that multiply, and a butterfly of radix 8 or
/// more is mostly additions.
macro_rules! add_on_multiplier {
    ($real:ty) => {
        #[inline(always)]
        fn add_on_multiplier(self, b: Self) -> Self {
            let mut one: $real = 1.0;
            // SAFETY: `self` proves the instruction set. The assembly is no instruction, and only
            // keeps the optimiser from seeing the 1.
            unsafe {
                std::arch::asm!("/* {} */", inout(xmm_reg) one,
                    options(pure, nomem, nostack, preserves_flags));
                self.mul_add(Self::splat(one), b)
            }
        }
    };
}

register!(F32(__m512): f32, _mm512_set1_ps, _mm512_add_ps, _mm512_sub_ps, _mm512_mul_ps,
    _mm512_fmadd_ps, _mm512_fmsub_ps, _mm512_fnmadd_ps; add_on_multiplier!(f32););
register!(F64(__m512d): f64, _mm512_set1_pd, _mm512_add_pd, _mm512_sub_pd, _mm512_mul_pd,
    _mm512_fmadd_pd, _mm512_fmsub_pd, _mm512_fnmadd_pd; add_on_multiplier!(f64););

/// The index register of a two-source shuffle of `$lanes` lanes, in which lane `$i` takes `$from`.
macro_rules! indices {
    ([$int:ty; $lanes:literal], |$i:ident| $from:expr) => {
        const {
            let mut table = [0; $lanes];
            let mut $i = 0;
            while $i < $lanes {
                table[$i as usize] = $from;
                $i += 1;
            }
            std::mem::transmute::<[$int; $lanes], __m512i>(table)
        }
    };
}

macro_rules! shuffles {
    ($permute:ident, [$int:ty; $lanes:literal]) => {
        shuffle!(unzip, |a, b| [
            $permute(a, indices!([$int; $lanes], |i| 2 * i), b),
            $permute(a, indices!([$int; $lanes], |i| 2 * i + 1), b)
        ]);
        shuffle!(reversed, |a| $permute(a, indices!([$int; $lanes], |i| $lanes - 1 - i), a));
        shuffle!(zip, |a, b| [
            $permute(a, indices!([$int; $lanes], |i| i % 2 * $lanes + i / 2), b),
            $permute(a, indices!([$int; $lanes], |i| i % 2 * $lanes + i / 2 + $lanes / 2), b)
        ]);
    };
}

impl Vector for F32 {
    basics!("avx512f", 32 registers of [f32; 16], _mm512_set1_ps);
    shuffles!(_mm512_permutex2var_ps, [i32; 16]);

    #[inline(always)]
    unsafe fn load_quarter(from: *const f32) -> Self {
        // SAFETY: the trait's contract.
        Self(unsafe { _mm512_broadcast_f32x4(_mm_loadu_ps(from)) })
    }
}

impl Vector for F64 {
    basics!("avx512f", 32 registers of [f64; 8], _mm512_set1_pd);
    shuffles!(_mm512_permutex2var_pd, [i64; 8]);

    #[inline(always)]
    unsafe fn load_quarter(from: *const f64) -> Self {
        // SAFETY: the trait's contract; these are the same 16 bytes.
        Self(unsafe { _mm512_castps_pd(F32::load_quarter(from.cast()).0) })
    }
}
