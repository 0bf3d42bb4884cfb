//! How fast one core can compute, with the back end that plans use.
//!
//! ```
//! let simd = cellrt::Simd::detect()?;
//! let (peak, cached) = (cellrt::probe::peak(simd)?, cellrt::probe::streaming(simd, 4096)?);
//! println!("{:.0} GFLOPS in registers, {cached:.0} in L1", peak.multiply_add[0]);
//! # Ok::<(), cellrt::Error>(())
//! ```

use std::hint::black_box;
use std::ptr::slice_from_raw_parts_mut;
use std::time::{Duration, Instant};

use crate::eib::{Arena, LOCAL_STORE_BYTES};
use crate::kernels::matmul::{BLOCK, Grid, Matrix, Product, SCRATCH_BYTES, multiply_alone};
use crate::simd::{Real, Simd, Vector, WithVector};
use crate::{Error, Result};

/// Independent chains: enough for two pipes with a latency of six, and few enough for 16 registers.
const CHAINS: usize = 12;

/// The GFLOPS of loops that stay in registers, in `f32` and in `f64`. The [module](self) has an example.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Peak {
    /// Two flops per lane and instruction.
    pub multiply_add: [f64; 2],
    /// One.
    pub multiply: [f64; 2],
}

/// Measures the calling thread's peak, for about a tenth of a second.
///
/// # Errors
///
/// If this CPU lacks the back end.
pub fn peak(simd: Simd) -> Result<Peak> {
    fn both<const ADDS: bool>(simd: Simd) -> [f64; 2] {
        [simd.with_widest::<f32, _>(Chains::<ADDS>), simd.with_widest::<f64, _>(Chains::<ADDS>)]
    }
    simd.check()?;
    Ok(Peak { multiply_add: both::<true>(simd), multiply: both::<false>(simd) })
}

/// The GFLOPS of passes that multiply and add to each `f32` in a working set of `bytes`.
///
/// # Errors
///
/// If this CPU lacks the back end, or unless the set has from 1 KiB to 1 GiB.
pub fn streaming(simd: Simd, bytes: usize) -> Result<f64> {
    simd.check()?;
    Error::check_range("the bytes of a working set", 1 << 10, 1 << 30, bytes)?;
    Ok(simd.with_widest::<f32, _>(Passes(Arena::of::<u8>(bytes)?)))
}

/// The GFLOPS of `C += A·B` on 64×64 blocks in a local store, in `f32` and in `f64`: what an SPE does
/// between transfers on the DMA bus.
///
/// # Errors
///
/// If this CPU lacks the back end.
pub fn block_product(simd: Simd) -> Result<[f64; 2]> {
    fn measure<T: Real>(simd: Simd, store: &mut Arena) -> f64 {
        let (len, one) = (BLOCK * BLOCK, T::nearest(1.0));
        let mut random = fastrand::Rng::with_seed(0);
        store.as_mut_slice()[..3 * len].fill_with(|| T::nearest(random.f64() - 0.5));
        let start = store.start().cast::<T>();
        let block =
            |i| Matrix::new(Grid::row_major(start.wrapping_add(i * len), BLOCK), [BLOCK; 2]);
        let blocks = Product { alpha: one, a: block(0), b: block(1), beta: one, c: block(2) };
        let scratch = slice_from_raw_parts_mut(block(3).grid.start, SCRATCH_BYTES / size_of::<T>());
        // SAFETY: the store is ours, and has room for the blocks and the scratch.
        unsafe {
            best_gflops(16 * 2 * len * BLOCK, || {
                (0..16).for_each(|_| multiply_alone(simd, &blocks, scratch));
            })
        }
    }
    simd.check()?;
    let store = &mut Arena::of::<u8>(LOCAL_STORE_BYTES)?;
    Ok([measure::<f32>(simd, store), measure::<f64>(simd, store)])
}

/// The best rate of `run`, which does `flops`, over at least three runs and 25 ms.
fn best_gflops(flops: usize, mut run: impl FnMut()) -> f64 {
    let (start, mut best, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 3 || start.elapsed() < Duration::from_millis(25) {
        let began = Instant::now();
        run();
        (best, runs) = (best.min(began.elapsed()), runs + 1);
    }
    flops as f64 / best.as_nanos() as f64
}

struct Chains<const ADDS: bool>;

impl<T: Real, const ADDS: bool> WithVector<T> for Chains<ADDS> {
    type Output = f64;

    unsafe fn run<V: Vector<Real = T>>(self) -> f64 {
        const STEPS: usize = 1 << 15;
        // SAFETY: the caller's promise.
        best_gflops(STEPS * CHAINS * V::LANES * (1 + usize::from(ADDS)), || unsafe {
            V::enter(
                #[inline(always)]
                || {
                    let one = V::splat(black_box(T::nearest(1.0)));
                    let mut values = black_box([one; CHAINS]);
                    for _ in 0..STEPS {
                        for x in &mut values {
                            *x = if ADDS { x.mul_add(one, one) } else { *x * one };
                        }
                    }
                    black_box(values);
                },
            );
        })
    }
}

struct Passes(Arena);

impl WithVector<f32> for Passes {
    type Output = f64;

    unsafe fn run<V: Vector<Real = f32>>(self) -> f64 {
        let (start, groups) =
            (self.0.start().cast::<[V; 8]>(), self.0.bytes() / size_of::<[V; 8]>());
        let passes = (1usize << 14).div_ceil(groups);
        // SAFETY: the caller's promise, and the arena is aligned, initialised and ours alone.
        best_gflops(passes * groups * 8 * V::LANES * 2, || unsafe {
            V::enter(
                #[inline(always)]
                || {
                    let half = V::splat(0.5);
                    for _ in 0..passes {
                        for group in std::slice::from_raw_parts_mut(black_box(start), groups) {
                            for x in group {
                                *x = x.mul_add(half, half);
                            }
                        }
                    }
                },
            );
        })
    }
}
