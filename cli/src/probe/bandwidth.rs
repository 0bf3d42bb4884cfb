//! One SPE that keeps the DMA bus busy.

use std::collections::VecDeque;
use std::time::Instant;

use cellrt::{Buffer, Bus, Result, Runtime, Spe, Tag, Transfer};

use super::{Row, Section, size};
use crate::plot::Style;

/// Beyond most caches.
const MEMORY: usize = 256 << 20;
const BUFFERS: usize = 8;
const BLOCKS: usize = 2048;
const RUNS: usize = 5;

/// The thesis's peaks. The interleaved one is that of six SPEs together.
const CELL: [f64; 4] = [16.5, 23.7, 21.3, 23.7];

type Moving<'a> = Transfer<'a, Buffer<'a, u8>>;

/// The GB/s at which `start` moves blocks, each in the buffer that is free next.
fn stream<'a>(
    spe: &'a Spe,
    block: usize,
    mut start: impl FnMut(usize, Tag, Buffer<'a, u8>) -> Result<Moving<'a>>,
) -> Result<f64> {
    let buffers = (0..BUFFERS).map(|_| spe.alloc(block).map(Transfer::from));
    let (mut moving, began) = (buffers.collect::<Result<VecDeque<_>>>()?, Instant::now());
    for i in 0..BLOCKS {
        let free = moving.pop_front().expect("each goes back in").wait();
        moving.push_back(start(i, Tag::new(i % BUFFERS), free)?);
    }
    drop(moving);
    Ok((BLOCKS * block) as f64 / began.elapsed().as_nanos() as f64)
}

/// Gets the blocks of `memory` that `gets` picks, and puts the others.
fn with_memory(
    runtime: &Runtime,
    memory: &mut [u8],
    block: usize,
    gets: fn(usize) -> bool,
) -> Result<f64> {
    let rates = runtime.run([memory], |spe, memory| {
        let mut blocks = memory.chunks_mut(block);
        stream(spe, block, |i, tag, buffer| {
            let far = blocks.next().expect("there is memory for every block");
            if gets(i) { spe.get(tag, buffer, &*far) } else { spe.put(tag, buffer, far) }
        })
    })?;
    Ok(rates[0])
}

/// Each buffer goes to the other SPE's local store and comes back, in turn.
fn with_peer(runtime: &Runtime, block: usize) -> Result<f64> {
    let mut job = runtime.job();
    let slot = job.slot(1, BUFFERS, block)?;
    let rates = job.run([true, false], |spe, copies| match copies {
        true => stream(spe, block, |i, tag, buffer| match i / BUFFERS % 2 {
            0 => spe.put_to(tag, buffer, [slot.part(i % BUFFERS)]),
            _ => spe.get_from(tag, buffer, [slot.part(i % BUFFERS)]),
        }),
        false => Ok(0.0),
    })?;
    Ok(rates[0])
}

fn best(mut run: impl FnMut() -> Result<f64>) -> Result<Option<f64>> {
    (0..RUNS).try_fold(0.0, |best, _| Ok(run()?.max(best))).map(Some)
}

pub fn measure() -> Result<Section> {
    let start = |spes| Runtime::builder().bus(Bus::Dma).spes(spes).build();
    let (one, two, mut memory) = (start(1)?, start(2)?, vec![1u8; MEMORY]);
    let (mut rows, mut next) = (Vec::new(), 0);
    for block in (7..=14).map(|power| 1 << power) {
        // Each run takes the memory that has gone unused for longest.
        let mut run = |gets| {
            let first = if next + BLOCKS * block > MEMORY { 0 } else { next };
            next = first + BLOCKS * block;
            with_memory(&one, &mut memory[first..next], block, gets)
        };
        let rates = [
            best(|| run(|_| true))?,
            best(|| run(|_| false))?,
            best(|| run(|i| i % 2 == 0))?,
            best(|| with_peer(&two, block))?,
        ];
        rows.push(Row::new(size(block), rates));
    }
    rows.push(Row::new("Cell", CELL.map(Some)));
    let copier = |on: &Runtime| if on.has_engine() { "the engine" } else { "the SPE itself" };
    Ok(Section {
        name: "dma",
        title: "DMA of one SPE, by block size",
        unit: "GB/s",
        series: &["get", "put", "interleaved", "SPE to SPE"],
        rows,
        note: format!(
            "To and from memory {} copied, and between SPEs {}.\n\
             The other SPE does not read its blocks, so they stay in the copier's cache.\n\
             The Cell's are its peaks, and six SPEs shared its interleaved one.",
            copier(&one),
            copier(&two)
        ),
        style: Style::Bars,
    })
}
