//! Choosing how to multiply. The choice depends on the shape and the layouts, and never on the SPEs.

use super::matrix::{Area, Product};
use super::tile::ROWS;
use super::{dots, strips};
use crate::simd::{Real, Simd, Vector, WithVector};

/// A method, and its settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// The definition, for a product so small that any setting up would cost more.
    Plain,
    Dots {
        depth: usize,
    },
    Strips(Strips),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strips {
    /// The terms that are summed in registers before they are added to `c`.
    pub depth: usize,
    pub packs_a: bool,
    pub packs_b: bool,
    pub prefetches: bool,
}

/// What is this small is read where it lies, whatever its strides.
const L1_BYTES: usize = 32 << 10;
/// Rows of `a` are prefetched if it is larger than this.
const L2_BYTES: usize = 512 << 10;
/// The choices count vectors of this size on every back end.
const VECTOR_BYTES: usize = 32;

#[inline(always)]
fn is_tiny<T: Real>(product: &Product<T>) -> bool {
    product.shape().into_iter().fold(1, usize::saturating_mul) <= 64
}

unsafe fn by_definition<T: Real>(
    product @ Product { alpha, a, b, beta, c }: &Product<T>,
    [rows, columns]: &Area,
) {
    for i in rows.clone() {
        for j in columns.clone() {
            // SAFETY: the module's contract, and no matrix this small has a second block.
            unsafe {
                let term = |k| *a.grid.at(i, k) * *b.grid.at(k, j);
                let (new, to) = (
                    *alpha * (1..product.shape()[2]).fold(term(0), |sum, k| sum + term(k)),
                    c.grid.at(i, j),
                );
                *to = if *beta == T::nearest(0.0) { new } else { new + *beta * *to };
            }
        }
    }
}

/// Dot products waste no lanes on few columns, but end in a sum across the lanes.
#[inline(always)]
fn is_for_dots<T: Real>(product @ Product { a, b, .. }: &Product<T>) -> bool {
    let ([_, n, k], lanes) = (product.shape(), VECTOR_BYTES / size_of::<T>());
    (n < lanes || n == lanes && b.grid.steps[0] == 1)
        && k >= n * (2 * n + 6)
        && a.leaps.is_none()
        && a.grid.steps[1] == 1
}

/// A rough count of the cycles that a product takes.
fn cycles<T: Real>(product @ Product { b, c, .. }: &Product<T>) -> f32 {
    let lanes = (VECTOR_BYTES / size_of::<T>()) as f32;
    let [m, n, k] = product.shape().map(|len| len as f32);
    if is_for_dots(product) {
        return m * n * (k / lanes / 2.0 + 5.0);
    }
    let vectors = c.shape[1].div_ceil(lanes as usize) as f32;
    let staging = if c.grid.steps[1] != 1 || n < 4.0 { m * n } else { 0.0 };
    let turning = if b.grid.steps[1] != 1 { k * n / 2.0 } else { 0.0 };
    m.max(2.0) * k * vectors / 2.0 + staging + turning
}

/// The product or its transpose, whichever is faster.
#[inline(always)]
pub fn oriented<T: Real>(product @ Product { b, c, .. }: &Product<T>) -> Product<T> {
    let [m, n, _] = product.shape();
    if is_tiny(product) || b.grid.steps[1] == 1 && c.grid.steps[1] == 1 && n >= m.clamp(2, 8) {
        return *product;
    }
    let transposed = product.transposed();
    if cycles(&transposed) < cycles(product) { transposed } else { *product }
}

impl Recipe {
    #[inline(always)]
    pub fn new<T: Real>(product @ Product { a, b, .. }: &Product<T>, simd: Simd) -> Self {
        let [m, n, k] = product.shape();
        let even =
            |most| if k <= most { k } else { k.div_ceil(k.div_ceil(most)).next_multiple_of(4) };
        if is_tiny(product) {
            return Self::Plain;
        }
        if is_for_dots(product) {
            return Self::Dots { depth: even(4096) };
        }
        let bytes =
            |rows: usize, len: usize| rows.saturating_mul(len).saturating_mul(size_of::<T>());
        let (b_is_rows, b_pitch) =
            (b.leaps.is_none() && b.grid.steps[1] == 1, b.grid.steps[0].unsigned_abs());
        // Under a few strips, narrow rows of `b` need only be small a few hundred at a time.
        let is_low = m <= 32;
        let b_is_small = bytes(if is_low { k.min(256) } else { k }, b_pitch) <= L1_BYTES;
        let packs_b = !b_is_rows || m > ROWS && !b_is_small;
        let a_is_rows = a.grid.steps[1] == 1;
        let packs_a = a.leaps.is_some() || !a_is_rows && bytes(m, k) > 2 * L1_BYTES && n > 16;
        let depth = match (packs_b, b_is_small) {
            // Each row of `b` is a stream from memory. L1 has eight ways for rows 4 KiB apart.
            (false, false) if bytes(1, b_pitch).is_multiple_of(4096) => 8,
            (false, false) => (L1_BYTES / 2 / bytes(1, b_pitch)).clamp(16, 64) / 4 * 4,
            // The copy of `b` takes much of the time, and is faster in long rows.
            _ if is_low && b_is_rows && n >= 256 => 64,
            // A band of `a` must stay in L1.
            _ if !a_is_rows => 640 / size_of::<T>(),
            // A few panels must fit in the local store, beside any band.
            _ if packs_a || simd == Simd::Avx512 => 256,
            // An element of `c` comes and goes for each run of terms, and one of `a` only comes.
            _ => 512,
        };
        let prefetches = !packs_a && a_is_rows && bytes(m, k) > L2_BYTES;
        Self::Strips(Strips { depth: even(depth), packs_a, packs_b, prefetches })
    }

    /// Computes an area of `c`, with `scratch` from a local store.
    #[inline(always)]
    pub unsafe fn multiply<T: Real>(
        &self,
        simd: Simd,
        product: &Product<T>,
        area: &Area,
        scratch: *mut [T],
    ) {
        struct Task<'a, T>(&'a Recipe, &'a Product<T>, &'a Area, *mut [T]);
        impl<T: Real> WithVector<T> for Task<'_, T> {
            type Output = ();
            unsafe fn run<V: Vector<Real = T>>(self) {
                let Self(recipe, product, area, scratch) = self;
                // SAFETY: the module's contract.
                unsafe {
                    match *recipe {
                        Recipe::Plain => unreachable!("it needs no vectors"),
                        Recipe::Dots { depth } => {
                            dots::multiply::<V>(product, depth, area, scratch.cast())
                        }
                        Recipe::Strips(recipe) => {
                            strips::multiply::<V>(product, recipe, area, scratch)
                        }
                    }
                }
            }
        }
        if *self == Self::Plain {
            // SAFETY: the module's contract.
            return unsafe { by_definition(product, area) };
        }
        let [_, n, k] = product.shape();
        simd.with_vector(
            if let Self::Dots { .. } = self { k } else { n.max(4) },
            Task(self, product, area, scratch),
        );
    }
}
