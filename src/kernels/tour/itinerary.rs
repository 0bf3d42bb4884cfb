//! Planning a tour: which trips an array takes.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use super::digits::{self, Digit, Role};
use super::lines::{self, Lines, per_piece};
use super::{SHARE_BYTES, columns, turning};
use crate::Result;
use crate::kernels::costs::Costs;
use crate::kernels::factors::is_smooth;
use crate::kernels::line::Line;
use crate::kernels::pfftc;
use crate::kernels::schedule::Host;
use crate::kernels::table::Memory;
use crate::kernels::trips::Trip;
use crate::simd::Real;

/// The rows that stay in the cache from their own transforms until their columns' first.
const BLOCK_BYTES: usize = 1536 << 10;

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
    /// The bytes of a call that has nothing to prefetch.
    pub cached: usize,
    /// If that is one line: its arithmetic, and how many make a piece.
    pub line: Option<(Arc<dyn Line<T>>, usize)>,
}

impl<T: Real> Itinerary<T> {
    /// Plans what it can of `axes`, and clears their marks. They are outermost first, and the last
    /// has a stride of 1.
    pub fn new(axes: &mut [Axis], host: Host) -> Result<Self> {
        let (points, last) = (axes.iter().map(|axis| axis.len).product::<usize>(), axes.len() - 1);
        let Axis { len: n, is_transformed, .. } = axes[last];
        let cached = Costs::on::<T>(host.simd).cached;
        let mut own =
            Self { trips: Vec::new(), blocks: None, via: Via::Output, points, cached, line: None };
        let line =
            if is_transformed { lines::fitting(n, points / n * host.count, host)? } else { None };
        if line.is_none()
            && last == 0
            && n.is_power_of_two()
            && n * size_of::<[T; 2]>() <= pfftc::MAX_BYTES
        {
            let (trips, grid) = pfftc::two_trips(n, host.simd);
            axes[0].is_transformed = false;
            return Ok(Self { trips: trips.into(), via: Via::Buffer(grid), ..own });
        }

        // Trips go from the last axis outwards.
        let (mut digits, mut due) = (Vec::new(), Vec::new());
        for (index, axis) in axes.iter_mut().enumerate().rev() {
            let role = match index == last {
                true if line.is_some() => Role::Lines,
                _ if !axis.is_transformed || !is_smooth(axis.len) => Role::Skipped,
                true => Role::Turned,
                false => Role::Columns,
            };
            let first = digits.len();
            digits.extend(digits::of::<T>(*axis, index, role, host));
            if role != Role::Skipped {
                due.extend((first..digits.len()).map(|digit| (digit, role)));
                axis.is_transformed = false;
            }
        }
        if digits.len() > axes.len() {
            own.via = Via::BufferInPlace(
                1 + axes.iter().map(|axis| (axis.len - 1) * axis.to).sum::<usize>(),
            );
        }
        if let [(0, Role::Lines), (1, _), ..] = due[..] {
            // The columns' first digit spans neighbouring lines, and each such run is a block.
            let block = n * digits[1].dim.len;
            own.blocks = (block * 2 * size_of::<T>() <= BLOCK_BYTES && own.bytes() > cached)
                .then_some(points / block);
        }
        for (index, role) in due {
            let mut others = digits.clone();
            let digit = others.remove(index);
            others.sort_by_key(|other: &Digit| Reverse(other.dim.to));
            own.trips.push(match (role, &line) {
                (Role::Lines, Some(line)) => Box::new(Lines::new(
                    line.clone(),
                    others.iter().map(|it| it.dim).collect(),
                    own.blocks.is_some(),
                    host,
                )),
                (Role::Turned, _) if digit.done == 1 => turning::plan(digit, others, n, host)?,
                _ => columns::plan(digit, &others, host)?,
            });
            digits.iter_mut().for_each(|digit| digit.dim.from = digit.dim.to);
        }
        own.line = line.filter(|_| last == 0).map(|line| (line.clone(), per_piece(&*line, host)));
        Ok(own)
    }

    /// One trip, of rows that follow each other.
    pub fn of_line(line: Arc<dyn Line<T>>, host: Host) -> Self {
        let (points, per_piece) = (line.len(), per_piece(&*line, host));
        let cached = Costs::on::<T>(host.simd).cached;
        let trips: Vec<Box<dyn Trip<T>>> =
            vec![Box::new(Lines::new(line.clone(), Vec::new(), false, host))];
        Self {
            trips,
            blocks: None,
            via: Via::Output,
            points,
            cached,
            line: Some((line, per_piece)),
        }
    }

    pub fn bytes(&self) -> usize {
        self.points * 2 * size_of::<T>()
    }

    /// Whether SPEs share each trip of each of `count` transforms, if they share anything. A long line
    /// has more work for its bytes than rows or an image, and so that pays from half the size.
    pub fn is_divided(&self, count: usize) -> bool {
        let is_lone_line = count == 1 && !matches!(self.via, Via::Output);
        self.bytes() << usize::from(is_lone_line) >= SHARE_BYTES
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
