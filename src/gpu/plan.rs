//! What a transform and a filter have in common: a compiled recipe, and running it over a batch.

use std::fmt;
use std::sync::Arc;

use wgpu::{BufferSlice, CommandEncoder};

use super::buffer::{Side, cut};
use super::commands::Commands;
use super::pipeline::{Dispatch, Factors, Pipeline};
use super::shaders::{Array, Pass, Recipe, Response, Schedule};
use super::{Buffer, Fault, Gpu, Point};
use crate::{Error, Result};

/// A call that needs working buffers goes through its batch in stretches of this part of a binding, or of one
/// array if that is more. Other calls take a binding at a time, because each submission leaves a gap.
const STRETCHES: usize = 16;

/// The inverse is the forward transform between two conjugations, so one shader serves both.
pub const KEEP: Factors = [1.0, 1.0];
pub const CONJUGATE: Factors = [1.0, -1.0];

/// What clones share.
struct Compiled {
    array: Array,
    pipelines: Vec<Pipeline>,
    passes: Vec<Pass>,
    twiddles: Buffer,
    gains: Option<Buffer>,
    summary: String,
}

pub struct Plan {
    compiled: Arc<Compiled>,
    /// The recipe's two scratch buffers, and the host's points while they are on the device.
    work: [Option<Buffer>; 3],
}

/// The index of the last of those.
const VISITOR: usize = 2;

impl Plan {
    /// A filter if there is a `response`, and otherwise a transform.
    pub fn new(
        gpu: &Gpu,
        array: Array,
        schedule: Schedule,
        response: Option<&Response>,
    ) -> Result<Self> {
        let Recipe { programs, passes, mut twiddles, gains, summary } =
            Recipe::new(&array, schedule, response, gpu.0.tile_bits)?;
        let compile = |program| Pipeline::new(gpu, program);
        let pipelines = gpu.checked(|| programs.into_iter().map(compile).collect())?;
        // A binding cannot be empty.
        twiddles.resize(twiddles.len().max(1), Point::ZERO);
        let table = |points: &[Point]| Buffer::from_slice(gpu, points);
        let (twiddles, gains) = (table(&twiddles)?, gains.as_deref().map(table).transpose()?);
        let compiled = Arc::new(Compiled { array, pipelines, passes, twiddles, gains, summary });
        Ok(Self { compiled, work: Default::default() })
    }

    pub fn array(&self) -> &Array {
        &self.compiled.array
    }

    pub fn gpu(&self) -> &Gpu {
        &self.compiled.twiddles.gpu
    }

    /// Runs in place if there is no `input`. The `factors` apply as points come in and as they go out.
    pub fn run(
        &mut self,
        factors: [Factors; 2],
        input: Option<Side<&[Point]>>,
        mut output: Side<&mut [Point]>,
    ) -> Result<()> {
        let len = output.len();
        Error::check_size("the output", input.map_or(len, |it| it.len()), len)?;
        Error::check_batch(self.array().len(), len)?;
        let mut buffers = input.iter().filter_map(Side::buffer).chain(output.buffer());
        if buffers.any(|buffer| !Arc::ptr_eq(&buffer.gpu.0, &self.gpu().0)) {
            return Err(Fault::ForeignBuffer.into());
        }
        let stretch = self.reserve(len, output.buffer().is_none())?;

        Commands::record(self.gpu(), |commands| {
            for range in cut(len, stretch) {
                let target = match output {
                    Side::Device(buffer) => buffer.tiles(range.clone()),
                    Side::Host(_) => self.work(VISITOR, range.len()),
                };
                let source = match input.unwrap_or(output.as_input()) {
                    Side::Device(buffer) => buffer.tiles(range.clone()),
                    Side::Host(points) => {
                        commands.send(&points[range.clone()], target)?;
                        target
                    }
                };
                self.encode(commands.encoder(), factors, source, target);
                match &mut output {
                    Side::Host(points) => commands.fetch(target, &mut points[range])?,
                    Side::Device(_) => commands.submit()?,
                }
            }
            Ok(())
        })
    }

    /// Makes the working buffers for a call of `len` points, before that touches anything. Returns its stretch.
    fn reserve(&mut self, len: usize, has_visitor: bool) -> Result<usize> {
        let Compiled { array, passes, twiddles: Buffer { gpu, .. }, .. } = &*self.compiled;
        let mut stretch = gpu.0.piece;
        for index in passes.iter().filter_map(|it| it.scratch).chain(has_visitor.then_some(VISITOR))
        {
            stretch = (gpu.0.piece / STRETCHES).max(array.len());
            if self.work[index].as_ref().is_none_or(|buffer| buffer.len() < stretch.min(len)) {
                self.work[index] = None;
                self.work[index] = Some(Buffer::new(gpu, stretch.min(len))?);
            }
        }
        Ok(stretch)
    }

    fn work(&self, index: usize, len: usize) -> BufferSlice<'_> {
        self.work[index].as_ref().expect("it was reserved").tiles(0..len)
    }

    fn encode(
        &self,
        encoder: &mut CommandEncoder,
        [before, after]: [Factors; 2],
        input: BufferSlice,
        output: BufferSlice,
    ) {
        let Compiled { pipelines, passes, twiddles, gains, .. } = &*self.compiled;
        let [twiddles, gains] =
            [twiddles, gains.as_ref().unwrap_or(twiddles)].map(|it| it.tiles(0..it.len()));
        let len = output.size() as usize / size_of::<Point>();
        let (mut compute, mut source) = (encoder.begin_compute_pass(&Default::default()), input);
        for (i, &Pass { program, stage, scratch }) in passes.iter().enumerate() {
            let target = scratch.map_or(output, |index| self.work(index, len));
            let dispatch = Dispatch {
                source: Some(source).filter(|it| it.buffer() != target.buffer()),
                target,
                twiddles,
                gains,
                before: if i == 0 { before } else { KEEP },
                after: if i == passes.len() - 1 { after } else { KEEP },
                stage,
            };
            pipelines[program].dispatch(self.gpu(), &mut compute, dispatch);
            source = target;
        }
    }
}

impl Clone for Plan {
    fn clone(&self) -> Self {
        Self { compiled: Arc::clone(&self.compiled), work: Default::default() }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}, {}", self.array().shape(), self.compiled.summary, self.gpu())
    }
}
