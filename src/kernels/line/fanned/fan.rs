//! The first pass: butterflies on the caller's points as they are, and a transpose.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::Result;
use crate::eib::Prefetch;
use crate::kernels::butterfly::{Pairs, dft, unrolled};
use crate::kernels::complex::Cx;
use crate::kernels::lanes::code_for;
use crate::kernels::points::{Layout, Output, Points, Rows};
use crate::kernels::roots::Roots;
use crate::kernels::strip::{copy_row, point_in};
use crate::kernels::table::{bytes_of, table};
use crate::kernels::transpose::transposed;
use crate::simd::Vector;

/// Up to this many bytes of twiddles, reading them all is cheaper than multiplying two factors.
const WHOLE_BYTES: usize = 20 << 10;

/// Whether a register of `lanes` can be fanned out by `radix`. It must fill more than half.
pub const fn can_fan(radix: usize, lanes: usize) -> bool {
    lanes / 2 < radix && radix <= lanes
}

/// The butterflies of a *group*, half a vector of columns whose rows are `leg` points apart. Each column
/// becomes a vector of its frequencies.
#[inline(always)]
pub unsafe fn butterflies<V: Vector, const R: usize, const EXCHANGED: bool>(
    from: *const V::Real,
    leg: usize,
) -> [Cx<V>; 8] {
    // SAFETY: the module's contract.
    let load = |j: usize| unsafe { V::load(from.add(2 * j * leg)) };
    let mut y = [load(0); R];
    dft::<_, R>(
        #[inline(always)]
        |j| Pairs::<V, EXCHANGED>(load(j)),
        #[inline(always)]
        |k, Pairs(value)| y[k] = value,
    );
    let reals = transposed(
        #[inline(always)]
        |i| y[point_in::<V>(i, R)],
    );
    let mut columns = [Cx { re: y[0], im: y[0] }; 8];
    unrolled!(j in 0..V::LANES / 2 => columns[j] = Cx {
        re: reals[2 * j + usize::from(EXCHANGED)],
        im: reals[2 * j + usize::from(!EXCHANGED)],
    });
    columns
}

/// The twiddles of column `j`.
///
/// # Safety
///
/// The CPU has `V`'s instructions.
pub unsafe fn twiddles<V: Vector>(roots: &Roots, radix: usize, j: usize) -> Cx<V> {
    // SAFETY: the caller's promise.
    unsafe { Cx::from_lanes(|i| roots.power(j * point_in::<V>(i, radix))) }
}

type Code<V> =
    unsafe fn(&Fan<V>, Range<usize>, *const <V as Vector>::Real, usize, *mut Cx<V>, &mut Prefetch);

pub struct Fan<V: Vector> {
    pub radix: usize,
    /// The columns.
    pub len: usize,
    /// The element that each group's first column goes to, and the step to each next one's.
    places: Vec<u32>,
    step: usize,
    /// For each group, the twiddles of its first column. Empty if `within` has every column.
    corners: Vec<Cx<V>>,
    /// The twiddles of the first columns. Any other's are those times its corner.
    within: Vec<Cx<V>>,
    /// For interleaved points, and for exchanged ones.
    code: [Code<V>; 2],
}

impl<V: Vector> Fan<V> {
    const GROUP: usize = V::LANES / 2;

    /// Column `j` goes to element `place(j)`. Within a group those are evenly spaced.
    ///
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(radix: usize, len: usize, place: impl Fn(usize) -> usize) -> Result<Self> {
        assert!(len >= Self::GROUP);
        let (roots, groups) = (Roots::new(radix * len), len.div_ceil(Self::GROUP));
        // SAFETY: the caller's promise.
        let column = |j| unsafe { twiddles(&roots, radix, j) };
        let firsts = (0..).map(|group| Self::first(group, len));
        let [factored, whole] = if Self::is_whole(len) { [0, len] } else { [groups, Self::GROUP] };
        Ok(Self {
            radix,
            len,
            places: table(groups, firsts.clone().map(|j| place(j) as u32))?,
            step: place(1),
            corners: table(factored, firsts.map(column))?,
            within: table(whole, (0..).map(column))?,
            code: code_for!([Code<V>; 2]: R = radix, [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] if can_fan(R, V::LANES), {
                [Self::groups::<R, false>, Self::groups::<R, true>]
            }),
        })
    }

    pub fn table_bytes(&self) -> usize {
        bytes_of(&self.places) + bytes_of(&self.corners) + bytes_of(&self.within)
    }

    /// The first column of a group. The last moves back over the one before.
    #[inline(always)]
    fn first(group: usize, len: usize) -> usize {
        (group * Self::GROUP).min(len - Self::GROUP)
    }

    /// Fans a line out into `strip`.
    #[inline(always)]
    pub unsafe fn run(&self, from: Points<V::Real>, strip: *mut Cx<V>, ahead: &mut Prefetch) {
        let (code, all) =
            (self.code[usize::from(from.layout == Layout::Exchanged)], 0..self.places.len());
        // SAFETY: the module's contract.
        unsafe {
            match from.layout {
                Layout::Split => self.split(Rows { start: from, stride: self.len }, strip, ahead),
                _ => code(self, all, from.planes[0], self.len, strip, ahead),
            }
        }
    }

    /// Split arrays are interleaved first, a few groups at a time.
    #[inline(never)]
    unsafe fn split(&self, from: Rows<V::Real>, strip: *mut Cx<V>, ahead: &mut Prefetch) {
        const GROUPS: usize = 8;
        let (all, mut room) = (self.places.len(), MaybeUninit::<[[V; GROUPS]; 16]>::uninit());
        let rows = Rows {
            start: Points::interleaved(room.as_mut_ptr().cast()),
            stride: GROUPS * Self::GROUP,
        };
        for groups in (0..all).step_by(GROUPS).map(|group| group..all.min(group + GROUPS)) {
            let first = Self::first(groups.start, self.len);
            let width = self.len.min(groups.end * Self::GROUP) - first;
            // SAFETY: the module's contract.
            unsafe {
                for row in 0..self.radix {
                    copy_row::<V>(
                        from.row(row).offset(first),
                        Output::flat(rows.row(row), None),
                        width,
                    );
                }
                let origin = rows.start.offset(first.wrapping_neg()).planes[0];
                self.code[0](self, groups, origin, rows.stride, strip, ahead);
            }
        }
    }

    /// `origin` is where column 0 would be.
    unsafe fn groups<const R: usize, const EXCHANGED: bool>(
        &self,
        groups: Range<usize>,
        origin: *const V::Real,
        leg: usize,
        strip: *mut Cx<V>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let step = if R == V::LANES { self.step } else { 1 };
                    for group in groups {
                        self.group::<R, EXCHANGED>(
                            group,
                            origin,
                            [leg, self.len, step],
                            strip,
                            ahead,
                        );
                    }
                },
            );
        }
    }

    /// One group. A caller may know the columns and the step as constants.
    #[inline(always)]
    pub unsafe fn group<const R: usize, const EXCHANGED: bool>(
        &self,
        group: usize,
        origin: *const V::Real,
        [leg, len, step]: [usize; 3],
        strip: *mut Cx<V>,
        ahead: &mut Prefetch,
    ) {
        ahead.step::<V>(V::LANES * size_of::<Cx<V>>());
        let (first, within) = (Self::first(group, len), self.within.as_ptr());
        // SAFETY: the module's contract.
        unsafe {
            let to = strip.add(*self.places.get_unchecked(group) as usize);
            let x = butterflies::<V, R, EXCHANGED>(origin.wrapping_add(2 * first), leg);
            if Self::is_whole(len) {
                unrolled!(j in 0..Self::GROUP => *to.add(j * step) = x[j].times(*within.add(first + j)));
            } else {
                let corner = *self.corners.get_unchecked(group);
                *to = x[0].times(corner);
                unrolled!(j in 1..=15, Self::GROUP => *to.add(j * step) = x[j].times((*within.add(j)).times(corner)));
            }
        }
    }

    #[inline(always)]
    fn is_whole(len: usize) -> bool {
        len * size_of::<Cx<V>>() <= WHOLE_BYTES
    }
}
