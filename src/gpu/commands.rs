//! The commands of one call, and its transfers.
//!
//! Transfers are double-buffered, as an SPE's are: the host fills or empties one stage while the device copies
//! the other. `Queue::write_buffer` would allocate a stage for each call, and lose the device if that failed.

use std::sync::mpsc;

use bytemuck::{cast_slice, cast_slice_mut};
use wgpu::wgt::PollType;
use wgpu::{BufferSlice, BufferUsages, CommandEncoder, MapMode};

use super::fault::refused;
use super::{Gpu, Point, bytes};
use crate::Result;

/// The points of a stage: 1 MiB, which every device allows.
const STAGE: usize = 1 << 17;

/// Memory that both the host and the device can reach. It is unmapped between calls.
#[derive(Clone)]
pub struct Stages {
    up: [wgpu::Buffer; 2],
    down: [wgpu::Buffer; 2],
}

pub struct Commands<'a> {
    gpu: &'a Gpu,
    /// What is not yet submitted.
    encoder: Option<CommandEncoder>,
    stages: Option<Stages>,
}

impl<'a> Commands<'a> {
    /// Submits all that `work` records.
    pub fn record(gpu: &'a Gpu, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        gpu.checked(|| {
            let mut commands = Self { gpu, encoder: None, stages: None };
            work(&mut commands)?;
            commands.submit()?;
            // After a failure one of them might still be mapped.
            gpu.0.stages.lock().extend(commands.stages);
            Ok(())
        })
    }

    pub fn encoder(&mut self) -> &mut CommandEncoder {
        let new = || self.gpu.device().create_command_encoder(&Default::default());
        self.encoder.get_or_insert_with(new)
    }

    /// Lets the device start on the commands so far.
    pub fn submit(&mut self) -> Result<()> {
        self.encoder.take().map_or(Ok(()), |encoder| self.gpu.submit(encoder))
    }

    fn stages(&mut self) -> Result<Stages> {
        let one = |usage| self.gpu.allocate(bytes(STAGE), usage);
        let pair = |usage| -> Result<_> { Ok([one(usage)?, one(usage)?]) };
        let stages = match self.stages.take().or_else(|| self.gpu.0.stages.lock().pop()) {
            Some(stages) => stages,
            None => Stages {
                up: pair(BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)?,
                down: pair(BufferUsages::MAP_READ | BufferUsages::COPY_DST)?,
            },
        };
        Ok(self.stages.insert(stages).clone())
    }

    /// Waits until the host may use `stage`, whose copies must all be submitted.
    fn map(&self, stage: BufferSlice, mode: MapMode) -> Result<()> {
        let (sender, receiver) = mpsc::sync_channel(1);
        stage.map_async(mode, move |outcome| drop(sender.send(outcome)));
        self.gpu.poll(PollType::Poll)?;
        let outcome = match receiver.try_recv() {
            Ok(outcome) => outcome,
            // Another thread's poll may be the one that runs the callback.
            Err(_) => self.gpu.finish().and_then(|()| receiver.recv().map_err(refused))?,
        };
        outcome.map_err(refused)
    }

    fn copy(&mut self, from: BufferSlice, to: BufferSlice) {
        let (source, target, size) = (from.buffer(), to.buffer(), from.size().min(to.size()));
        self.encoder().copy_buffer_to_buffer(source, from.offset(), target, to.offset(), size);
    }

    /// Copies `points` to the start of `target`.
    pub fn send(&mut self, points: &[Point], target: BufferSlice) -> Result<()> {
        let up = self.stages()?.up;
        // An earlier send may have left a copy from the first stage.
        self.submit()?;
        for (i, chunk) in points.chunks(STAGE).enumerate() {
            let stage = up[i % 2].slice(..bytes(chunk.len()));
            self.map(stage, MapMode::Write)?;
            self.submit()?;
            stage.get_mapped_range_mut().map_err(refused)?.copy_from_slice(cast_slice(chunk));
            stage.buffer().unmap();
            self.copy(stage, target.slice(bytes(i * STAGE)..));
        }
        Ok(())
    }

    /// Fills `points` from the start of `source`, once the commands so far have run.
    pub fn fetch(&mut self, source: BufferSlice, points: &mut [Point]) -> Result<()> {
        let (down, total) = (self.stages()?.down, points.len());
        let stage = |i: usize| down[i % 2].slice(..bytes(STAGE.min(total - i * STAGE)));
        let request = |commands: &mut Self, i: usize| {
            if i * STAGE < total {
                commands.copy(source.slice(bytes(i * STAGE)..), stage(i));
            }
            commands.submit()
        };
        request(self, 0)?;
        for (i, chunk) in points.chunks_mut(STAGE).enumerate() {
            self.map(stage(i), MapMode::Read)?;
            request(self, i + 1)?;
            cast_slice_mut(chunk).copy_from_slice(&stage(i).get_mapped_range().map_err(refused)?);
            stage(i).buffer().unmap();
        }
        Ok(())
    }
}
