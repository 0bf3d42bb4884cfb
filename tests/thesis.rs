//! The thesis's schedule.

mod common;

use std::collections::BTreeSet;

use cellrt::{Bus, Error, Fft, Runtime, Simd, Throttle, Traffic};
use common::events::{Event, events_of};
use common::*;

const PARTITIONS: [usize; 3] = [4, 8, 16];

/// Every combination, the tight fit of two SPEs at the longest length among them.
fn every_combination<T: Sample>() {
    let runtimes: Vec<_> = (2..=8).flat_map(|spes| BUSES.map(|bus| runtime(spes, bus))).collect();
    for n in (10..=T::THESIS_MAX.ilog2()).map(|bits| 1 << bits) {
        let case = Case::<T>::new(n, 2);
        for (simd, partitions) in Simd::available().flat_map(|simd| PARTITIONS.map(|p| (simd, p))) {
            let plan = |runtime| {
                Fft::with_simd(n, simd).unwrap().on(runtime).partitions(partitions).unwrap()
            };
            let (first, error) = case.check(&mut plan(&runtimes[0]));
            println!("{error:.2e} {} {n} {partitions} {simd}", size_of::<T>() * 8);
            for runtime in &runtimes[1..] {
                let other = both_ways(&mut plan(runtime), &case.input);
                let same = same_bits(&first[0], &other[0]) && same_bits(&first[1], &other[1]);
                assert!(same, "{n} points, {partitions} partitions, {simd}, {runtime:?}");
            }
        }
    }
}

#[test]
fn every_combination_is_accurate_and_has_the_same_bits_in_f32() {
    every_combination::<f32>();
}

#[test]
fn every_combination_is_accurate_and_has_the_same_bits_in_f64() {
    every_combination::<f64>();
}

/// With the partitions and SPEs that were best on the blade.
#[test]
fn a_thousand_round_trips_stay_close() {
    for (n, partitions, spes) in
        [(1024, 4, 4), (2048, 8, 8), (4096, 8, 8), (8192, 16, 8), (16384, 16, 8)]
    {
        let mut fft =
            Fft::new(n).unwrap().on(&runtime(spes, Bus::Direct)).partitions(partitions).unwrap();
        let error = round_trip_error(&mut fft, 1000);
        println!("{n}: {error:.2e}");
        assert!(error < 5e-6, "{error} at {n}");
    }
}

#[test]
fn it_runs_on_distinct_threads_and_moves_its_data_over_the_bus() {
    for (n, blocks) in [(2048, 2), (4096, 4)] {
        let cell =
            Runtime::builder().spes(6).bus(Bus::Dma).throttle(Throttle::CELL).build().unwrap();
        let mut fft = Fft::<f32>::new(n).unwrap().on(&cell).partitions(16).unwrap();
        let (input, mut re, mut im) = (vec![1.0; n], vec![0.0; n], vec![0.0; n]);
        let events = events_of(|| fft.forward_split(&input, &input, &mut re, &mut im).unwrap());
        assert_eq!([re[0], im[0]], [n as f32; 2]);

        let threads: BTreeSet<_> =
            events.iter().filter(|e| e.is("job")).map(|e| e.text("thread")).collect();
        assert_eq!(threads.len(), 6);
        assert!(!threads.contains(&*format!("{:?}", std::thread::current().id())));

        // Once in and once out; between SPEs, once to the solvers and once to the combiners.
        let bytes = 8 * n as u64;
        assert_eq!(
            cell.traffic(),
            Traffic { from_memory: bytes, to_memory: bytes, between_spes: 2 * bytes }
        );
        let traced: usize =
            events.iter().filter(|e| e.is("get") || e.is("put")).map(|e| e.number("bytes")).sum();
        assert_eq!(traced as u64, 4 * bytes);

        let per_spe = |wanted: &dyn Fn(&Event) -> bool| -> Vec<usize> {
            (0..6)
                .map(|spe| events.iter().filter(|e| e.number("spe") == spe && wanted(e)).count())
                .collect()
        };
        assert_eq!(per_spe(&|e| e.text("name") == "partition"), [blocks, blocks, 0, 0, 0, 0]);
        assert_eq!(per_spe(&|e| e.text("name") == "solve"), [3, 3, 3, 3, 2, 2]);
        assert!(!per_spe(&|e| e.text("name") == "combine").contains(&0));
        assert_eq!(per_spe(&|e| e.is("arrive")), [3; 6]);
        // Two gets for each sub-problem but the first, which is forwarded.
        assert_eq!(per_spe(&|e| e.is("get") && !e.text("peer").is_empty()), [4, 4, 4, 4, 2, 2]);
        // Queued signals: the partitioners' in the first barrier, all in the second, one in the last.
        assert_eq!(per_spe(&|e| e.is("signal") && e.number("peer") == 0), [3, 3, 2, 2, 2, 2]);
        assert_eq!(per_spe(&|e| e.is("signal") && e.number("peer") == 5), [2, 2, 1, 1, 1, 1]);
    }
}

#[test]
fn a_large_runtime_lends_eight_spes_and_a_clone_works() {
    let fft = Fft::new(1024)
        .unwrap()
        .partitions(8)
        .unwrap()
        .axes(&[0])
        .unwrap()
        .on(&runtime(32, Bus::Dma));
    assert!(format!("{fft:?}").contains("on 8 SPEs"));
    Case::<f32>::new(1024, 3).check(&mut fft.clone());
}

#[test]
fn what_it_cannot_run_is_an_error() {
    let plan = |n| Fft::<f32>::new(n).unwrap();
    assert_eq!(plan(1024).partitions(5).unwrap_err(), Error::Partitions { got: 5 });
    assert!(matches!(
        plan(512).partitions(4),
        Err(Error::Range { min: 1024, max: 16384, got: 512, .. })
    ));
    assert!(matches!(plan(32768).partitions(4), Err(Error::Range { got: 32768, .. })));
    assert!(matches!(
        Fft::<f64>::new(16384).unwrap().partitions(4),
        Err(Error::Range { max: 8192, .. })
    ));
    let lonely = plan(1024).on(&runtime(1, Bus::Direct)).partitions(4);
    assert!(matches!(lonely, Err(Error::Range { min: 2, got: 1, .. })));
    let homeless = plan(1024).partitions(4).unwrap().forward_in_place(&mut noise(1024, 1));
    assert!(matches!(homeless, Err(Error::Range { min: 2, got: 0, .. })));
}
