//! Every built-in barrier, in the runtime.

mod common;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use cellrt::{Builder, Bus, Error, Fft, Result, Runtime, Signal, Spe, Tag, Variant};
use common::*;

fn meet(spe: &Spe) -> Result<()> {
    spe.arrive()?;
    spe.wait_barrier()
}

/// Each variant on each bus.
fn builders(spes: usize) -> impl Iterator<Item = Builder> {
    let builder = move |variant, bus| Runtime::builder().spes(spes).barrier(variant).bus(bus);
    Variant::ALL.into_iter().flat_map(move |variant| BUSES.map(|bus| builder(variant, bus)))
}

#[test]
fn nobody_leaves_early_as_jobs_change_size() {
    // Without spinning, every wait goes through the sleep protocol.
    let spins =
        |builder: Builder| [0, 50].map(|us| builder.clone().spin(Duration::from_micros(us)));
    for builder in builders(32).flat_map(spins) {
        let runtime = builder.build().unwrap();
        for (spes, rounds) in [(1, 3), (6, 101), (1, 2), (2, 1001), (32, 21), (6, 100)] {
            let arrivals = AtomicUsize::new(0);
            let program = |spe: &Spe, _| {
                for round in 1..=rounds {
                    arrivals.fetch_add(1, Relaxed);
                    // As in the thesis's last barrier, some signals take the queue and some do not.
                    spe.arrive_with(|peer| (peer == round % 3).then_some(Tag::new(0)))?;
                    spe.wait_barrier()?;
                    assert!((round * spes..(round + 1) * spes).contains(&arrivals.load(Relaxed)));
                }
                Ok(())
            };
            runtime.run(0..spes, program).unwrap();
        }
    }
}

#[test]
fn an_spe_works_between_arriving_and_waiting() {
    for builder in builders(2) {
        let worked = AtomicBool::new(false);
        let program = |spe: &Spe, id| {
            if id == 1 {
                spe.read_signal(Signal::First)?;
                return meet(spe).map(|()| assert!(worked.load(Relaxed)));
            }
            spe.arrive()?;
            assert!(!spe.poll_barrier()?);
            worked.store(true, Relaxed);
            spe.signal(1, Signal::First, 0)?;
            while !spe.poll_barrier()? {
                std::thread::yield_now();
            }
            Ok(())
        };
        builder.build().unwrap().run(0..2, program).unwrap();
    }
}

#[test]
fn an_spe_may_finish_once_it_has_arrived_but_not_before() {
    // With the pause, the waiters are asleep by the time that it finishes.
    for (builder, pause) in builders(5).flat_map(|builder| [(builder.clone(), 0), (builder, 2)]) {
        let runtime = builder.build().unwrap();
        let awaited = |spe: &Spe, id| match id {
            0 => spe.arrive(),
            _ => spe.read_signal(Signal::First).map(drop),
        };
        assert_eq!(runtime.run(0..2, awaited), Err(Error::Deserted { spe: 1, on: "signal" }));
        for leaver in 0..5 {
            let leaving = |last: fn(&Spe) -> Result<()>| {
                runtime.run(0..5, |spe, id| {
                    meet(spe)?;
                    if id != leaver {
                        return meet(spe);
                    }
                    std::thread::sleep(Duration::from_millis(pause));
                    last(spe)
                })
            };
            assert_eq!(leaving(|spe| spe.arrive()), Ok(vec![(); 5]));
            assert!(matches!(leaving(|_| Ok(())), Err(Error::Deserted { on: "barrier", .. })));
            assert_eq!(leaving(|_| Err(Error::ForeignSlot)), Err(Error::ForeignSlot));
        }
    }
}

#[test]
fn the_thesis_schedule_has_the_same_bits_on_every_barrier_and_a_reordering_bus() {
    let case = Case::<f32>::new(4096, 3);
    for spes in [2, 5, 8] {
        let on = |builder: Builder| Fft::new(4096)?.on(&builder.build()?).partitions(8);
        let (expected, _) = case.check(&mut on(Runtime::builder().spes(spes)).unwrap());
        for (seed, builder) in (0..).zip(builders(spes)) {
            let builder = if seed % 2 == 1 { builder.bus(Bus::Dma).reorder(seed) } else { builder };
            let results = both_ways(&mut on(builder.clone()).unwrap(), &case.input);
            assert!((0..2).all(|i| same_bits(&results[i], &expected[i])), "{builder:?}");
        }
    }
}

#[test]
fn the_default_schedule_is_right_on_a_reordering_bus() {
    let runtime = Runtime::builder().spes(3).bus(Bus::Dma).reorder(1).build().unwrap();
    for n in [256, 16384] {
        Case::<f32>::new(n, 5).check(&mut Fft::new(n).unwrap().on(&runtime));
    }
    assert_eq!(Runtime::builder().reorder(1).build().unwrap_err(), Error::ThrottleWithoutDma);
}
