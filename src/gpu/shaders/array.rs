//! A shape whose sides are powers of two, so that each axis is some bits of a point's index.

use std::ops::Range;

use crate::Result;
use crate::gpu::Fault;
use crate::plan::Geometry;

/// The most points along an axis.
pub const MAX_SIDE: usize = 1 << 16;

#[derive(Clone)]
pub struct Array(Vec<usize>);

impl Array {
    /// A shape of at `most` so many points.
    pub fn new(shape: &[usize], most: usize) -> Result<Self> {
        if let Some(&len) = shape.iter().find(|len| !len.is_power_of_two() || **len > MAX_SIDE) {
            return Err(Fault::Side { len }.into());
        }
        match Geometry::new(shape)?.points {
            points if points > most => Err(Fault::Binding { points, most }.into()),
            _ => Ok(Self(shape.into())),
        }
    }

    pub fn shape(&self) -> &[usize] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0.iter().product()
    }

    pub fn bits(&self) -> u32 {
        self.len().ilog2()
    }

    /// The bits of each axis, from the innermost.
    pub fn axes(&self) -> impl Iterator<Item = Range<u32>> {
        self.0.iter().rev().scan(0, |end, len| {
            let start = std::mem::replace(end, *end + len.ilog2());
            Some(start..*end)
        })
    }
}
