//! Views of complex points in the layouts that callers use, and how each loads into lanes.

use super::complex::Cx;
use crate::simd::Vector;

/// How points lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// re, im, re, im, …
    Interleaved,
    /// im, re, im, re, …: interleaved data as the inverse transform sees it.
    Exchanged,
    /// One array of real parts and one of imaginary parts.
    Split,
}

impl Layout {
    /// The reals from one point to the next.
    #[inline(always)]
    pub const fn width(self) -> usize {
        if matches!(self, Self::Split) { 1 } else { 2 }
    }
}

/// A start in an array of points. Nothing but its user knows how far the array reaches.
#[derive(Clone, Copy)]
pub struct Points<T> {
    pub layout: Layout,
    /// The real and the imaginary array if split; otherwise the one array, twice.
    pub planes: [*mut T; 2],
}

impl<T> Points<T> {
    pub fn interleaved(data: *const T) -> Self {
        Self { layout: Layout::Interleaved, planes: [data.cast_mut(); 2] }
    }

    pub fn split(re: *const T, im: *const T) -> Self {
        Self { layout: Layout::Split, planes: [re.cast_mut(), im.cast_mut()] }
    }

    /// The same memory with real and imaginary parts exchanged.
    pub fn exchanged(self) -> Self {
        let layout = match self.layout {
            Layout::Interleaved => Layout::Exchanged,
            Layout::Exchanged => Layout::Interleaved,
            Layout::Split => Layout::Split,
        };
        Self { layout, planes: [self.planes[1], self.planes[0]] }
    }

    /// The view `points` further on.
    #[inline(always)]
    pub fn offset(self, points: usize) -> Self {
        let ([a, b], reals) = (self.planes, points * self.layout.width());
        Self { planes: [a.wrapping_add(reals), b.wrapping_add(reals)], ..self }
    }

    /// Reads `V::LANES` points, in lane order.
    ///
    /// # Safety
    ///
    /// The points are readable, and the CPU has `V`'s instructions.
    #[inline(always)]
    pub unsafe fn load<V: Vector<Real = T>>(self) -> Cx<V> {
        let [a, b] = self.planes;
        // SAFETY: the caller's promise.
        let [re, im] = unsafe {
            match self.layout {
                Layout::Split => [V::load(a).to_lane_order(), V::load(b).to_lane_order()],
                _ => V::load(a).unzip(V::load(a.add(V::LANES))),
            }
        };
        if self.layout == Layout::Exchanged { Cx { re: im, im: re } } else { Cx { re, im } }
    }

    /// Writes `V::LANES` points that are in lane order.
    ///
    /// # Safety
    ///
    /// The points are writable.
    #[inline(always)]
    pub unsafe fn store<V: Vector<Real = T>>(self, Cx { re, im }: Cx<V>) {
        let [a, b] = self.planes;
        let next = a.wrapping_add(V::LANES);
        let ([first, second], b) = match self.layout {
            Layout::Interleaved => (re.zip(im), next),
            Layout::Exchanged => (im.zip(re), next),
            Layout::Split => ([re.to_memory_order(), im.to_memory_order()], b),
        };
        // SAFETY: the caller's promise.
        unsafe {
            first.store(a);
            second.store(b);
        }
    }
}

/// Rows of points, `stride` points apart.
#[derive(Clone, Copy)]
pub struct Rows<T> {
    pub start: Points<T>,
    pub stride: usize,
}

impl<T> Rows<T> {
    /// The start of row `row`.
    #[inline(always)]
    pub fn row(self, row: usize) -> Points<T> {
        self.start.offset(row * self.stride)
    }

    /// The same rows, starting `points` further on.
    #[inline(always)]
    pub fn offset(self, points: usize) -> Self {
        Self { start: self.start.offset(points), ..self }
    }

    /// The same view, which has this layout, in a form from which the compiler can see that.
    #[inline(always)]
    pub fn assume(self, layout: Layout) -> Self {
        debug_assert_eq!(self.start.layout, layout);
        Self { start: Points { layout, ..self.start }, ..self }
    }
}

/// Where results go, and the factor to multiply them by on the way.
#[derive(Clone, Copy)]
pub struct Output<T> {
    pub rows: Rows<T>,
    pub scale: Option<T>,
}

impl<T: Copy> Output<T> {
    /// Scales and stores `value` at `at`, a place in these rows.
    ///
    /// # Safety
    ///
    /// As for [`Points::store`].
    #[inline(always)]
    pub unsafe fn store<V: Vector<Real = T>>(self, at: Points<T>, value: Cx<V>) {
        // SAFETY: the caller's promise, and `value` proves the instruction set.
        unsafe {
            match self.scale {
                Some(scale) => at.store(value.scaled(V::splat(scale))),
                None => at.store(value),
            }
        }
    }
}

/// Evaluates `$body` through `$V::enter`, compiled once for each kind of the `Rows` or `Output`
/// named, so that its loops test neither layout nor scale.
macro_rules! specialise {
    ($V:ty, rows $rows:ident, $body:expr) => {
        specialise!(@layouts $V, $rows, |layout| $rows.assume(layout), $rows, $body)
    };
    ($V:ty, output $to:ident, $body:expr) => {
        match $to.scale {
            None => specialise!(@layouts $V, $to.rows,
                |layout| Output { rows: $to.rows.assume(layout), scale: None }, $to, $body),
            Some(scale) => specialise!(@layouts $V, $to.rows,
                |layout| Output { rows: $to.rows.assume(layout), scale: Some(scale) }, $to, $body),
        }
    };
    (@layouts $V:ty, $rows:expr, |$layout:ident| $known:expr, $name:ident, $body:expr) => {
        specialise!(@each $V, $rows, $layout, $known, $name, $body, Interleaved Exchanged Split)
    };
    (@each $V:ty, $rows:expr, $layout:ident, $known:expr, $name:ident, $body:expr, $($kind:ident)+) => {
        match $rows.start.layout {$(
            Layout::$kind => <$V>::enter(#[inline(always)] move || {
                let $layout = Layout::$kind;
                let $name = $known;
                $body
            }),
        )+}
    };
}

pub(super) use specialise;
