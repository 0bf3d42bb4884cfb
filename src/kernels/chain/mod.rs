//! The chain: a forward transform, a multiplication and the inverse, with no reordering between them.
//!
//! A spectrum is the signal's polynomial modulo each factor of xⁿ − 1. Every pass splits each *block*,
//! a remainder, into four or eight shorter ones in place, with one set of twiddles for the whole block.
//! The frequencies end up with their digits reversed, and the same passes undo that in reverse. Blocks
//! are independent, so each goes there and back while it is in L1.
//!
//! Neighbouring points lie in the lanes. [`passes`] splits blocks of whole vectors, and [`middle`] the
//! last sixteen points. The way back has real and imaginary parts exchanged.

mod blocks;
mod middle;
mod passes;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use num_complex::Complex;

use super::complex::Cx;
use super::points::Points;
use super::roots::Roots;
use super::table::bytes_of;
use crate::eib::Prefetch;
use crate::simd::{Real, Simd, Vector, WithVector};
use blocks::Blocks;
use passes::split;

/// The shortest chain. Lengths are powers of two.
pub const MIN_LEN: usize = 64;

/// The longest blocks whose neighbours go through each pass with them.
const LEAF: usize = 256;

/// What a convolution does with the part that runs off its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrap {
    /// It comes back at the start. The points are interleaved.
    Cyclic,
    /// It comes back times i. The points are split, and their two arrays are then the halves of one
    /// real signal, whose own end comes back negated. So real data needs no more than half the length.
    RightAngle,
}

/// What happens to a part of the work array.
#[derive(Clone, Copy)]
pub enum Course<T> {
    /// It becomes its part of the spectrum.
    Forward,
    /// The opposite, but for a factor of the length.
    Back,
    /// Both, and between them it is multiplied by its part of a spectrum.
    Through(*const T),
}

impl<T> Course<T> {
    fn goes(&self) -> bool {
        !matches!(self, Self::Back)
    }

    fn returns(&self) -> bool {
        !matches!(self, Self::Forward)
    }
}

/// The arithmetic of one length. Work arrays and spectra have that many points, in vectors.
pub trait Chain<T>: Send + Sync + fmt::Display {
    /// The frequency of each point of a spectrum. A vector has `lanes` real parts, then the others.
    fn order(&self) -> &[u32];
    fn lanes(&self) -> usize;
    fn table_bytes(&self) -> usize;

    /// The independent parts that [`open`](Self::open) leaves.
    fn parts(&self) -> usize;

    /// The first pass, from a signal to a work array.
    unsafe fn open(&self, from: Points<T>, work: *mut T);

    /// The passes between, for some parts.
    unsafe fn run(
        &self,
        parts: Range<usize>,
        course: Course<T>,
        work: *mut T,
        ahead: &mut Prefetch,
    );

    /// The last pass, from a work array to a signal.
    unsafe fn close(&self, work: *mut T, to: Points<T>);

    /// Sets `sum` to `a` times `b`, or `adds` that, for some points of three spectra.
    unsafe fn multiply(
        &self,
        factors: [*const T; 2],
        sum: *mut T,
        points: Range<usize>,
        adds: bool,
    );
}

pub fn chain<T: Real>(n: usize, wrap: Wrap, simd: Simd) -> Arc<dyn Chain<T>> {
    struct Plan(usize, Wrap);
    impl<T: Real> WithVector<T> for Plan {
        type Output = Arc<dyn Chain<T>>;
        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            // SAFETY: the caller's promise.
            Arc::new(unsafe { Passes::<V>::new(self.0, self.1) })
        }
    }
    assert!(n.is_power_of_two() && n >= MIN_LEN);
    simd.with_widest(Plan(n, wrap))
}

struct Passes<V: Vector> {
    wrap: Wrap,
    /// Of every pass, those of the middle too.
    radices: Vec<usize>,
    /// For each pass over whole vectors, the twiddles of each block.
    twiddles: Vec<Vec<Complex<V::Real>>>,
    middle: middle::Twiddles<V>,
    order: Vec<u32>,
}

impl<V: Vector> Passes<V> {
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    unsafe fn new(n: usize, wrap: Wrap) -> Self {
        let mut radices = vec![4; n.ilog2() as usize / 2];
        radices[0] <<= n.ilog2() % 2;
        let blocks = Blocks { radices: &radices, wrap, roots: Roots::new(4 * n) };
        let of_pass = |pass: usize| {
            let (count, radix, blocks) = (radices[..pass].iter().product(), radices[pass], &blocks);
            (0..count).flat_map(|i| (1..radix).map(move |j| blocks.twiddle(pass, i, j))).collect()
        };
        let twiddles = (0..radices.len() - 2).map(of_pass).collect();
        // SAFETY: the caller's promise.
        let (middle, order) = unsafe { middle::Twiddles::new(n, &blocks) };
        Self { wrap, radices, twiddles, middle, order }
    }

    /// Takes some of the blocks of `len` points that enter pass number `pass` on their course. A block
    /// too large for L1 takes one pass, and then each of its parts takes all the others.
    unsafe fn descend(
        &self,
        (pass, len): (usize, usize),
        blocks: Range<usize>,
        course: Course<V::Real>,
        work: *mut Cx<V>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            if len <= LEAF {
                return self.leaves(blocks.start * len..blocks.end * len, course, work, ahead);
            }
            let twiddles = &self.twiddles[pass];
            for one in blocks.map(|block| block..block + 1) {
                if course.goes() {
                    V::enter(
                        #[inline(always)]
                        || split::<V, false>(twiddles, len, one.clone(), work, ahead),
                    );
                }
                self.descend((pass + 1, len / 4), 4 * one.start..4 * one.end, course, work, ahead);
                if course.returns() {
                    V::enter(
                        #[inline(always)]
                        || split::<V, true>(twiddles, len, one, work, ahead),
                    );
                }
            }
        }
    }

    /// The passes within blocks of [`LEAF`] points, or those of a shorter chain, with constant strides.
    unsafe fn leaves(
        &self,
        points: Range<usize>,
        course: Course<V::Real>,
        work: *mut Cx<V>,
        ahead: &mut Prefetch,
    ) {
        let mut tables = self.twiddles[1..].iter().rev().map(Vec::as_slice);
        let (short, long) = (tables.next(), tables.next());
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    macro_rules! split {
                        ($back:literal, $table:ident, $len:expr) => {
                            if let Some(table) = $table {
                                split::<V, $back>(
                                    table,
                                    $len,
                                    points.start / ($len)..points.end / ($len),
                                    work,
                                    ahead,
                                );
                            }
                        };
                    }
                    if course.goes() {
                        split!(false, long, LEAF);
                        split!(false, short, LEAF / 4);
                        self.middle.forward(points.clone(), course, work);
                    }
                    if course.returns() {
                        self.middle.back(points.clone(), work);
                        split!(true, short, LEAF / 4);
                        split!(true, long, LEAF);
                    }
                },
            );
        }
    }
}

impl<V: Vector> Chain<V::Real> for Passes<V> {
    fn order(&self) -> &[u32] {
        &self.order
    }

    fn lanes(&self) -> usize {
        V::LANES
    }

    fn table_bytes(&self) -> usize {
        let passes: usize = self.twiddles.iter().map(|table| bytes_of(table)).sum();
        passes + self.middle.bytes() + bytes_of(&self.order)
    }

    fn parts(&self) -> usize {
        self.radices[0]
    }

    unsafe fn open(&self, from: Points<V::Real>, work: *mut V::Real) {
        // SAFETY: the module's contract.
        unsafe { self.outermost::<false>(from, work.cast()) }
    }

    unsafe fn run(
        &self,
        parts: Range<usize>,
        course: Course<V::Real>,
        work: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let len = self.order.len() >> self.parts().ilog2();
        // SAFETY: the module's contract.
        unsafe { self.descend((1, len), parts, course, work.cast(), ahead) }
    }

    unsafe fn close(&self, work: *mut V::Real, to: Points<V::Real>) {
        // SAFETY: the module's contract.
        unsafe { self.outermost::<true>(to, work.cast()) }
    }

    unsafe fn multiply(
        &self,
        factors: [*const V::Real; 2],
        sum: *mut V::Real,
        points: Range<usize>,
        adds: bool,
    ) {
        let ([a, b], sum) = (factors.map(|it| it.cast::<Cx<V>>()), sum.cast::<Cx<V>>());
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    for i in points.start / V::LANES..points.end / V::LANES {
                        let product = (*a.add(i)).times(*b.add(i));
                        *sum.add(i) = if adds { *sum.add(i) + product } else { product };
                    }
                },
            );
        }
    }
}

impl<V: Vector> fmt::Display for Passes<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "radices {:?}, there and back", self.radices)
    }
}
