//! Copying a strided array.

use std::cmp::Reverse;
use std::convert::Infallible;

use crate::kernels::points::{Layout, Points};
use crate::kernels::tour::Axis;

pub type Strided = Axis<isize>;

/// The points of a piece in which a copy transposes, and its most rows.
const TILE: usize = 1024;
const ROWS: usize = 16;

/// Visits every index of `axes`, with its place in two arrays.
pub fn each_place<E>(
    axes: &[Strided],
    [from, to]: [isize; 2],
    visit: &mut impl FnMut([isize; 2]) -> Result<(), E>,
) -> Result<(), E> {
    let Some((axis, inner)) = axes.split_first() else { return visit([from, to]) };
    (0..axis.len as isize)
        .try_for_each(|i| each_place(inner, [from + i * axis.from, to + i * axis.to], visit))
}

/// The order of a copy: matrix by matrix, and in each a few rows at a time, `run` columns at a time.
pub struct Route {
    outer: Vec<Strided>,
    down: Strided,
    along: Strided,
    run: usize,
}

impl Route {
    pub fn new(axes: impl Iterator<Item = Strided>) -> Self {
        let mut outer: Vec<_> = axes.filter(|axis| axis.len > 1).collect();
        let mut densest = |stride: fn(&Strided) -> isize| {
            outer.sort_by_key(|axis| Reverse(stride(axis).abs()));
            outer.pop().unwrap_or(Axis { len: 1, from: 0, to: 0, is_transformed: false })
        };
        let (along, down) = (densest(|axis| axis.to), densest(|axis| axis.from));
        let transposes = down.len > 1 && down.from.abs() < along.from.abs();
        // The inner loop is a long one. In a transpose its far side has few enough rows to stay in L1.
        let (along, down) = if along.len < 8.min(down.len) { (down, along) } else { (along, down) };
        let run = match transposes {
            true if along.from.abs().max(along.to.abs()) >= 64 => ROWS,
            true => TILE / ROWS.min(down.len),
            false => along.len,
        };
        Self { outer, down, along, run }
    }

    /// Copies an array to another of its layout.
    #[inline]
    pub unsafe fn copy<T: Copy>(&self, from: Points<T>, to: Points<T>) {
        let Ok(()) = each_place::<Infallible>(&self.outer, [0; 2], &mut |[there, here]| {
            let (from, to) = (from.offset(there as usize).planes, to.offset(here as usize));
            // SAFETY: the module's contract.
            unsafe {
                match to.layout {
                    Layout::Split => (0..2).for_each(|i| self.matrix(from[i], to.planes[i])),
                    _ => self.matrix::<[T; 2]>(from[0].cast(), to.planes[0].cast()),
                }
            }
            Ok(())
        });
    }

    unsafe fn matrix<X>(&self, from: *const X, to: *mut X) {
        let (&Self { down, along, run, .. }, mut top) = (self, 0);
        while top < down.len {
            let mut left = 0;
            while left < along.len {
                for row in top as isize..down.len.min(top + ROWS) as isize {
                    // SAFETY: the module's contract.
                    unsafe {
                        let from = from.offset(row * down.from + left as isize * along.from);
                        let to = to.offset(row * down.to + left as isize * along.to);
                        for i in 0..run.min(along.len - left) as isize {
                            to.offset(i * along.to)
                                .copy_from_nonoverlapping(from.offset(i * along.from), 1);
                        }
                    }
                }
                left += run;
            }
            top += ROWS;
        }
    }
}
