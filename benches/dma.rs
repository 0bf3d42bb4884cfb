//! How well the DMA bus holds its limits, with SPEs that read all that they fetch.

use std::time::Instant;

use cellrt::{Bus, Result, Runtime, Spe, Tag, Throttle};

/// 16 KiB: the Cell's largest transfer.
const BLOCK: usize = 2048;
/// Three in flight hide the latency of handing a block from one core to another.
const BUFFERS: usize = 4;
const SOURCE: usize = 1 << 19;
const LAPS: usize = 8;

/// Streams `source` through the local store `LAPS` times, and returns its sum.
fn sum<'env>(spe: &Spe<'_, 'env>, source: &'env [u64]) -> Result<u64> {
    let mut blocks = source.chunks(BLOCK).cycle().take(LAPS * source.len() / BLOCK).enumerate();
    let mut read = || blocks.next().map(|(i, block)| spe.read(Tag::new(i % BUFFERS), block));
    let mut in_flight: std::collections::VecDeque<_> =
        (1..BUFFERS).filter_map(|_| read()).collect();
    let mut sum = 0;
    while let Some(arriving) = in_flight.pop_front() {
        in_flight.extend(read());
        sum += arriving?.wait().row(0).iter().sum::<u64>();
    }
    Ok(sum)
}

fn main() -> Result<()> {
    let source: Vec<u64> = (0..SOURCE as u64).collect();
    let expected = LAPS as u64 * source.iter().sum::<u64>();
    let (port, memory) = (
        |port| Throttle { port, ..Throttle::NONE },
        |memory| Throttle { memory, ..Throttle::NONE },
    );
    let cases = [
        (1, port(1.0)),
        (1, port(4.0)),
        (1, port(8.0)),
        (1, Throttle::NONE),
        (2, port(4.0)),
        (2, memory(4.0)),
        (2, memory(8.0)),
    ];
    println!("GB/s of 16 KiB gets; the median of 21 runs.\n");
    println!(
        "| SPEs | Engine has a core | Port limit | Memory limit | Measured, in all | Fastest SPE |"
    );
    println!("|{}", " ---: |".repeat(6));
    for (spes, throttle) in cases {
        let runtime = Runtime::builder().spes(spes).bus(Bus::Dma).throttle(throttle).build()?;
        let rate =
            |start: Instant| (LAPS * SOURCE * 8) as f64 / start.elapsed().as_secs_f64() / 1e9;
        let mut runs = Vec::new();
        for _ in 0..21 {
            let start = Instant::now();
            let each = runtime.run(0..spes, |spe, _| Ok((sum(spe, &source)?, rate(start))))?;
            assert!(each.iter().all(|&(sum, _)| sum == expected));
            runs.push((
                spes as f64 * rate(start),
                each.iter().map(|each| each.1).fold(0.0, f64::max),
            ));
        }
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [port, memory] = [throttle.port, throttle.memory]
            .map(|x| if x.is_finite() { x.to_string() } else { "none".into() });
        let (engine, (total, fastest)) =
            (if runtime.has_engine() { "yes" } else { "no" }, runs[10]);
        println!("| {spes} | {engine} | {port} | {memory} | {total:.2} | {fastest:.2} |");
    }
    Ok(())
}
