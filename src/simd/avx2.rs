//! AVX2 with FMA: 16 registers of 256 bits.

use std::arch::x86_64::*;

use super::define::{basics, register, shuffle};
use super::{Arithmetic, Vector};

register!(F32(__m256): f32, _mm256_set1_ps, _mm256_add_ps, _mm256_sub_ps, _mm256_mul_ps,
    _mm256_fmadd_ps, _mm256_fmsub_ps, _mm256_fnmadd_ps);
register!(F64(__m256d): f64, _mm256_set1_pd, _mm256_add_pd, _mm256_sub_pd, _mm256_mul_pd,
    _mm256_fmadd_pd, _mm256_fmsub_pd, _mm256_fnmadd_pd);

register!(F32x4(__m128): f32, _mm_set1_ps, _mm_add_ps, _mm_sub_ps, _mm_mul_ps,
    _mm_fmadd_ps, _mm_fmsub_ps, _mm_fnmadd_ps);

/// Half a register, for transforms too short to fill one.
impl Vector for F32x4 {
    basics!("avx2,fma", 16 registers of [f32; 4], _mm_set1_ps);
    const IS_TUNED: bool = false;

    #[inline(always)]
    unsafe fn load_pair(from: *const f32) -> Self {
        // SAFETY: the trait's contract.
        Self(unsafe { _mm_castpd_ps(_mm_set1_pd(from.cast::<f64>().read_unaligned())) })
    }

    shuffle!(unzip, |a, b| [_mm_shuffle_ps::<0x88>(a, b), _mm_shuffle_ps::<0xdd>(a, b)]);
    shuffle!(zip, |a, b| [_mm_unpacklo_ps(a, b), _mm_unpackhi_ps(a, b)]);
    shuffle!(reversed, |a| _mm_shuffle_ps::<REVERSE>(a, a));
    shuffle!(pairs_swapped, |a| _mm_permute_ps::<SWAP>(a));
}

/// Exchanges the two middle 64-bit elements, which is its own inverse.
const MIDDLE: i32 = 0b11_01_10_00;
const SWAP: i32 = 0b10_11_00_01;
const REVERSE: i32 = 0b00_01_10_11;

impl F32 {
    shuffle!(zip_pairs_within_halves, |a, b| [
        _mm256_shuffle_ps::<0x44>(a, b),
        _mm256_shuffle_ps::<0xee>(a, b)
    ]);
    shuffle!(trade_halves, |a, b| [
        _mm256_permute2f128_ps::<0x20>(a, b),
        _mm256_permute2f128_ps::<0x31>(a, b)
    ]);
}

impl F64 {
    shuffle!(trade_halves, |a, b| [
        _mm256_permute2f128_pd::<0x20>(a, b),
        _mm256_permute2f128_pd::<0x31>(a, b)
    ]);
}

impl Vector for F32 {
    basics!("avx2,fma", 16 registers of [f32; 8], _mm256_set1_ps);
    const CROSSINGS: [u32; 4] = [1, 2, 0, 3];

    #[inline(always)]
    fn lane_of(i: usize) -> usize {
        [0, 1, 4, 5, 2, 3, 6, 7][i % 8]
    }

    #[inline(always)]
    unsafe fn load_first(from: *const f32, count: usize) -> Self {
        // SAFETY: the trait's contract.
        unsafe {
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            Self(_mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32(count as _), lanes)))
        }
    }

    #[inline(always)]
    unsafe fn load_quarter(from: *const f32) -> Self {
        // SAFETY: the trait's contract.
        unsafe { Self::load_pair(from) }
    }

    #[inline(always)]
    unsafe fn load_pair(from: *const f32) -> Self {
        // SAFETY: the trait's contract.
        Self(unsafe { _mm256_castpd_ps(_mm256_set1_pd(from.cast::<f64>().read_unaligned())) })
    }

    #[inline(always)]
    fn trade(self, other: Self, bit: u32) -> [Self; 2] {
        if bit == 1 { self.trade_halves(other) } else { self.zip(other) }
    }

    #[inline(always)]
    fn trade_back(self, other: Self, bit: u32) -> [Self; 2] {
        if bit == 1 { self.trade_halves(other) } else { self.unzip(other) }
    }

    #[inline(always)]
    fn load_traded(a: &Self, b: &Self, bit: u32) -> [Self; 2] {
        // SAFETY: `a` proves the instruction set.
        if bit == 1 { unsafe { load_traded_halves(a, b) } } else { a.zip(*b) }
    }

    #[inline(always)]
    fn load_crossed(a: &Self, b: &Self) -> [Self; 2] {
        Self::load_traded(a, b, 1)
    }

    #[inline(always)]
    fn load_traded_back(a: &Self, b: &Self, bit: u32) -> [Self; 2] {
        if bit == 1 { Self::load_traded(a, b, bit) } else { a.unzip(*b) }
    }

    #[inline(always)]
    fn zip_pairs(self, other: Self) -> [Self; 2] {
        let [low, high] = self.zip_pairs_within_halves(other);
        low.trade_halves(high)
    }

    #[inline(always)]
    fn unzip_pairs(self, other: Self) -> [Self; 2] {
        let [low, high] = self.trade_halves(other);
        low.zip_pairs_within_halves(high)
    }

    shuffle!(unzip, |a, b| [_mm256_shuffle_ps::<0x88>(a, b), _mm256_shuffle_ps::<0xdd>(a, b)]);
    shuffle!(zip, |a, b| [_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)]);
    shuffle!(reversed, |a| _mm256_permutevar8x32_ps(a, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0)));
    shuffle!(pairs_swapped, |a| _mm256_permute_ps::<SWAP>(a));
    shuffle!(to_lane_order, |a| _mm256_castpd_ps(F64(_mm256_castps_pd(a)).to_lane_order().0));
    shuffle!(to_memory_order, |a| _mm256_castpd_ps(F64(_mm256_castps_pd(a)).to_memory_order().0));
}

impl Vector for F64 {
    basics!("avx2,fma", 16 registers of [f64; 4], _mm256_set1_pd);

    #[inline(always)]
    unsafe fn load_first(from: *const f64, count: usize) -> Self {
        // SAFETY: the trait's contract; these are the same bytes.
        Self(unsafe { _mm256_castps_pd(F32::load_first(from.cast(), 2 * count).0) })
    }

    #[inline(always)]
    unsafe fn load_pair(from: *const f64) -> Self {
        // SAFETY: the trait's contract.
        Self(unsafe { _mm256_loadu2_m128d(from, from) })
    }

    #[inline(always)]
    fn lane_of(i: usize) -> usize {
        [0, 2, 1, 3][i % 4]
    }

    #[inline(always)]
    fn trade(self, other: Self, bit: u32) -> [Self; 2] {
        if bit == 0 { self.trade_halves(other) } else { self.zip(other) }
    }

    #[inline(always)]
    fn trade_back(self, other: Self, bit: u32) -> [Self; 2] {
        self.trade(other, bit)
    }

    #[inline(always)]
    fn zip_pairs(self, other: Self) -> [Self; 2] {
        self.trade_halves(other)
    }

    shuffle!(unzip, |a, b| [_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)]);
    shuffle!(zip, |a, b| [_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)]);
    shuffle!(reversed, |a| _mm256_permute4x64_pd::<REVERSE>(a));
    shuffle!(pairs_swapped, |a| _mm256_permute_pd::<0b0101>(a));
    shuffle!(to_lane_order, |a| _mm256_permute4x64_pd::<MIDDLE>(a));
    shuffle!(to_memory_order, |a| _mm256_permute4x64_pd::<MIDDLE>(a));
}

/// The low halves of `a` and `b`, then their high halves. A broadcast is only a load and a blend
/// runs on any pipe, whereas a shuffle across halves has one pipe to itself.
#[inline]
#[target_feature(enable = "avx2")]
fn load_traded_halves(F32(a): &F32, F32(b): &F32) -> [F32; 2] {
    let repeated = |from: &__m256, half: usize| {
        let mut both;
        // SAFETY: the load goes through a reference. The assembly is no instruction, and only keeps
        // the optimiser from turning this back into shuffles.
        unsafe {
            both = _mm256_broadcast_ps(&bytemuck::cast_ref::<_, [__m128; 2]>(from)[half]);
            std::arch::asm!("/* {} */", inout(ymm_reg) both,
                options(pure, nomem, nostack, preserves_flags));
        }
        both
    };
    [
        F32(_mm256_blend_ps::<0x0f>(repeated(b, 0), *a)),
        F32(_mm256_blend_ps::<0xf0>(repeated(a, 1), *b)),
    ]
}
