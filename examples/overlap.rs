//! What double buffering buys: the same stream with it and without, as two timelines.
//!
//! It writes `overlap-on.svg` and `overlap-off.svg`. One SPE and the DMA engine need two cores.

use std::error::Error;
use std::fs::File;

use cellrt::{Bus, Runtime, Spe, Tag, Throttle, Timeline};

const BLOCK: usize = 8192;

fn stream<'env>(
    spe: &Spe<'_, 'env>,
    input: &'env [f32],
    output: &'env mut [f32],
    double: bool,
) -> cellrt::Result<()> {
    let mut reads =
        input.chunks(BLOCK).enumerate().map(|(i, block)| spe.read(Tag::new(i % 2), block));
    let (mut next, mut leaving) = (None, None);
    for (i, block) in output.chunks_mut(BLOCK).enumerate() {
        let arriving = next.take().or_else(|| reads.next()).expect("a read for each block")?;
        if double {
            next = reads.next();
        }
        let (mut to, from) = (spe.write(block)?, arriving.wait());
        let stage = spe.stage("compute", BLOCK);
        for (y, x) in to.row_mut(0).iter_mut().zip(from.row(0)) {
            *y = x.sin();
        }
        drop(stage);
        leaving.replace(to.commit(Tag::new(2 + i % 2)));
        if !double {
            leaving.take(); // waits for the put
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let runtime =
        Runtime::builder().spes(1).bus(Bus::Dma).throttle(Throttle::uniform(2.0)).build()?;
    let input: Vec<f32> = (0..8 * BLOCK).map(|i| (i % 100) as f32).collect();
    let mut output = input.clone();
    for (double, file) in [(true, "overlap-on.svg"), (false, "overlap-off.svg")] {
        let mut run =
            || runtime.run([&mut output[..]], |spe, output| stream(spe, &input, output, double));
        Timeline::record(&mut run).0?; // warms the caches and the trace buffers
        let (result, timeline) = Timeline::record(run);
        result?;
        timeline.write_svg(File::create(file)?)?;
        println!("{file}\n{}\n", timeline.summary());
    }
    Ok(())
}
