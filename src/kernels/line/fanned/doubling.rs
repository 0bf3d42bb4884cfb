//! The lane FFT of a power of two, by decimation in time. It needs no table of places, and stays in L1
//! for all but its last pass.
//!
//! Every `rows`th input belongs to one row. Each row is transformed in place, and the last pass merges
//! the rows as it stores.

use std::fmt;

use num_complex::Complex;

use crate::eib::Prefetch;
use crate::kernels::butterfly::{dft, twiddled};
use crate::kernels::complex::Cx;
use crate::kernels::lanes::{Elements, Grid, Pass, code_for, digits_reversed, radices, twiddles};
use crate::kernels::points::{Layout, Output, specialise};
use crate::kernels::roots::Roots;
use crate::kernels::table::bytes_of;
use crate::simd::Vector;

type Code<V> = unsafe fn(&Doubling<V>, *mut Cx<V>, &mut Prefetch);

type Merge<V> = unsafe fn(&Doubling<V>, *mut Cx<V>, &Output<<V as Vector>::Real>, &mut Prefetch);

/// The largest power of two that a local store holds beside the spare elements.
const MOST_BYTES: usize = 128 << 10;

pub struct Doubling<V: Vector> {
    /// The points of a row.
    len: usize,
    solve: Code<V>,
    merge: Merge<V>,
    /// Of a row's passes, and of the last one.
    twiddles: [Vec<Complex<V::Real>>; 2],
}

/// The elements from one row to the next. The spare one keeps a column out of one cache set.
const fn pitch(len: usize) -> usize {
    len + (len >= 16) as usize
}

impl<V: Vector> Doubling<V> {
    const ROWS: usize = V::REGISTERS / 4;

    /// The FFT of `points`, if it has code.
    pub fn new(points: usize) -> Option<Self> {
        let len = points / Self::ROWS;
        let has_code = V::IS_TUNED && len >= 4 && points * size_of::<Cx<V>>() <= MOST_BYTES;
        let roots = (has_code && points.is_power_of_two()).then(|| Roots::new(points))?;
        let (solve, merge) = code_for!((Code<V>, Merge<V>): LEN = len, [4, 8, 16, 32, 64, 128, 256, 512]
            if V::IS_TUNED && LEN * Self::ROWS * size_of::<Cx<V>>() <= MOST_BYTES,
            (Self::solve::<LEN>, if Self::ROWS == 8 { Self::merge::<8> } else { Self::merge::<4> }));
        let (first, last) = (radices(len, V::REGISTERS), [len, Self::ROWS]);
        Some(Self {
            len,
            solve,
            merge,
            twiddles: [twiddles(first, &roots), twiddles(&last, &roots)],
        })
    }

    /// The element in which input `j` belongs.
    pub fn place(&self, j: usize) -> usize {
        j % Self::ROWS * pitch(self.len)
            + digits_reversed(j / Self::ROWS, radices(self.len, V::REGISTERS))
    }

    pub fn elements(&self) -> usize {
        Self::ROWS * pitch(self.len)
    }

    pub fn table_bytes(&self) -> usize {
        self.twiddles.iter().map(|table| bytes_of(table)).sum()
    }

    /// Transforms the strip into rows of `LANES` points that follow each other.
    #[inline(always)]
    pub unsafe fn run(&self, strip: *mut Cx<V>, to: Output<V::Real>, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        unsafe {
            (self.solve)(self, strip, ahead);
            (self.merge)(self, strip, &to, ahead);
        }
    }

    /// Transforms each row, with every bound a constant.
    unsafe fn solve<const LEN: usize>(&self, strip: *mut Cx<V>, ahead: &mut Prefetch) {
        macro_rules! pass {
            ($index:literal) => {
                const { Pass::of(radices(LEN, V::REGISTERS), $index) }
            };
        }
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    for row in (0..Self::ROWS).map(|row| strip.add(row * pitch(LEN))) {
                        if const { pass!(0).radix == 4 } {
                            first::<V, 4>(row, LEN, ahead);
                        } else if const { pass!(0).radix == 8 } {
                            first::<V, 8>(row, LEN, ahead);
                        } else {
                            first::<V, 16>(row, LEN, ahead);
                        }
                        let mut twiddles = &self.twiddles[0][..];
                        macro_rules! later {
                            ($($index:literal)*) => {$(
                                if const { pass!($index).radix > 1 } {
                                    let grid = Grid { start: Elements::new(row.cast()), pitch: pass!($index).len };
                                    if const { pass!($index).radix == 4 } {
                                        pass!($index).butterflies::<V, 1, 4>(twiddles, grid, ahead);
                                    } else {
                                        pass!($index).butterflies::<V, 1, 8>(twiddles, grid, ahead);
                                    }
                                    twiddles = twiddles.get_unchecked(pass!($index).twiddles()..);
                                }
                            )*};
                        }
                        later!(1 2 3);
                        debug_assert!(twiddles.is_empty());
                    }
                },
            );
        }
    }

    unsafe fn merge<const R: usize>(
        &self,
        strip: *mut Cx<V>,
        &to: &Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe { specialise!(V, output to, self.last::<R>(strip, to, ahead)) }
    }

    #[inline(always)]
    unsafe fn last<const R: usize>(
        &self,
        strip: *mut Cx<V>,
        to: Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        let (len, leg) = (self.len, pitch(self.len));
        for (k, w) in self.twiddles[1].chunks_exact(R - 1).enumerate() {
            ahead.step::<V>(R * size_of::<Cx<V>>());
            // SAFETY: the module's contract.
            unsafe {
                dft::<_, R>(
                    twiddled(
                        #[inline(always)]
                        |j| *strip.add(k + j * leg),
                        #[inline(always)]
                        |j| Cx::splat(w[j]),
                    ),
                    #[inline(always)]
                    |row, y| to.store(to.rows.start.offset((k + row * len) * V::LANES), y),
                );
            }
        }
    }
}

/// A row's first pass, which has no twiddles.
#[inline(always)]
unsafe fn first<V: Vector, const R: usize>(row: *mut Cx<V>, len: usize, ahead: &mut Prefetch) {
    for at in (0..len / R).map(|block| row.wrapping_add(block * R)) {
        ahead.step::<V>(R * size_of::<Cx<V>>());
        // SAFETY: the module's contract.
        unsafe {
            dft::<_, R>(
                #[inline(always)]
                |j| *at.add(j),
                #[inline(always)]
                |k, y| *at.add(k) = y,
            );
        }
    }
}

impl<V: Vector> fmt::Display for Doubling<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        radices(self.len, V::REGISTERS).iter().try_for_each(|radix| write!(f, "{radix}·"))?;
        Self::ROWS.fmt(f)
    }
}
