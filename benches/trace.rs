//! What recording an interval costs an SPE.

use std::time::Instant;

use cellrt::{Result, Runtime, Timeline};

const INTERVALS: usize = 20_000;

fn main() -> Result<()> {
    let runtime = Runtime::new()?;
    let job = || {
        runtime.run([()], |spe, ()| {
            let start = Instant::now();
            (0..INTERVALS).for_each(|i| drop(std::hint::black_box(spe).stage("empty", i)));
            Ok(start.elapsed().as_secs_f64() * 1e9 / INTERVALS as f64)
        })
    };
    let (mut off, mut on) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..20 {
        off = off.min(job()?[0]);
        let (traced, timeline) = Timeline::record(job);
        assert_eq!(timeline.intervals.len(), INTERVALS + 1);
        on = on.min(traced?[0]);
    }
    println!("A stage costs its SPE {off:.1} ns with tracing off, and {on:.1} ns with it on.");
    Ok(())
}
