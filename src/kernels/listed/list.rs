//! Listing the butterflies of a pass, and packing them into vectors.

use std::collections::HashMap;

use super::pass::{Butterflies, Pass, Site};
use crate::kernels::butterfly::factors;
use crate::kernels::roots::Roots;
use crate::kernels::tour::Axis;
use crate::simd::{Real, Simd, Vector, WithVector};

/// A factor of an axis, and the product of those that earlier passes have done.
#[derive(Clone, Copy)]
pub struct Digit {
    pub axis: usize,
    pub radix: usize,
    pub done: usize,
}

#[derive(Clone, Copy, Default)]
struct Butterfly {
    /// Of its first input and of its first output.
    places: [i32; 2],
    /// Output `k` is multiplied by the root to the power of `k` times this.
    twiddle: usize,
}

/// Whether `b` follows `a` in the input (side 0) or in the output.
fn follows(a: &Butterfly, b: &Butterfly, side: usize) -> bool {
    a.places[side].checked_add(1) == Some(b.places[side])
}

fn is_run(vector: &[Butterfly], side: usize) -> bool {
    vector.is_sorted_by(|a, b| follows(a, b, side))
}

/// All butterflies, in the order of the input. `None` if the strides are too long to list.
fn list(Digit { axis, radix, done }: Digit, axes: &[Axis<isize>]) -> Option<Vec<Butterfly>> {
    let mut all = vec![Butterfly::default()];
    for (index, &Axis { len, from, to, .. }) in axes.iter().enumerate() {
        let (radix, done) = if index == axis { (radix, done) } else { (1, len) };
        let mut finer = Vec::with_capacity(all.len() * len / radix);
        for (Butterfly { places, twiddle }, i) in
            all.iter().flat_map(|it| (0..len / radix).map(move |i| (it, i)))
        {
            let sorted = i / done * done * radix + i % done;
            let moved = |side: usize, by: isize| i32::try_from(places[side] as isize + by).ok();
            let places = [moved(0, i as isize * from)?, moved(1, sorted as isize * to)?];
            finer.push(Butterfly { places, twiddle: twiddle + i / done });
        }
        all = finer;
    }
    Some(all)
}

/// Vectors of `width` butterflies, one after the other. Neighbours stay together, and unless the
/// pass may run `in_place`, the last vector of a run moves back over the one before.
fn pack(all: &[Butterfly], width: usize, in_place: bool) -> Vec<Butterfly> {
    let (mut packed, mut strays) = (Vec::new(), Vec::new());
    for run in all.chunk_by(|a, b| follows(a, b, 0) && follows(a, b, 1)) {
        let (whole, rest) = run.split_at(run.len() / width * width);
        packed.extend(whole);
        if in_place || whole.is_empty() || rest.is_empty() {
            strays.extend(rest);
        } else {
            packed.extend(&run[run.len() - width..]);
        }
    }
    packed.append(&mut strays);
    packed.resize(packed.len().next_multiple_of(width), packed[packed.len() - 1]);
    packed
}

/// The instructions for each leg of these vectors, roughly.
fn cost(packed: &[Butterfly], width: usize) -> usize {
    let moves = |vector, side| if is_run(vector, side) { 1 } else { width + side * width / 2 };
    packed.chunks(width).map(|vector| 6 + moves(vector, 0) + moves(vector, 1)).sum()
}

/// The pass of `digit` between arrays with these strides.
pub fn plan<T: Real>(
    digit: Digit,
    axes: &[Axis<isize>],
    in_place: bool,
    simd: Simd,
) -> Option<Box<dyn Pass<T>>> {
    let all = list(digit, axes)?;
    let registers = [16, 8, 4].map(|lanes| simd.register::<T>(lanes)).into_iter();
    let (packed, lanes) = registers
        .filter(|register| register.is_tuned)
        .map(|register| (pack(&all, register.lanes / 2, in_place), register.lanes))
        .min_by_key(|(packed, lanes)| cost(packed, lanes / 2))?;
    Some(simd.with_vector(lanes, Plan(digit, axes[digit.axis], packed)))
}

struct Plan(Digit, Axis<isize>, Vec<Butterfly>);

impl<T: Real> WithVector<T> for Plan {
    type Output = Box<dyn Pass<T>>;

    unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
        let Self(Digit { radix, done, .. }, Axis { len, from, to, .. }, packed) = self;
        let (roots, width) = (Roots::new(len / done), V::LANES / 2);
        let (mut twiddles, mut known) = (Vec::new(), HashMap::new());
        let mut site = |vector: &[Butterfly]| {
            let lanes: [_; 8] = std::array::from_fn(|i| vector[i % width]);
            let powers = lanes.map(|butterfly| butterfly.twiddle);
            let first = *known.entry(powers).or_insert_with(|| {
                let (first, legs) = (twiddles.len(), (1..radix).filter(|_| done * radix < len));
                // SAFETY: the caller's promise.
                twiddles.extend(legs.map(|k| unsafe { factors(|i| roots.power(k * powers[i])) }));
                first as u32
            });
            let places = [0, 1].map(|side| lanes.map(|butterfly| butterfly.places[side]));
            Site { places, is_run: [0, 1].map(|side| is_run(vector, side)), twiddles: first }
        };
        let sites = packed.chunks(width).map(&mut site).collect();
        let legs = [(len / radix) as isize * from, done as isize * to];
        Box::new(Butterflies::<V>::new(radix, legs, sites, twiddles))
    }
}
