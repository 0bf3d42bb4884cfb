//! The middle of the chain: the last sixteen points of each block, which share their vectors.
//!
//! Two radix-4 passes work within groups of four vectors. Each first trades the lane bits that it is
//! about to split for bits that are done, so every lane has a block and twiddles of its own. The second
//! multiplies by the gains as it stores. Making the first pass back a part of it too is slower.

use std::array::from_fn;
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;

use num_complex::Complex;

use super::passes::butterfly;
use super::{Blocks, Course};
use crate::kernels::complex::Cx;
use crate::kernels::pipeline::Pipeline;
use crate::kernels::table::bytes_of;
use crate::simd::{Real, Vector};

type Group<V> = [Cx<V>; 4];

/// For each group, three twiddles of each pass.
pub struct Twiddles<V: Vector> {
    /// A quarter of a vector of real parts, then one of imaginary parts.
    outer: Vec<V::Real>,
    inner: Vec<[Cx<V>; 3]>,
}

/// Loads a group, so that each vector is one quarter of every block of 16 points, or of 4 if `INNER`.
#[inline(always)]
unsafe fn gather<V: Vector, Place: Copy, const INNER: bool>(
    open: &Pipeline<V, Place, impl Fn(Place, usize, Cx<V>)>,
    group: *mut Cx<V>,
) -> Group<V> {
    // SAFETY: the module's contract.
    unsafe {
        let [a, b, c, d] = [group, group.add(1), group.add(2), group.add(3)];
        match (INNER, V::LANES) {
            (true, _) => open.load_transposed([a, b, c, d], 1),
            (false, 16) => open.load_transposed([a, b, c, d], 3),
            (false, 8) => open.load_pairs([a, c, b, d], Some(2)),
            (false, _) => open.load_pairs([a, b, c, d], None),
        }
    }
}

/// Trades lane bit `bit` back within each pair of neighbours.
#[inline(always)]
fn pairs_back<V: Vector>([a, b, c, d]: Group<V>, bit: u32) -> Group<V> {
    let ([a, b], [c, d]) = (a.trade_back(b, bit), c.trade_back(d, bit));
    [a, b, c, d]
}

#[inline(always)]
fn middle_exchanged<V>([a, b, c, d]: Group<V>) -> Group<V> {
    [a, c, b, d]
}

/// A butterfly on the way back.
#[inline(always)]
fn joined<V: Vector>(x: Group<V>, twiddle: impl Fn(usize) -> Cx<V>) -> Group<V> {
    let y = [Cell::new(x[0]), Cell::new(x[1]), Cell::new(x[2]), Cell::new(x[3])];
    butterfly::<V, 4, true>(
        #[inline(always)]
        |j| x[j],
        twiddle,
        #[inline(always)]
        |k, value| y[k].set(value),
    );
    [y[0].get(), y[1].get(), y[2].get(), y[3].get()]
}

impl<V: Vector> Twiddles<V> {
    const GROUP: usize = 4 * V::LANES;
    const QUARTER: usize = V::LANES / 4;

    /// The twiddles, and the frequency of each lane of the spectrum.
    ///
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(n: usize, blocks: &Blocks) -> (Self, Vec<u32>) {
        // Where the trades take each point of a group is found by trying them on its number.
        let mut places = [[0; 64]; 2];
        // SAFETY: the caller's promise, and a group is four times the lanes of real parts and of others.
        unsafe {
            V::enter(
                #[inline(always)]
                || {
                    let number =
                        |at: usize| Complex::new(Real::nearest(at as f64), Real::nearest(0.0));
                    let open = Pipeline::new((), |(), _, _| {});
                    let mut group: Group<V> =
                        from_fn(|j| Cx::from_lanes(|i| number(j * V::LANES + i)));
                    let mut outer = gather::<V, _, false>(&open, group.as_mut_ptr());
                    let inner = gather::<V, _, true>(&open, outer.as_mut_ptr());
                    for (places, group) in places.iter_mut().zip([outer, inner]) {
                        let reals = group.as_ptr().cast::<V::Real>();
                        for (at, place) in places[..Self::GROUP].iter_mut().enumerate() {
                            *place = (*reals.add(at + at / V::LANES * V::LANES)).widen() as usize;
                        }
                    }
                },
            );
        }
        let (last, mut order) = (blocks.radices.len() - 1, Vec::with_capacity(n));
        let mut own = Self { outer: Vec::new(), inner: Vec::with_capacity(n / Self::GROUP) };
        for first in (0..n).step_by(Self::GROUP) {
            for j in 1..4 {
                let twiddle =
                    |place: &usize| blocks.twiddle::<V::Real>(last - 1, (first + place) / 16, j);
                let quarter = places[0][..Self::QUARTER].iter().map(twiddle);
                own.outer.extend(quarter.clone().map(|w| w.re).chain(quarter.map(|w| w.im)));
            }
            let block = |i| (first + places[1][V::lane_of(i)]) / 4;
            // SAFETY: the caller's promise.
            own.inner.push(from_fn(|j| unsafe {
                Cx::from_lanes(|i| blocks.twiddle(last, block(i), j + 1))
            }));
            let frequency = |place: &usize| blocks.frequency(last + 1, first + place) as u32;
            order.extend(places[1][..Self::GROUP].iter().map(frequency));
        }
        (own, order)
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.outer) + bytes_of(&self.inner)
    }

    /// Twiddle `j` of the first pass for group number `group`.
    #[inline(always)]
    unsafe fn outer(table: *const V::Real, group: usize, j: usize) -> Cx<V> {
        // SAFETY: the module's contract.
        unsafe {
            let at = table.add((3 * group + j) * 2 * Self::QUARTER);
            Cx { re: V::load_quarter(at), im: V::load_quarter(at.add(Self::QUARTER)) }
        }
    }

    /// Both passes for some points of a work array, and any multiplication on the way out of the second.
    #[inline(always)]
    pub unsafe fn forward(&self, points: Range<usize>, course: Course<V::Real>, work: *mut Cx<V>) {
        let (outer, inner) = (self.outer.as_ptr(), self.inner.as_ptr());
        let (groups, mut spare) = (
            points.start / Self::GROUP..points.end / Self::GROUP,
            MaybeUninit::<Group<V>>::uninit(),
        );
        let spare = spare.as_mut_ptr().cast::<Cx<V>>();
        // SAFETY: the module's contract.
        unsafe {
            macro_rules! pass {
                ($inner:literal, |$group:ident, $j:ident| $twiddle:expr, |$at:pat_param, $y:ident| $result:expr) => {{
                    let mut open = Pipeline::new(
                        (spare, 0),
                        #[inline(always)]
                        |(to, first): (*mut Cx<V>, usize), k, $y| {
                            let $at = first + k;
                            *to.add(k) = $result;
                        },
                    );
                    for $group in groups.clone() {
                        let x = gather::<V, _, $inner>(&open, work.add(4 * $group));
                        open.begin(
                            (work.add(4 * $group), 4 * $group),
                            x,
                            #[inline(always)]
                            |$j| $twiddle,
                        );
                    }
                    open.drain();
                }};
            }
            pass!(false, |group, j| Self::outer(outer, group, j), |_, y| y);
            match course {
                Course::Through(gains) => {
                    pass!(true, |group, j| (*inner.add(group))[j], |at, y| y
                        .times(*gains.cast::<Cx<V>>().add(at)))
                }
                _ => pass!(true, |group, j| (*inner.add(group))[j], |_, y| y),
            }
        }
    }

    /// Undoes both passes. The second makes the first's last trade, which can then be a load.
    #[inline(always)]
    pub unsafe fn back(&self, points: Range<usize>, work: *mut Cx<V>) {
        let (outer, inner, work) =
            (self.outer.as_ptr(), self.inner.as_ptr(), work.cast::<Group<V>>());
        let groups = points.start / Self::GROUP..points.end / Self::GROUP;
        // SAFETY: the module's contract.
        unsafe {
            for i in groups.clone() {
                let [a, b, c, d] = *work.add(i);
                let x = [a.exchanged(), b.exchanged(), c.exchanged(), d.exchanged()];
                *work.add(i) = pairs_back(
                    joined(
                        x,
                        #[inline(always)]
                        |j| (*inner.add(i))[j],
                    ),
                    0,
                );
            }
            for i in groups {
                let [a, b, c, d] = &*work.add(i);
                let ([a, c], [b, d]) =
                    (Cx::load_traded_back(a, c, 1), Cx::load_traded_back(b, d, 1));
                let y = joined(
                    [a, b, c, d],
                    #[inline(always)]
                    |j| Self::outer(outer, i, j),
                );
                *work.add(i) = match V::LANES {
                    16 => middle_exchanged(pairs_back(middle_exchanged(pairs_back(y, 2)), 3)),
                    8 => middle_exchanged(pairs_back(y, 2)),
                    _ => y,
                };
            }
        }
    }
}
