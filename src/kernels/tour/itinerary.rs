//! Planning a tour: which trips an array takes.
//!
//! An axis that is too long for one trip is split into *digits*, and each has a trip of its own. The
//! first digit is the most significant in the input, and the least in the output. The tour's first
//! trip reverses all digits as it writes, so every later one works in place.

use std::ops::Range;
use std::sync::Arc;

use super::columns::{Columns, Strips};
use super::digits::{split, trip_cost};
use super::lines::{Lines, per_piece};
use super::loops::{Dim, Loops};
use super::turning::Turning;
use crate::Result;
use crate::eib::{LINE, LOCAL_STORE_BYTES};
use crate::kernels::cuts::Cuts;
use crate::kernels::factors::is_smooth;
use crate::kernels::line::{Line, Method};
use crate::kernels::pfa::{LaneFft, Recipe};
use crate::kernels::pfftc;
use crate::kernels::roots::Roots;
use crate::kernels::schedule::Host;
use crate::kernels::table::{Memory, table};
use crate::kernels::trips::Trip;
use crate::kernels::turn::Turn;
use crate::simd::{Real, Vector, WithVector};

/// An axis of the caller's arrays, with its stride in the input and in the output.
#[derive(Clone, Copy, Debug)]
pub struct Axis<S = usize> {
    pub len: usize,
    pub from: S,
    pub to: S,
    pub is_transformed: bool,
}

/// Where the data lies between trips.
#[derive(Clone, Copy)]
pub enum Via {
    Output,
    /// In the output, or in a buffer of this many points if that is the input too.
    BufferInPlace(usize),
    Buffer(usize),
}

pub struct Itinerary<T> {
    pub trips: Vec<Box<dyn Trip<T>>>,
    /// If the first two trips go block by block together, the blocks of one transform.
    blocks: Option<usize>,
    pub via: Via,
    /// The points of one transform.
    pub points: usize,
    /// If that is one line: its arithmetic, and how many make a piece.
    pub line: Option<(Arc<dyn Line<T>>, usize)>,
}

/// A factor of an axis, with its strides in the input and the output.
#[derive(Clone, Copy)]
struct Digit {
    dim: Dim,
    axis: usize,
    /// The product of the axis's earlier digits.
    done: usize,
}

impl<T: Real> Itinerary<T> {
    /// Plans what it can of `axes`, and clears their marks. The last has a stride of 1.
    pub fn new(axes: &mut [Axis], host: Host) -> Result<Self> {
        let points = axes.iter().map(|axis| axis.len).product::<usize>();
        let (last, point_bytes) = (axes.len() - 1, 2 * size_of::<T>());
        let (n, trips) = (axes[last].len, Vec::new());
        let mut own = Self { trips, blocks: None, via: Via::Output, points, line: None };
        let line =
            if axes[last].is_transformed { fitting_line(n, points / n, host)? } else { None };
        if line.is_none() && last == 0 && n.is_power_of_two() && n <= pfftc::MAX_LEN {
            let (trips, grid) = pfftc::two_trips(n, host.simd);
            axes[0].is_transformed = false;
            return Ok(Self { trips: trips.into(), via: Via::Buffer(grid), ..own });
        }

        // Two columns of vectors must fit, and on the DMA bus four tiles of that size beside them.
        let lanes = host.simd.lanes::<T>(usize::MAX);
        let limit = (LOCAL_STORE_BYTES - 16 * LINE)
            / (2 * lanes * point_bytes)
            / if host.is_dma() { 5 } else { 1 }
            - 1;
        let is_turned = axes[last].is_transformed && line.is_none() && is_smooth(n);
        let mut digits = Vec::new();
        let mut due = Vec::new();
        for (index, axis) in axes.iter_mut().enumerate() {
            let is_due =
                axis.is_transformed && (is_smooth(axis.len) || index == last && line.is_some());
            let waste = |len: usize| len.next_multiple_of(lanes) as f64 / len as f64 - 1.0;
            let lens = match is_due {
                true if index == last && is_turned => {
                    split(n, limit, |len| match len.min(n / len) {
                        ..4 => f64::INFINITY,
                        _ => waste(len) * 20.0 + waste(n / len) * trip_cost(len),
                    })
                }
                true if index < last => split(axis.len, limit, |len| {
                    // Rows that are a multiple of 2 KiB apart collide in the caches.
                    let collide = (axis.to * point_bytes).is_multiple_of(2048);
                    if collide && len == axis.len { len as f64 / 48.0 } else { 0.0 }
                }),
                _ => vec![axis.len],
            };
            let mut done = 1;
            for len in lens {
                let dim = Dim {
                    len,
                    from: axis.from * (axis.len / done / len),
                    to: axis.to * done,
                    twiddle: 0,
                };
                due.extend(is_due.then_some((last - index, digits.len())));
                digits.push(Digit { dim, axis: index, done });
                done *= len;
            }
            axis.is_transformed &= !is_due;
        }
        if digits.len() > axes.len() {
            own.via = Via::BufferInPlace(
                1 + axes.iter().map(|axis| (axis.len - 1) * axis.to).sum::<usize>(),
            );
        }

        due.sort_unstable();
        for (_, index) in due {
            let (digit, mut others) = (digits[index], digits.clone());
            others.remove(index);
            // Outermost first, as they lie in the output.
            others.sort_by_key(|other| std::cmp::Reverse(other.dim.to));
            let trip = match &line {
                Some(line) if digit.axis == last => {
                    own.line = (last == 0).then(|| (line.clone(), per_piece(&**line)));
                    own.blocks = others
                        .last()
                        .filter(|next| next.dim.len * n * point_bytes <= BLOCK_BYTES)
                        .map(|next| points / n / next.dim.len);
                    Box::new(Lines::new(
                        line.clone(),
                        Loops(others.iter().map(|it| it.dim).collect()),
                    ))
                }
                _ if digit.axis == last && digit.done == 1 => turning(digit, others, n, host)?,
                _ => {
                    if own.trips.len() == 1
                        && others.iter().any(|it| it.axis != last && it.dim.to < digit.dim.to)
                    {
                        own.blocks = None;
                    }
                    let turned = if digit.axis == last {
                        digits[digits.partition_point(|it| it.axis < last)].dim.len
                    } else {
                        1
                    };
                    columns(digit, others, turned, host)?
                }
            };
            own.trips.push(trip);
            digits.iter_mut().for_each(|digit| digit.dim.from = digit.dim.to);
        }
        own.blocks = own.blocks.filter(|_| own.trips.len() > 1);
        Ok(own)
    }

    pub fn bytes(&self) -> usize {
        self.points * 2 * size_of::<T>()
    }

    /// The trips that go together, and the independent blocks in which they do `count` transforms.
    pub fn legs(&self, count: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
        let first = self.blocks.map(|blocks| (0..2, count * blocks));
        let others = self.trips.iter().enumerate().skip(if first.is_some() { 2 } else { 0 });
        first
            .into_iter()
            .chain(others.map(move |(index, trip)| (index..index + 1, trip.pieces(count))))
    }

    pub fn memory(&self) -> Memory {
        let (buffers, in_place) = match self.via {
            Via::Output => (0, 0),
            Via::BufferInPlace(points) => (0, points * 2 * size_of::<T>()),
            Via::Buffer(points) => (points * 2 * size_of::<T>(), 0),
        };
        let tables = self.trips.iter().map(|trip| trip.table_bytes()).sum();
        let scratch = self.trips.iter().map(|trip| trip.scratch()).max().unwrap_or(0);
        Memory { tables, local_store: scratch * size_of::<T>(), buffers, in_place }
    }
}

/// The rows that stay in the cache from their own transforms until their columns' first.
const BLOCK_BYTES: usize = 1536 << 10;

/// The arithmetic of `rows` lines of `n` points, if a local store holds it and its tiles.
fn fitting_line<T: Real>(n: usize, rows: usize, host: Host) -> Result<Option<Arc<dyn Line<T>>>> {
    let tiles = |lines: usize| {
        if host.is_dma() { 4 * (lines * n * 2 * size_of::<T>() + 2 * LINE) } else { 0 }
    };
    let method = Method::choose::<T>(n, rows, host.simd).filter(|_| tiles(1) < LOCAL_STORE_BYTES);
    let line = method.map(|method| method.build::<T>(n, host.simd)).transpose()?;
    Ok(line.filter(|line| {
        (line.scratch() * size_of::<T>()).next_multiple_of(LINE) + tiles(per_piece(&**line))
            <= LOCAL_STORE_BYTES
    }))
}

/// The points of a strip.
fn strip_points<T>() -> usize {
    (32 << 10) / (2 * size_of::<T>())
}

/// The trip down `digit`. Its axis's first digit is `turned` long if a turn did it, and otherwise that is 1.
fn columns<T: Real>(
    digit: Digit,
    others: Vec<Digit>,
    turned: usize,
    host: Host,
) -> Result<Box<dyn Trip<T>>> {
    struct Plan<T>(Dim, usize, Loops, Vec<num_complex::Complex<T>>);

    impl<T: Real> WithVector<T> for Plan<T> {
        type Output = Box<dyn Trip<T>>;

        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            let Self(down, width, loops, twiddles) = self;
            let cuts = Cuts::new(width, V::LANES, down.len, strip_points::<T>());
            // SAFETY: the caller's promise.
            let fft = unsafe { LaneFft::<V>::new(Recipe::new(down.len)) };
            Box::new(Columns { strips: Strips { down, cuts, loops }, fft, twiddles })
        }
    }

    // A turn has applied all the twiddles of its own digit.
    let is_earlier = |it: &Digit| it.axis == digit.axis && (turned..digit.done).contains(&it.done);
    let weighed =
        |it: &Digit| Dim { twiddle: if is_earlier(it) { it.done / turned } else { 0 }, ..it.dim };
    let mut dims: Vec<_> = others.iter().map(weighed).collect();
    let mut across = Dim { len: 1, from: 1, to: 1, twiddle: 0 };
    while let Some(wider) = dims.last().and_then(|outer| outer.merged(across)) {
        across = wider;
        dims.pop();
    }
    let (len, frequencies) = (digit.dim.len, digit.done / turned);
    let roots = Roots::new(frequencies * len);
    let twiddles =
        (0..frequencies).flat_map(|k| (0..len).map(move |j| j * k)).map(|k| roots.power(k));
    let twiddles = table(if frequencies > 1 { frequencies * len } else { 0 }, twiddles)?;
    Ok(host.simd.with_vector(across.len, Plan(digit.dim, across.len, Loops(dims), twiddles)))
}

/// The trip down the first digit of a line of `n` points, with its last digit in the lanes.
fn turning<T: Real>(
    digit: Digit,
    mut others: Vec<Digit>,
    n: usize,
    host: Host,
) -> Result<Box<dyn Trip<T>>> {
    struct Plan(usize, Digit, Dim, Vec<Digit>);

    impl<T: Real> WithVector<T> for Plan {
        type Output = Result<Box<dyn Trip<T>>>;

        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            let Self(n, Digit { dim: down, axis, .. }, across, others) = self;
            let vectors = |dim: Dim| dim.from / across.len * across.len.div_ceil(V::LANES);
            let weighed = |it: &Digit| Dim {
                twiddle: if it.axis == axis { vectors(it.dim) } else { 0 },
                ..it.dim
            };
            let loops = Loops(others.iter().map(weighed).collect());
            let cuts = Cuts::new(across.len, V::LANES, down.len, strip_points::<T>());
            // SAFETY: the caller's promise.
            let turn = unsafe { Turn::<V>::new(n, down.len, across.len) }?;
            Ok(Box::new(Turning { strips: Strips { down, cuts, loops }, turn, stride: across.to }))
        }
    }

    let last =
        others.iter().position(|it| it.axis == digit.axis).expect("a long line has more digits");
    let across = others.remove(last).dim;
    host.simd.with_vector(across.len.min(digit.dim.len), Plan(n, digit, across, others))
}
