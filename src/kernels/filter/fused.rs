//! A filter of complex lines whose length is a power of two: the chain.

use std::fmt;
use std::sync::Arc;

use super::response::{Bins, Closure, RUN, Response, planes};
use crate::Result;
use crate::eib::{Arena, Prefetch};
use crate::kernels::chain::{Chain, Course, Wrap, chain};
use crate::kernels::line::Line;
use crate::kernels::schedule::Batch;
use crate::simd::{Real, Simd};

pub struct Fused<T> {
    chain: Arc<dyn Chain<T>>,
    middle: Middle<T>,
    scale: T,
}

enum Middle<T> {
    /// In the chain's order, and scaled.
    Gains(Arena),
    Closure(Closure<T>, Vec<usize>),
}

impl<T: Real> Fused<T> {
    pub fn new(n: usize, response: &Response<T>, simd: Simd) -> Result<Self> {
        let (chain, scale) = (chain::<T>(n, Wrap::Cyclic, simd), T::nearest(1.0 / n as f64));
        let (lanes, order) = (chain.lanes(), chain.order().iter().map(|&k| k as usize));
        let middle = match response {
            Response::Closure(change) => Middle::Closure(change.clone(), order.collect()),
            Response::Gains(gains) => {
                let mut table = Arena::of::<T>(2 * n)?;
                let reals = table.as_mut_slice();
                for (at, gain) in order.map(|k| gains[k]).enumerate() {
                    let re = at + at / lanes * lanes;
                    (reals[re], reals[re + lanes]) = (gain.re * scale, gain.im * scale);
                }
                Middle::Gains(table)
            }
        };
        Ok(Self { chain, middle, scale })
    }

    /// Has a closure change some vectors of a spectrum, and scales them.
    fn change(&self, change: &Closure<T>, vectors: &mut [T], frequencies: &[usize]) {
        // Every back end has a multiple of four lanes.
        let (quads, mut room) = (self.chain.lanes() / 4, planes::<T>());
        let planes: &mut [[[T; 4]; RUN / 4]; 2] = bytemuck::cast_mut(&mut *room);
        let place =
            |i: usize| (i >> quads.ilog2() & 1, (i >> 1 & !(quads - 1)) + (i & (quads - 1)));
        for (vectors, frequencies) in
            vectors.as_chunks_mut::<4>().0.chunks_mut(RUN / 2).zip(frequencies.chunks(RUN))
        {
            for (i, quad) in vectors.iter().enumerate() {
                planes[place(i).0][place(i).1] = *quad;
            }
            let [re, im] =
                planes.each_mut().map(|plane| &mut plane.as_flattened_mut()[..frequencies.len()]);
            change(Bins { re, im, frequencies });
            for (i, quad) in vectors.iter_mut().enumerate() {
                *quad = planes[place(i).0][place(i).1].map(|x| x * self.scale);
            }
        }
    }
}

impl<T: Real> Line<T> for Fused<T> {
    fn name(&self) -> &'static str {
        "filter"
    }

    fn len(&self) -> usize {
        self.chain.order().len()
    }

    fn scratch(&self) -> usize {
        2 * self.len()
    }

    fn table_bytes(&self) -> usize {
        self.chain.table_bytes()
            + match &self.middle {
                Middle::Gains(table) => table.bytes(),
                Middle::Closure(_, order) => size_of_val(&order[..]),
            }
    }

    unsafe fn transform(&self, batch: &Batch<T>, work: *mut T, ahead: &mut Prefetch) {
        let (chain, all) = (&*self.chain, 0..self.chain.parts());
        for row in 0..batch.count {
            // SAFETY: the module's contract.
            unsafe {
                chain.open(batch.inputs().row(row), work);
                match &self.middle {
                    Middle::Gains(table) => {
                        chain.run(all.clone(), Course::Through(table.start().cast()), work, ahead)
                    }
                    Middle::Closure(change, order) => {
                        chain.run(all.clone(), Course::Forward, work, ahead);
                        self.change(
                            change,
                            std::slice::from_raw_parts_mut(work, self.scratch()),
                            order,
                        );
                        chain.run(all.clone(), Course::Back, work, ahead);
                    }
                }
                chain.close(work, batch.outputs().rows.row(row));
            }
        }
    }
}

impl<T> fmt::Display for Fused<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a fused chain of {}", self.chain)
    }
}
