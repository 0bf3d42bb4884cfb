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
use crate::kernels::lanes::{Elements, Grid, Pass, digits_reversed, radices, twiddles, with_radix};
use crate::kernels::points::{Layout, Output, specialise};
use crate::kernels::roots::Roots;
use crate::kernels::table::bytes_of;
use crate::simd::Vector;

type Code<V> = unsafe fn(&Doubling<V>, *mut Cx<V>, &mut Prefetch);

pub struct Doubling<V: Vector> {
    /// The points of a row.
    len: usize,
    solve: Code<V>,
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
        macro_rules! code {
            ($($len:literal)*) => {
                match len {
                    $($len if const { V::IS_TUNED && $len * Self::ROWS * size_of::<Cx<V>>() <= 128 << 10 } => Self::solve::<$len>,)*
                    _ => return None,
                }
            };
        }
        let solve: Code<V> = code!(4 8 16 32 64 128 256 512);
        let roots = points.is_power_of_two().then(|| Roots::new(points))?;
        let (first, last) = (radices(len, V::REGISTERS), [len, Self::ROWS]);
        Some(Self { len, solve, twiddles: [twiddles(first, &roots), twiddles(&last, &roots)] })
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
            if const { V::IS_TUNED } {
                specialise!(V, output to, with_radix!(R = const { Self::ROWS }, [4, 8] if R == V::REGISTERS / 4, self.merge::<R>(strip, to, ahead)));
            }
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
                        with_radix!(R = pass!(0).radix, [4, 8, 16] if R == radices(LEN, V::REGISTERS)[0], {
                            for at in (0..LEN / R).map(|block| row.add(block * R)) {
                                ahead.step::<V>(R * size_of::<Cx<V>>());
                                dft::<_, R>(#[inline(always)] |j| *at.add(j), #[inline(always)] |k, y| *at.add(k) = y);
                            }
                        });
                        let mut twiddles = &self.twiddles[0][..];
                        macro_rules! later {
                            ($($index:literal)*) => {$(
                                if const { pass!($index).radix > 1 } {
                                    let grid = Grid { start: Elements::new(row.cast()), pitch: pass!($index).len };
                                    with_radix!(R = pass!($index).radix, [4, 8] if R == pass!($index).radix, {
                                        pass!($index).butterflies::<V, 1, R>(twiddles, grid, ahead);
                                    });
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

    #[inline(always)]
    unsafe fn merge<const R: usize>(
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

impl<V: Vector> fmt::Display for Doubling<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        radices(self.len, V::REGISTERS).iter().try_for_each(|radix| write!(f, "{radix}·"))?;
        Self::ROWS.fmt(f)
    }
}
