//! A step's arithmetic: traces into a strip, the prime factor algorithm on it, and back out.

use std::ops::Range;
use std::sync::Arc;

use super::step::{Form, Program, Tiles};
use super::{LaneFft, Recipe};
use crate::eib::Prefetch;
use crate::kernels::complex::Cx;
use crate::kernels::points::{Layout, Output, Points, Rows, specialise};
use crate::kernels::rows::{load_rows, store_rows};
use crate::kernels::strip::{Strip, store_columns};
use crate::kernels::transpose::transpose_from;
use crate::simd::{Real, Simd, Vector, WithVector};

struct Traces<V: Vector> {
    fft: LaneFft<V>,
    width: usize,
}

/// Plans traces of `len` points, in groups of `width`.
pub fn program<T: Real>(len: usize, width: usize, simd: Simd) -> Arc<dyn Program<T>> {
    struct Plan(usize, usize);

    impl<T: Real> WithVector<T> for Plan {
        type Output = Arc<dyn Program<T>>;

        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            // SAFETY: the caller's promise.
            let fft = unsafe { LaneFft::new(Recipe::plain(self.0)) };
            Arc::new(Traces::<V> { fft, width: self.1 })
        }
    }

    simd.with_vector(width, Plan(len, width))
}

impl<V: Vector> Traces<V> {
    /// In a window of tiles, the tile of a `trace` and a `point`, and their places in that.
    #[inline(always)]
    fn tile(
        &self,
        form: Tiles,
        window: Rows<V::Real>,
        trace: usize,
        point: usize,
    ) -> Tile<V::Real> {
        let (width, shift) = (self.width, self.width.trailing_zeros());
        let (group, tile) = (trace >> shift, point >> shift);
        let (row, place) = if form.rows_are_groups() { (group, tile) } else { (tile, group) };
        let start = window.row(row).offset(place * width * width);
        let (start, is_exchanged) = (start.planes[0], start.layout == Layout::Exchanged);
        let planes = [is_exchanged, !is_exchanged]
            .map(|is_second| start.wrapping_add(usize::from(is_second) * width));
        let start = Points { layout: Layout::Split, planes };
        Tile {
            elements: Rows { start, stride: 2 * width },
            trace: trace & (width - 1),
            point: point & (width - 1),
        }
    }
}

struct Tile<T> {
    elements: Rows<T>,
    trace: usize,
    point: usize,
}

impl<V: Vector> Program<V::Real> for Traces<V> {
    fn len(&self) -> usize {
        self.fft.len()
    }

    fn recipe(&self) -> &Recipe {
        &self.fft.recipe
    }

    fn table_bytes(&self) -> usize {
        self.fft.table_bytes()
    }

    unsafe fn unpack(&self, form: Form, from: Rows<V::Real>, traces: usize, strip: *mut V::Real) {
        let (len, strip) = (self.len(), Strip::<V>::new(strip, self.len(), traces));
        // SAFETY: the module's contract.
        unsafe {
            let Form::Tiles(form) = form else {
                return load_rows(from, traces, len, strip, &mut Prefetch::default());
            };
            V::enter(
                #[inline(always)]
                move || {
                    for first in (0..len).step_by(self.width) {
                        for column in 0..strip.columns {
                            let Tile { elements, trace, .. } =
                                self.tile(form, from, column * V::LANES, first);
                            for point in 0..self.width.min(len - first) {
                                *strip.column(column).add(first + point) =
                                    elements.row(point).offset(trace).load();
                            }
                        }
                    }
                },
            );
        }
    }

    unsafe fn transform(&self, traces: usize, strip: *mut V::Real, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        unsafe { self.fft.run(None, Strip::new(strip, self.len(), traces), None, traces, ahead) }
    }

    unsafe fn pack(
        &self,
        strip: *mut V::Real,
        traces: usize,
        points: Range<usize>,
        form: Form,
        to: Output<V::Real>,
    ) {
        let (strip, places) =
            (Strip::<V>::new(strip, self.len(), traces), &self.fft.places[points]);
        // SAFETY: the module's contract.
        unsafe {
            match form {
                Form::Rows => store_rows(strip, places, traces, to, &mut Prefetch::default()),
                Form::Columns => specialise!(V, output to, {
                    // Here the last vector does not overlap the one before.
                    let (columns, whole) = (traces / V::LANES, traces / V::LANES * V::LANES);
                    if columns > 0 {
                        store_columns(Strip { columns, ..strip }, places, whole, to);
                    }
                    for trace in whole..traces {
                        for (k, &place) in places.iter().enumerate() {
                            let z = Cx::lane(strip.column(columns).add(place as usize), trace - whole);
                            to.set(to.rows.row(k).offset(trace), z);
                        }
                    }
                }),
                Form::Tiles(form) => V::enter(
                    #[inline(always)]
                    move || {
                        for first in (0..places.len()).step_by(V::LANES) {
                            for column in 0..strip.columns {
                                let Tile { elements, trace, point } =
                                    self.tile(form, to.rows, column * V::LANES, first);
                                // The padding repeats the last point.
                                transpose_from(
                                    #[inline(always)]
                                    |i| {
                                        strip
                                            .column(column)
                                            .add(places[(first + i).min(places.len() - 1)] as usize)
                                    },
                                    #[inline(always)]
                                    |i, y| to.store(elements.row(trace + i).offset(point), y),
                                );
                            }
                        }
                    },
                ),
            }
        }
    }
}
