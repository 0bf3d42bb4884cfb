//! A double-buffered stream: each SPE fetches its next block, and writes back its last one, while
//! it computes on this one. The same program runs on both buses.

use cellrt::{Bus, Result, Runtime, Spe, Tag};

const BLOCK: usize = 8192;

/// Writes the square root of each input.
fn roots<'env>(spe: &Spe<'_, 'env>, (input, output): (&'env [f32], &'env mut [f32])) -> Result<()> {
    // Neighbouring blocks have different tags, so that a wait for one is no wait for the other.
    let mut reads =
        input.chunks(BLOCK).enumerate().map(|(i, block)| spe.read(Tag::new(i % 2), block));
    let mut next = reads.next();
    let mut _leaving = None;
    for (i, block) in output.chunks_mut(BLOCK).enumerate() {
        let arriving =
            std::mem::replace(&mut next, reads.next()).expect("a read for each block")?;
        let (mut to, from) = (spe.write(block)?, arriving.wait());
        let stage = spe.stage("roots", from.row(0).len());
        for (y, x) in to.row_mut(0).iter_mut().zip(from.row(0)) {
            *y = x.sqrt();
        }
        drop(stage);
        // Replacing the last transfer waits for it, and frees its buffer.
        _leaving = Some(to.commit(Tag::new(2 + i % 2)));
    }
    Ok(())
}

fn main() -> Result<()> {
    let input: Vec<f32> = (0..1_000_000).map(|i| i as f32).collect();
    for bus in [Bus::Direct, Bus::Dma] {
        let runtime = Runtime::builder().bus(bus).build()?;
        let mut output = vec![0.0; input.len()];
        let share = input.len().div_ceil(runtime.spes());
        runtime.run(input.chunks(share).zip(output.chunks_mut(share)), roots)?;
        assert!(input.iter().zip(&output).all(|(x, y)| x.sqrt() == *y));
        println!("{bus:?} bus, {} SPEs: correct; {:?}", runtime.spes(), runtime.traffic());
    }
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
