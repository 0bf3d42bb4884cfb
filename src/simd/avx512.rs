//! AVX-512F: 32 registers of 512 bits. Any shuffle of two registers is one instruction, so lanes
//! are in memory order.

use std::arch::x86_64::*;

use super::define::{basics, register, shuffle};
use super::{Arithmetic, Vector};

register!(F32(__m512): f32, _mm512_set1_ps, _mm512_add_ps, _mm512_sub_ps, _mm512_mul_ps,
    _mm512_fmadd_ps, _mm512_fmsub_ps, _mm512_fnmadd_ps);
register!(F64(__m512d): f64, _mm512_set1_pd, _mm512_add_pd, _mm512_sub_pd, _mm512_mul_pd,
    _mm512_fmadd_pd, _mm512_fmsub_pd, _mm512_fnmadd_pd);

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
        shuffle!(unzip_pairs, |a, b| [
            $permute(a, indices!([$int; $lanes], |i| 2 * i - i % 2), b),
            $permute(a, indices!([$int; $lanes], |i| 2 * i - i % 2 + 2), b)
        ]);
        shuffle!(zip_pairs, |a, b| [
            $permute(a, indices!([$int; $lanes], |i| i / 2 % 2 * $lanes + i / 4 * 2 + i % 2), b),
            $permute(
                a,
                indices!([$int; $lanes], |i| i / 2 % 2 * $lanes + i / 4 * 2 + i % 2 + $lanes / 2),
                b
            )
        ]);
        shuffle!(reversed, |a| $permute(a, indices!([$int; $lanes], |i| $lanes - 1 - i), a));
        shuffle!(zip, |a, b| [
            $permute(a, indices!([$int; $lanes], |i| i % 2 * $lanes + i / 2), b),
            $permute(a, indices!([$int; $lanes], |i| i % 2 * $lanes + i / 2 + $lanes / 2), b)
        ]);
    };
}

macro_rules! masked {
    ($load:ident, $store:ident) => {
        #[inline(always)]
        unsafe fn load_first(from: *const Self::Real, count: usize) -> Self {
            // SAFETY: the trait's contract.
            Self(unsafe { $load(((1u32 << count) - 1) as _, from) })
        }

        #[inline(always)]
        unsafe fn store_first(self, to: *mut Self::Real, count: usize) {
            // SAFETY: the trait's contract.
            unsafe { $store(to, ((1u32 << count) - 1) as _, self.0) }
        }
    };
}

// These shuffles need no register of indices and overwrite no source. Within quarters they are twice as fast.
impl F32 {
    shuffle!(zip_within_quarters, |a, b| [_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b)]);
    shuffle!(unzip_quarters, |a, b| [
        _mm512_shuffle_f32x4::<0x88>(a, b),
        _mm512_shuffle_f32x4::<0xdd>(a, b)
    ]);
}

impl F64 {
    shuffle!(zip_within_quarters, |a, b| [_mm512_unpacklo_pd(a, b), _mm512_unpackhi_pd(a, b)]);
    shuffle!(unzip_quarters, |a, b| [
        _mm512_shuffle_f64x2::<0x88>(a, b),
        _mm512_shuffle_f64x2::<0xdd>(a, b)
    ]);
}

impl Vector for F32 {
    basics!("avx512f", 32 registers of [f32; 16], _mm512_set1_ps);
    shuffles!(_mm512_permutex2var_ps, [i32; 16]);
    masked!(_mm512_maskz_loadu_ps, _mm512_mask_storeu_ps);
    shuffle!(pairs_swapped, |a| _mm512_permute_ps::<0b10_11_00_01>(a));

    #[inline(always)]
    fn cross(self, other: Self, bit: u32) -> [Self; 2] {
        if bit < 2 { self.zip_within_quarters(other) } else { self.unzip_quarters(other) }
    }

    #[inline(always)]
    unsafe fn load_quarter(from: *const f32) -> Self {
        // SAFETY: the trait's contract.
        Self(unsafe { _mm512_broadcast_f32x4(_mm_loadu_ps(from)) })
    }

    #[inline(always)]
    unsafe fn load_pair(from: *const f32) -> Self {
        // SAFETY: the trait's contract.
        Self(unsafe { _mm512_castpd_ps(_mm512_set1_pd(from.cast::<f64>().read_unaligned())) })
    }
}

impl Vector for F64 {
    basics!("avx512f", 32 registers of [f64; 8], _mm512_set1_pd);
    shuffles!(_mm512_permutex2var_pd, [i64; 8]);
    masked!(_mm512_maskz_loadu_pd, _mm512_mask_storeu_pd);
    shuffle!(pairs_swapped, |a| _mm512_permute_pd::<0b0101_0101>(a));
    const CROSSINGS: [u32; 4] = [0, 1, 2, 3];

    #[inline(always)]
    fn cross(self, other: Self, bit: u32) -> [Self; 2] {
        if bit < 1 { self.zip_within_quarters(other) } else { self.unzip_quarters(other) }
    }

    #[inline(always)]
    unsafe fn load_quarter(from: *const f64) -> Self {
        // SAFETY: the trait's contract; these are the same 16 bytes.
        Self(unsafe { _mm512_castps_pd(F32::load_quarter(from.cast()).0) })
    }

    #[inline(always)]
    unsafe fn load_pair(from: *const f64) -> Self {
        // SAFETY: the trait's contract.
        unsafe { Self::load_quarter(from) }
    }
}
