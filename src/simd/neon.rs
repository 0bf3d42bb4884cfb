//! NEON: 32 registers of 128 bits. `f64` takes them in pairs, to be 4 wide like `f32`.

use std::arch::aarch64::*;

use super::define::{basics, register, shuffle};
use super::{Arithmetic, Vector};

register!(F32(float32x4_t): f32, vdupq_n_f32, vaddq_f32, vsubq_f32, vmulq_f32,
    |a, b, c| vfmaq_f32(c, a, b),
    |a, b, c| vfmaq_f32(vnegq_f32(c), a, b),
    |a, b, c| vfmsq_f32(c, a, b));

impl Vector for F32 {
    basics!("neon", 32 registers of [f32; 4], vdupq_n_f32);

    #[inline(always)]
    unsafe fn load_pair(from: *const f32) -> Self {
        // SAFETY: the trait's contract.
        Self(unsafe { vcombine_f32(vld1_f32(from), vld1_f32(from)) })
    }

    shuffle!(unzip, |a, b| [vuzp1q_f32(a, b), vuzp2q_f32(a, b)]);
    shuffle!(zip, |a, b| [vzip1q_f32(a, b), vzip2q_f32(a, b)]);
    shuffle!(reversed, |a| vrev64q_f32(vextq_f32::<2>(a, a)));
    shuffle!(pairs_swapped, |a| vrev64q_f32(a));
}

type Pair = [float64x2_t; 2];

/// Defines a function of pairs that evaluates `$half` on each half.
macro_rules! on_pairs {
    ($name:ident($($x:ident),+) = $half:expr) => {
        #[inline]
        #[target_feature(enable = "neon")]
        fn $name($($x: Pair),+) -> Pair {
            [{ $(let $x = $x[0];)+ $half }, { $(let $x = $x[1];)+ $half }]
        }
    };
}

on_pairs!(add(a, b) = vaddq_f64(a, b));
on_pairs!(sub(a, b) = vsubq_f64(a, b));
on_pairs!(mul(a, b) = vmulq_f64(a, b));
on_pairs!(mul_add(a, b, c) = vfmaq_f64(c, a, b));
on_pairs!(mul_sub(a, b, c) = vfmaq_f64(vnegq_f64(c), a, b));
on_pairs!(neg_mul_add(a, b, c) = vfmsq_f64(c, a, b));

#[inline]
#[target_feature(enable = "neon")]
fn splat(x: f64) -> Pair {
    [vdupq_n_f64(x); 2]
}

register!(F64(Pair): f64, splat, add, sub, mul, mul_add, mul_sub, neg_mul_add);

impl Vector for F64 {
    basics!("neon", 16 registers of [f64; 4], splat);

    #[inline(always)]
    unsafe fn load_pair(from: *const f64) -> Self {
        // SAFETY: the trait's contract.
        Self(unsafe { [vld1q_f64(from); 2] })
    }

    shuffle!(unzip, |a, b| [
        [vuzp1q_f64(a[0], a[1]), vuzp1q_f64(b[0], b[1])],
        [vuzp2q_f64(a[0], a[1]), vuzp2q_f64(b[0], b[1])]
    ]);
    shuffle!(reversed, |a| [vextq_f64::<1>(a[1], a[1]), vextq_f64::<1>(a[0], a[0])]);
    shuffle!(pairs_swapped, |a| [vextq_f64::<1>(a[0], a[0]), vextq_f64::<1>(a[1], a[1])]);
    shuffle!(zip, |a, b| [
        [vzip1q_f64(a[0], b[0]), vzip2q_f64(a[0], b[0])],
        [vzip1q_f64(a[1], b[1]), vzip2q_f64(a[1], b[1])]
    ]);
}
