//! Running out of memory.

use std::sync::atomic::Ordering::Relaxed;

use cellrt::{Complex, Error, Mode, Result, Runtime, convolve, correlate};

use crate::allocator::{BYTES, GRANTS};
use crate::common::matrix::Layout;
use crate::common::work::{Way, Work};
use crate::common::*;

/// Refuses each large block that `attempt` asks for in turn, and returns how many those are.
fn starve(what: &str, mut attempt: impl FnMut() -> Result<()>) -> isize {
    attempt().unwrap();
    for granted in 0.. {
        let before = BYTES.load(Relaxed);
        GRANTS.store(granted, Relaxed);
        let result = attempt();
        if GRANTS.swap(isize::MAX, Relaxed) >= 0 {
            result.unwrap();
            return granted;
        }
        // A plan may do without what it was refused, if it can.
        assert!(matches!(result, Ok(()) | Err(Error::Memory { .. })), "{what}: {result:?}");
        assert!(BYTES.load(Relaxed) < before + 4096, "{what} leaks after {granted} blocks");
    }
    unreachable!()
}

pub fn each_large_allocation_may_fail() {
    let mut works = Work::<f64>::each_kernel();
    works.extend([
        Work::fft(&[8191], &[0], 1, Way::InPlace),
        Work::fft(&[65536], &[0], 1, Way::InPlace),
        Work::fft(&[720_720], &[0], 1, Way::InPlace),
        Work::fft(&[3usize.pow(12)], &[0], 1, Way::Forward),
        Work::fft(&[100_003, 2], &[0], 1, Way::Forward),
        Work::fft(&[200_000, 3], &[0, 1], 1, Way::InPlace),
        Work::real(&[200_001], &[0], 1, true),
        Work::real(&[300, 400], &[1, 0], 1, true),
        Work::filter::<f64>(&[200_000], 1, false),
        Work::filter::<Complex<f64>>(&[100_000], 1, true),
        Work::stream(300_000, 100),
        Work::product([300; 3], [Layout::Strided([600, 2]); 3], 1.0),
    ]);
    let mut refused = 0;
    for runtime in BUSES.map(|bus| runtime(2, bus)) {
        for work in &works {
            let ([a, b], [mut c, mut d]) = (&work.inputs, work.outputs.clone());
            refused += starve(&work.name, || work.plan(&runtime)?([a, b], [&mut c, &mut d]));
        }
    }
    assert!(refused > 100, "{refused}");
    let long = signal::<f32, f32>(200_000, 1);
    assert!(starve("convolve", || convolve(&long, &long[..9], Mode::Full).map(drop)) > 0);
    assert!(starve("correlate", || correlate(&long, &long, Mode::Same).map(drop)) > 0);
    assert_eq!(starve("a runtime", || Runtime::builder().spes(3).build().map(drop)), 3);
}
