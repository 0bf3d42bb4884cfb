//! Choosing how to multiply. The choice depends on the shape and the layouts, and never on the SPEs.

use super::matrix::{Area, Product};
use super::tile::ROWS;
use super::{dots, short, strips};
use crate::simd::{Real, Vector};

/// The columns that each method takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// The definition, for a product so small that any setting up would cost more.
    Plain,
    Short,
    Dots,
    /// Strips up to a column, and dots from there.
    Strips(Strips, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strips {
    /// The terms that are summed in registers before they are added to `c`.
    pub depth: usize,
    /// The rows that pass over all panels before any others do.
    pub height: usize,
    /// The columns that all strips pass over before the next, if `b` is not packed.
    pub width: usize,
    pub packs_a: bool,
    pub packs_b: bool,
    pub prefetches: bool,
}

/// What is this small is read where it lies, whatever its strides.
const L1_BYTES: usize = 32 << 10;
/// Rows of `a` are prefetched if it is larger than this.
const L2_BYTES: usize = 512 << 10;
/// So much of `a` stays in L3 from one set of panels to the next.
const L3_BYTES: usize = 8 << 20;

#[inline(always)]
fn is_tiny<T: Real>(product: &Product<T>) -> bool {
    product.shape().into_iter().fold(1, usize::saturating_mul) <= 64
}

/// Whether its rows are one vector, with short sums or very few, and no faster way with the lanes along a column.
#[inline(always)]
pub fn is_short<V: Vector>(product @ Product { a, b, c, .. }: &Product<V::Real>) -> bool {
    let [m, n, k] = product.shape();
    let fits = match m {
        ..short::SUMS => n > 1 || k <= 32,
        short::SUMS..=16 => k <= 32,
        _ => k <= 16 && (m <= 256 / k || n > 1 && (a.grid.steps[1] == 1 || n > 4)),
    };
    (n <= V::LANES && fits && b.grid.steps[1] == 1 && c.grid.steps[1] == 1)
        && [a, b, c].iter().all(|matrix| matrix.leaps.is_none())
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

/// The last columns, which do not fill a vector, if they are faster as dot products. Those waste no lanes,
/// but end in a sum across them.
#[inline(always)]
fn dotted<V: Vector>(product @ Product { a, b, c, .. }: &Product<V::Real>) -> usize {
    let ([m, n, k], lanes) = (product.shape(), V::LANES);
    let (rest, is_turned) = (if n == lanes { n } else { n % lanes }, b.grid.steps[0] == 1);
    if k < 4 * rest || a.leaps.is_some() || c.leaps.is_some() || a.grid.steps[1] != 1 {
        return 0;
    }
    // In half cycles. Either may have to turn `b`, and a second method takes time to start.
    let [m, k, few] = [m, k, rest].map(|len| len as i64 as f32);
    let turning = |is_needed: bool| if is_needed { 2.0 * k * few } else { 0.0 };
    let dots = m * few * (1.2 * k / lanes as f32 + 5.0) + turning(!is_turned);
    let strips = m * (k + 2.0) + turning(b.grid.steps[1] != 1);
    if dots + if n > rest { 200.0 } else { 0.0 } < strips { rest } else { 0 }
}

/// A rough count of the cycles that a product takes.
fn cycles<V: Vector>(product @ Product { b, c, .. }: &Product<V::Real>) -> f32 {
    let [m, n, k] = product.shape().map(|len| len as i64 as f32);
    if dotted::<V>(product) == c.shape[1] {
        return m * n * (k / V::LANES as f32 / 2.0 + 2.5);
    }
    let vectors = c.shape[1].div_ceil(V::LANES) as i64 as f32;
    let staging = if c.grid.steps[1] != 1 { m * n + 100.0 } else { 0.0 };
    let turning = if b.grid.steps[1] != 1 { k * n / 2.0 + 100.0 } else { 0.0 };
    m.max(2.0) * (k + 2.0) * vectors / 2.0 + staging + turning
}

/// Whether the transpose of the product is faster.
#[inline(always)]
pub fn is_faster_transposed<V: Vector>(product @ Product { b, c, .. }: &Product<V::Real>) -> bool {
    let [m, n, _] = product.shape();
    let is_wide = b.grid.steps[1] == 1 && c.grid.steps[1] == 1 && n >= m.clamp(2, 8);
    !is_wide
        && !is_short::<V>(product)
        && !is_tiny(product)
        && cycles::<V>(&product.transposed()) < cycles::<V>(product)
}

impl Recipe {
    #[inline(always)]
    pub fn new<V: Vector<Real = T>, T: Real>(product @ Product { a, b, .. }: &Product<T>) -> Self {
        let [m, n, k] = product.shape();
        let even =
            |most| if k <= most { k } else { k.div_ceil(k.div_ceil(most)).next_multiple_of(4) };
        if is_short::<V>(product) {
            return Self::Short;
        }
        if is_tiny(product) {
            return Self::Plain;
        }
        let stripped = n - dotted::<V>(product);
        if stripped == 0 {
            return Self::Dots;
        }
        let bytes =
            |rows: usize, len: usize| rows.saturating_mul(len).saturating_mul(size_of::<T>());
        let (b_is_rows, b_pitch) =
            (b.leaps.is_none() && b.grid.steps[1] == 1, b.grid.steps[0].unsigned_abs());
        // Under a few strips, narrow rows of `b` need only be small a few hundred at a time.
        let is_low = m <= 32;
        let b_is_small = bytes(if is_low { k.min(256) } else { k }, b_pitch) <= L1_BYTES;
        // L1 has eight ways for rows 4 KiB apart.
        let collides = bytes(1, b_pitch).is_multiple_of(4096);
        let packs_b = !b_is_rows || m > ROWS && !b_is_small && (!is_low || collides);
        let a_is_rows = a.grid.steps[1] == 1;
        let packs_a = a.leaps.is_some() || !a_is_rows && bytes(m, k) > 2 * L1_BYTES && n > 16;
        let depth = match (packs_b, b_is_small) {
            // Each row of `b` is a stream from memory.
            (false, false) if collides => 8,
            (false, false) if m > ROWS => 48,
            (false, false) => (L1_BYTES / 2 / bytes(1, b_pitch)).clamp(16, 64) / 4 * 4,
            // The copy of `b` takes much of the time, and is faster in long rows.
            _ if is_low && b_is_rows && n >= 256 => 64,
            // A band of `a` must stay in L1.
            _ if !a_is_rows => 640 / size_of::<T>(),
            // A few panels must fit in the local store, beside any band.
            _ if packs_a || size_of::<V>() == 64 => 256,
            // An element of `c` comes and goes for each run of terms, and one of `a` only comes.
            _ => 512,
        };
        let prefetches = !packs_a && a_is_rows && bytes(m, k) > L2_BYTES;
        let height = match packs_b && bytes(m, k) > 2 * L3_BYTES {
            true => m.div_ceil(m.div_ceil((L3_BYTES / bytes(1, k)).max(1024))),
            false => m,
        };
        let width = if m > ROWS && !packs_b && !b_is_small { 256 } else { n };
        Self::Strips(
            Strips { depth: even(depth), height, width, packs_a, packs_b, prefetches },
            stripped,
        )
    }

    /// Computes an area of `c`, with `scratch` from a local store.
    #[inline(always)]
    pub unsafe fn multiply<V: Vector>(
        &self,
        product: &Product<V::Real>,
        area @ [rows, columns]: &Area,
        scratch: *mut [V::Real],
    ) {
        // SAFETY: the module's contract.
        unsafe {
            match *self {
                Self::Plain => by_definition(product, area),
                Self::Short => short::multiply::<V>(product, rows.clone()),
                Self::Dots => dots::multiply::<V>(product, area, scratch.cast()),
                Self::Strips(recipe, end) => {
                    let end = end.max(columns.start).min(columns.end);
                    if columns.start < end {
                        let area = [rows.clone(), columns.start..end];
                        strips::multiply::<V>(product, recipe, &area, scratch);
                    }
                    if end < columns.end {
                        let area = [rows.clone(), end..columns.end];
                        dots::multiply::<V>(product, &area, scratch.cast());
                    }
                }
            }
        }
    }
}
