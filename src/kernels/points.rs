//! Views of complex points in the layouts that callers use, and how each loads into lanes.

use num_complex::Complex;

use super::complex::Cx;
use crate::simd::{Real, Vector};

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
    #[inline(always)]
    pub const fn paired(is_exchanged: bool) -> Self {
        if is_exchanged { Self::Exchanged } else { Self::Interleaved }
    }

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
    #[inline(always)]
    pub fn interleaved(data: *const T) -> Self {
        Self { layout: Layout::Interleaved, planes: [data.cast_mut(); 2] }
    }

    pub fn split(re: *const T, im: *const T) -> Self {
        Self { layout: Layout::Split, planes: [re.cast_mut(), im.cast_mut()] }
    }

    /// The same memory with real and imaginary parts exchanged.
    #[inline(always)]
    pub fn exchanged(self) -> Self {
        let layout = match self.layout {
            Layout::Interleaved => Layout::Exchanged,
            Layout::Exchanged => Layout::Interleaved,
            Layout::Split => Layout::Split,
        };
        Self { layout, planes: [self.planes[1], self.planes[0]] }
    }

    /// The same memory as a plain array, for data that only passes through it.
    pub fn plain(self) -> Self {
        if self.layout == Layout::Exchanged { self.exchanged() } else { self }
    }

    /// Where the first point's real and imaginary parts are.
    #[inline(always)]
    pub fn parts(self) -> [*mut T; 2] {
        let [a, b] = self.planes;
        match self.layout {
            Layout::Interleaved => [a, a.wrapping_add(1)],
            Layout::Exchanged => [a.wrapping_add(1), a],
            Layout::Split => [a, b],
        }
    }

    /// Reads one point.
    ///
    /// # Safety
    ///
    /// It is readable.
    #[inline(always)]
    pub unsafe fn get(self) -> Complex<T> {
        let [re, im] = self.parts();
        // SAFETY: the caller's promise.
        unsafe { Complex::new(re.read(), im.read()) }
    }

    /// Writes one point.
    ///
    /// # Safety
    ///
    /// It is writable.
    #[inline(always)]
    pub unsafe fn set(self, z: Complex<T>) {
        let [re, im] = self.parts();
        // SAFETY: the caller's promise.
        unsafe { (re.write(z.re), im.write(z.im)) };
    }

    /// The view `points` further on. A step back is its two's complement.
    #[inline(always)]
    pub fn offset(self, points: usize) -> Self {
        let ([a, b], reals) = (self.planes, points.wrapping_mul(self.layout.width()));
        Self { planes: [a.wrapping_add(reals), b.wrapping_add(reals)], ..self }
    }

    /// Reads `V::LANES` points, in lane order.
    ///
    /// # Safety
    ///
    /// The points are readable, and the CPU has `V`'s instructions.
    #[inline(always)]
    pub unsafe fn load<V: Vector<Real = T>>(self) -> Cx<V> {
        // SAFETY: the caller's promise.
        unsafe { self.load_halves(V::LANES / 2) }
    }

    /// The same, but the second half of the lanes starts at point `second`. For split arrays that can
    /// only be where the first half ends.
    #[inline(always)]
    pub unsafe fn load_halves<V: Vector<Real = T>>(self, second: usize) -> Cx<V> {
        let [a, b] = self.planes;
        // SAFETY: the caller's promise.
        let [re, im] = unsafe {
            match self.layout {
                Layout::Split => [V::load(a).to_lane_order(), V::load(b).to_lane_order()],
                _ => V::load(a).unzip(V::load(a.add(reals::<V>(second)))),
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
    pub unsafe fn store<V: Vector<Real = T>>(self, value: Cx<V>) {
        // SAFETY: the caller's promise.
        unsafe { self.store_halves(value, V::LANES / 2) }
    }

    /// Undoes [`load_halves`](Self::load_halves).
    #[inline(always)]
    pub unsafe fn store_halves<V: Vector<Real = T>>(self, Cx { re, im }: Cx<V>, second: usize) {
        let [a, b] = self.planes;
        let next = a.wrapping_add(reals::<V>(second));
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

/// The reals before the second half of a vector. With one lane, that is its imaginary part.
#[inline(always)]
fn reals<V: Vector>(second: usize) -> usize {
    2 * second + V::LANES % 2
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

impl<T: Real> Output<T> {
    /// One row.
    #[inline(always)]
    pub fn flat(start: Points<T>, scale: Option<T>) -> Self {
        Self { rows: Rows { start, stride: 0 }, scale }
    }

    /// Scales and stores one point at `at`, a place in these rows.
    ///
    /// # Safety
    ///
    /// As for [`Points::set`].
    #[inline(always)]
    pub unsafe fn set(self, at: Points<T>, z: Complex<T>) {
        let z = self.scale.map_or(z, |scale| Complex::new(z.re * scale, z.im * scale));
        // SAFETY: the caller's promise.
        unsafe { at.set(z) }
    }

    /// Scales and stores `value` at `at`, a place in these rows.
    ///
    /// # Safety
    ///
    /// As for [`Points::store`].
    #[inline(always)]
    pub unsafe fn store<V: Vector<Real = T>>(self, at: Points<T>, value: Cx<V>) {
        // SAFETY: the caller's promise.
        unsafe { at.store(self.scaled(value)) }
    }

    #[inline(always)]
    pub fn scaled<V: Vector<Real = T>>(self, value: Cx<V>) -> Cx<V> {
        match self.scale {
            // SAFETY: `value` proves the instruction set.
            Some(scale) => value.scaled(unsafe { V::splat(scale) }),
            None => value,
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
