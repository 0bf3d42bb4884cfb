//! The lane FFT of a power of two, by decimation in time. It needs no table of places, and stays in L1
//! for all but its last pass.
//!
//! Every eighth input belongs to one row. Each row is transformed in place, and the last pass merges
//! the rows as it stores.

use std::fmt;

use num_complex::Complex;

use super::fan::Fan;
use crate::eib::Prefetch;
use crate::kernels::butterfly::{dft, twiddled};
use crate::kernels::complex::Cx;
use crate::kernels::lanes::{
    Elements, Grid, Pass, code_for, digits_reversed, radices, twiddles, with_radix,
};
use crate::kernels::points::{Layout, Output, specialise};
use crate::kernels::roots::Roots;
use crate::kernels::schedule::Batch;
use crate::kernels::table::bytes_of;
use crate::simd::Vector;

const ROWS: usize = 8;

/// The longest rows, and the longest of a line that is all one function.
const LONGEST: usize = 128;
const SHORT: usize = 16;

/// Whether registers of this many bytes fan out a power of two. With narrower ones a fan does too little
/// for its shuffles, and PFFTC is faster.
pub const fn is_fanned(bytes: usize) -> bool {
    bytes == 64
}

type Solve<V> = unsafe fn(&Doubling<V>, *mut Cx<V>, &mut Prefetch);
type Merge<V> = unsafe fn(&Doubling<V>, *mut Cx<V>, &Output<<V as Vector>::Real>, &mut Prefetch);
type Whole<V> =
    unsafe fn(&Doubling<V>, &Fan<V>, &Batch<<V as Vector>::Real>, *mut Cx<V>, &mut Prefetch);

pub struct Doubling<V: Vector> {
    /// The points of a row.
    len: usize,
    code: (Solve<V>, Merge<V>),
    /// For a batch of a usual kind, forward and inverse: the fan and all passes, with every bound a constant.
    /// Between passes this short, finding the next one would cost up to a fifth of the time.
    pub whole: Option<[Whole<V>; 2]>,
    /// Of a row's passes, and of the last one.
    twiddles: [Vec<Complex<V::Real>>; 2],
}

/// The elements from one row to the next. The spare one keeps a column out of one cache set.
const fn pitch(len: usize) -> usize {
    len + (len >= 16) as usize
}

impl<V: Vector> Doubling<V> {
    const HAS_CODE: bool = is_fanned(size_of::<V>());

    /// The FFT of `points`, if it has code.
    pub fn new(points: usize) -> Option<Self> {
        let len = points / ROWS;
        let has_code = Self::HAS_CODE && points.is_power_of_two() && (2..=LONGEST).contains(&len);
        let roots = has_code.then(|| Roots::new(points))?;
        Some(Self {
            len,
            code: code_for!((Solve<V>, Merge<V>): LEN = len, [2, 4, 8, 16, 32, 64, 128] if Self::HAS_CODE, (Self::solve::<LEN>, Self::merge)),
            whole: (len <= SHORT).then(|| {
                code_for!([Whole<V>; 2]: LEN = len, [2, 4, 8, 16] if Self::HAS_CODE, match V::LANES {
                    16 => [Self::whole::<16, LEN, false>, Self::whole::<16, LEN, true>],
                    _ => [Self::whole::<8, LEN, false>, Self::whole::<8, LEN, true>],
                })
            }),
            twiddles: [twiddles(radices(len, 32), &roots), twiddles(&[len, ROWS], &roots)],
        })
    }

    /// The element in which input `j` belongs.
    pub fn place(&self, j: usize) -> usize {
        j % ROWS * pitch(self.len) + digits_reversed(j / ROWS, radices(self.len, 32))
    }

    pub fn elements(&self) -> usize {
        ROWS * pitch(self.len)
    }

    pub fn table_bytes(&self) -> usize {
        self.twiddles.iter().map(|table| bytes_of(table)).sum()
    }

    /// Transforms the strip into rows of `LANES` points that follow each other.
    #[inline(always)]
    pub unsafe fn run(&self, strip: *mut Cx<V>, to: Output<V::Real>, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        unsafe {
            (self.code.0)(self, strip, ahead);
            (self.code.1)(self, strip, &to, ahead);
        }
    }

    unsafe fn whole<const R: usize, const LEN: usize, const INVERSE: bool>(
        &self,
        fan: &Fan<V>,
        batch: &Batch<V::Real>,
        strip: *mut Cx<V>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let ((from, to), columns) = (batch.usual::<INVERSE>(), ROWS * LEN);
                    for index in 0..batch.count {
                        let (from, shape) =
                            (from.row(index).planes[0], [columns, columns, pitch(LEN)]);
                        for group in 0..2 * columns / R {
                            fan.group::<R, INVERSE>(group, from, shape, strip, ahead);
                        }
                        self.rows::<LEN>(strip, ahead);
                        self.last(LEN, strip, Output::flat(to.rows.row(index), to.scale), ahead);
                    }
                },
            );
        }
    }

    unsafe fn solve<const LEN: usize>(&self, strip: *mut Cx<V>, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || self.rows::<LEN>(strip, ahead),
            );
        }
    }

    unsafe fn merge(&self, strip: *mut Cx<V>, &to: &Output<V::Real>, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        unsafe { specialise!(V, output to, self.last(self.len, strip, to, ahead)) }
    }

    /// Transforms each row, in one pass or two.
    #[inline(always)]
    unsafe fn rows<const LEN: usize>(&self, strip: *mut Cx<V>, ahead: &mut Prefetch) {
        let second = const { Pass::of(radices(LEN, 32), 1) };
        for row in (0..ROWS).map(|row| strip.wrapping_add(row * pitch(LEN))) {
            // SAFETY: the module's contract.
            unsafe {
                with_radix!(R = const { radices(LEN, 32)[0] }, [2, 4, 8, 16], {
                    for at in (0..LEN / R).map(|block| row.add(block * R)) {
                        ahead.step::<V>(R * size_of::<Cx<V>>());
                        dft::<_, R>(
                            #[inline(always)]
                            |j| *at.add(j),
                            #[inline(always)]
                            |k, y| *at.add(k) = y,
                        );
                    }
                });
                if const { LEN > 16 } {
                    let grid = Grid { start: Elements::new(row.cast()), pitch: second.len };
                    with_radix!(
                        R = second.radix,
                        [4, 8],
                        second.butterflies::<V, 1, R>(&self.twiddles[0], grid, ahead)
                    );
                }
            }
        }
    }

    /// Merges rows of `len` points.
    #[inline(always)]
    unsafe fn last(
        &self,
        len: usize,
        strip: *mut Cx<V>,
        to: Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        let w = self.twiddles[1].as_ptr();
        for k in 0..len {
            ahead.step::<V>(ROWS * size_of::<Cx<V>>());
            // SAFETY: the module's contract.
            unsafe {
                dft::<_, ROWS>(
                    twiddled(
                        #[inline(always)]
                        |j| *strip.add(k + j * pitch(len)),
                        #[inline(always)]
                        |j| Cx::splat(*w.add(k * (ROWS - 1) + j)),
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
        radices(self.len, 32).iter().try_for_each(|radix| write!(f, "{radix}·"))?;
        ROWS.fmt(f)
    }
}
