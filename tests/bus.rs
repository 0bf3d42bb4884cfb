//! Transfers, tags, fences, slots and tiles. With one SPE the engine has a core on most machines,
//! and with 32 on few, so both ways of serving a queue are covered.

mod common;

use std::time::{Duration, Instant};

use cellrt::{Bus, Error, Region, RegionMut, Runtime, Signal, SlotState, Spe, Tag, Tags, Throttle};
use common::events::events_of;
use common::runtime;

const A: Tag = Tag::new(0);
const B: Tag = Tag::new(31);

fn each_bus(spes: usize) -> [Runtime; 3] {
    [runtime(spes, Bus::Direct), runtime(spes, Bus::Dma), runtime(32, Bus::Dma)]
}

/// A bus on which [`SLOW`] takes 100 s from main memory, and only a failure ends that sooner.
/// Between local stores there is no limit.
fn stuck_memory(spes: usize) -> Runtime {
    let throttle = Throttle { memory: Throttle::MIN, ..Throttle::NONE };
    Runtime::builder().spes(spes).bus(Bus::Dma).throttle(throttle).build().unwrap()
}

static SLOW: [u8; 100_000] = [0; 100_000];

/// Ends a job on [`stuck_memory`].
const GIVE_UP: Error = Error::Partitions { got: 0 };

#[test]
fn random_strided_lists_arrive_packed_and_leave_scattered() {
    let source: Vec<u16> = (0..60_000).collect();
    for runtime in each_bus(1) {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (rows, len) = (random.usize(0..100), random.usize(0..12) * random.usize(1..=8));
            let [(from, from_stride), (to, to_stride)] =
                [(); 2].map(|()| (random.usize(0..9), len + random.usize(0..3)));
            let (mut target, mut expected) = (vec![u16::MAX; 10_000], vec![u16::MAX; 10_000]);
            let list = Region::strided(&source[from..], rows, len, from_stride).unwrap();
            let packed: Vec<_> = (0..rows).flat_map(|row| list.row(row)).copied().collect();
            (0..rows).for_each(|row| {
                expected[to + row * to_stride..][..len].copy_from_slice(list.row(row))
            });
            let scattered = RegionMut::strided(&mut target[to..], rows, len, to_stride).unwrap();
            let seen = runtime.run([scattered], |spe, scattered| {
                let buffer = spe.get(A, spe.alloc(rows * len)?, list)?.wait();
                Ok(spe.put(B, buffer, scattered)?.wait().to_vec())
            });
            assert_eq!(seen.unwrap(), [packed]);
            assert_eq!(target, expected);
        }
    }
}

#[test]
fn tiles_give_the_same_result_on_both_buses_and_copy_only_on_one() {
    for runtime in each_bus(2) {
        let mut matrix: Vec<u32> = (0..60).collect();
        let (left, right) = RegionMut::strided(&mut matrix, 6, 10, 10).unwrap().split_columns(3);
        let halves = [(left.split_rows(2).1, 100), (right, 200)];
        let program = runtime.run(halves, |spe, (region, add)| {
            let mut tile = spe.update(A, region)?.wait();
            (0..tile.region().rows())
                .for_each(|row| tile.row_mut(row).iter_mut().for_each(|x| *x += add));
            Ok(tile.commit(A).wait().row(0)[0])
        });
        assert_eq!(program.unwrap(), [120, 203]);
        let added = |i: u32| if i % 10 >= 3 { 200 } else { 100 * u32::from(i >= 20) };
        assert!(matrix.into_iter().eq((0..60).map(|i| i + added(i))));
        assert_eq!(runtime.traffic().to_memory, if runtime.bus() == Bus::Dma { 54 * 4 } else { 0 });
    }
}

#[test]
fn a_chain_longer_than_the_queue_keeps_its_order_through_one_buffer() {
    let source: Vec<u64> = (0..10_000).collect();
    for runtime in each_bus(1) {
        let mut target = vec![0; source.len()];
        let copied = runtime.run([&mut target[..]], |spe, target| {
            let mut chain = spe.alloc(100)?.into();
            for (i, (from, to)) in source.chunks(100).zip(target.chunks_mut(100)).enumerate() {
                let tag = if i < 60 || i % 2 == 0 { A } else { B };
                chain = spe.put(tag, spe.get(tag, chain, from)?, to)?;
            }
            std::mem::forget(chain); // the job still drains
            Ok(())
        });
        copied.unwrap();
        assert_eq!(target, source);
    }
}

#[test]
fn only_fences_and_barriers_order_commands() {
    for spes in [1, 32] {
        let mut job = stuck_memory(spes).job();
        let slot = job.slot::<u8>(0, 6, 1).unwrap();
        let outcome = job.run([()], |spe, ()| {
            let put =
                |tag, part| spe.put_to(tag, spe.alloc(1)?, [slot.part(part)]).map(std::mem::forget);
            let last = Tag::new(7);
            std::mem::forget(spe.get(A, spe.alloc(SLOW.len())?, &SLOW[..])?);
            put(A, 0)?;
            put(A.fenced(), 1)?;
            put(A, 2)?;
            put(A.barrier(), 3)?;
            put(A, 4)?;
            spe.signal_after(A, 0, Signal::First, 1)?;
            put(B.barrier(), 5)?;
            spe.signal_after(last, 0, Signal::Second, 1)?;

            // The queue is served in order, so with the last command done, all others had a chance.
            assert_eq!(spe.wait_any(A | last), last.into());
            spe.wait_all(B | last);
            assert_eq!(spe.poll_tags(A | B), B.into());
            assert!(!spe.poll_tags(Tags::ALL).contains(A));
            assert_eq!(
                [0, 1, 2, 3, 4, 5].map(|part| spe.take(slot.part(part)).is_ok()),
                [true, false, true, false, false, true]
            );
            assert_eq!(
                [spe.poll_signal(Signal::First)?, spe.poll_signal(Signal::Second)?],
                [None, Some(1)]
            );
            Err::<(), _>(GIVE_UP)
        });
        assert_eq!(outcome, Err(GIVE_UP));
    }
}

#[test]
fn a_signal_that_overtakes_its_data_makes_an_early_read_error() {
    let mut job = stuck_memory(2).job();
    let slot = job.slot::<u8>(1, 1, 8).unwrap();
    let outcome = job.run(0..2, |spe, id| {
        if id == 1 {
            spe.read_signal(Signal::First)?;
            return spe.take(slot).map(drop);
        }
        let _put = spe.put_to(A, spe.get(A, spe.alloc(SLOW.len())?, &SLOW[..])?, [slot])?;
        spe.signal(1, Signal::First, 1)
    });
    assert_eq!(
        outcome,
        Err(Error::Slot { owner: 1, expected: SlotState::Full, found: SlotState::Busy })
    );
}

#[test]
fn data_passes_round_a_ring_behind_its_signals() {
    for runtime in each_bus(5) {
        let mut job = runtime.job();
        let slots: Vec<_> =
            (0..5).map(|owner| job.slot::<usize>(owner, 1, 1000).unwrap()).collect();
        let totals = job.run(0..5, |spe, id| {
            let (next, previous) = ((id + 1) % 5, (id + 4) % 5);
            let mut buffer = spe.alloc(1000)?;
            buffer.fill(id);
            for _ in 0..52 {
                // Push to the next SPE's slot, fetch one's own, and say that it is free again.
                let put = spe.put_to(A, buffer, [slots[next]])?;
                spe.signal_after(A, next, Signal::First, 1)?;
                spe.read_signal(Signal::First)?;
                buffer = spe.get_from(B, put, [slots[id]])?.wait();
                spe.signal(previous, Signal::Second, 1)?;
                spe.read_signal(Signal::Second)?;
            }
            Ok(buffer.iter().sum::<usize>())
        });
        assert_eq!(totals.unwrap(), [3000, 4000, 0, 1000, 2000]);
    }
}

#[test]
fn misuse_of_slots_buffers_and_regions_is_an_error() {
    let runtime = runtime(2, Bus::Direct);
    let (mut job, mut other) = (runtime.job(), runtime.job());
    let (own, far) = (job.slot::<u8>(0, 2, 8).unwrap(), job.slot::<u8>(1, 1, 8).unwrap());
    let foreign = other.slot::<u8>(0, 1, 4096).unwrap();
    assert!(matches!(job.slot::<u64>(0, 1024, 32), Err(Error::LocalStore { spe: 0, .. })));
    assert!(matches!(job.slot::<u8>(2, 1, 1), Err(Error::Range { .. })));
    let program = |spe: &Spe<'_, 'static>, ()| {
        assert_eq!(spe.fill(far).err(), Some(Error::NotOwner { spe: 0, owner: 1 }));
        assert_eq!(spe.fill(foreign).err(), Some(Error::ForeignSlot));
        assert!(
            matches!(spe.put_to(A, spe.alloc(8)?, [far]), Err(Error::Range { .. })),
            "SPE 1 is not in the job"
        );
        assert!(matches!(
            spe.put_to(A, spe.alloc(15)?, [own]),
            Err(Error::Range { max: 15, got: 16, .. })
        ));
        assert!(matches!(spe.get(A, spe.alloc(15)?, &SLOW[..]), Err(Error::Range { max: 15, .. })));
        assert!(matches!(spe.alloc::<u64>(usize::MAX), Err(Error::LocalStore { .. })));
        drop(spe.fill(own.part(1))?);
        assert!(matches!(spe.fill(own), Err(Error::Slot { found: SlotState::Full, .. })));
        spe.fill(own.part(0)).map(drop) // the failed claim gave this part back
    };
    // Twice, since a job starts with empty slots.
    job.run([()], program).and_then(|_| job.run([()], program)).unwrap();
    for (rows, len, stride) in
        [(2, 6, 5), (3, 4, 4), (1, 11, 11), (usize::MAX, 2, 2), (3, 1, usize::MAX)]
    {
        assert!(Region::strided(&[0u8; 10], rows, len, stride).is_err());
    }
}

/// Only lower bounds on time, which hold on any machine under any load.
#[test]
fn no_transfer_beats_its_limit() {
    let (port, memory) =
        (Throttle { port: 0.005, ..Throttle::NONE }, Throttle { memory: 0.005, ..Throttle::NONE });
    for (throttle, spes, least_ms) in [(port, 1, 20), (port, 3, 20), (memory, 3, 60)] {
        let runtime =
            Runtime::builder().spes(spes).bus(Bus::Dma).throttle(throttle).build().unwrap();
        let start = Instant::now();
        runtime.run(0..spes, |spe, _| spe.read(A, &SLOW[..]).map(drop)).unwrap();
        assert!(start.elapsed() >= Duration::from_millis(least_ms));
    }
}

#[test]
fn the_engine_copies_while_the_spe_stays_away_from_the_bus() {
    let runtime = runtime(1, Bus::Dma);
    assert_eq!(runtime.has_engine(), runtime.cores() > 1);
    if !runtime.has_engine() {
        return;
    }
    let mut job = runtime.job();
    let slot = job.slot::<u8>(0, 1, 64).unwrap();
    let taken = job.run([()], |spe, ()| {
        let _put = spe.put_to(A, spe.get(A, spe.alloc(64)?, &[9u8; 64][..])?, [slot])?;
        // Unlike a poll or a wait, `take` serves no queue.
        let arrived = (0..60_000).find_map(|_| {
            spe.take(slot).inspect_err(|_| std::thread::sleep(Duration::from_millis(1))).ok()
        });
        Ok(arrived.map(|buffer| buffer.to_vec()))
    });
    assert_eq!(taken.unwrap(), [Some(vec![9; 64])]);
}

#[test]
fn a_trace_has_stages_transfers_and_stalls_and_counts_what_it_drops() {
    let runtime = Runtime::builder()
        .spes(1)
        .bus(Bus::Dma)
        .throttle(Throttle::uniform(0.001))
        .build()
        .unwrap();
    let events = events_of(|| {
        let program = |spe: &Spe<'_, 'static>, ()| {
            let _stage = spe.stage("load \"it\"", 7);
            spe.read(B, &SLOW[..]).map(drop)
        };
        runtime.run([()], program).unwrap();
    });
    let [job, stage, get, stall] =
        ["job", "stage", "get", "stall"].map(|kind| events.iter().find(|e| e.is(kind)).unwrap());
    assert_eq!((stage.text("name"), stage.number("size")), ("load \"it\"", 7));
    assert_eq!(
        [get.number("tag"), get.number("bytes"), stall.number("tags")],
        [31, SLOW.len(), 1 << 31]
    );
    assert!(get.number("end_ns") - get.number("start_ns") >= 100_000_000);
    for (outer, inner) in [(job, stage), (stage, get), (stage, stall)] {
        assert!(
            outer.number("start_ns") <= inner.number("start_ns")
                && inner.number("end_ns") <= outer.number("end_ns")
        );
    }

    let flood = |spe: &Spe, ()| {
        (0..70_000).for_each(|i| drop(spe.stage("tick", i)));
        Ok(())
    };
    let events = events_of(|| drop(runtime.run([()], flood)));
    let dropped = events.iter().find(|e| e.is("dropped")).unwrap().number("count");
    assert_eq!(events.len() - 1 + dropped, 70_001);
    assert!(events.iter().any(|e| e.is("job")));
}

#[test]
fn signals_and_polls_make_progress_without_an_engine() {
    for runtime in each_bus(2) {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let program = runtime.run(0..2, |spe, id| {
            let _get = spe.read(B, &SLOW[..])?;
            while !spe.wait_any(A | B).contains(B) {}
            spe.arrive_after(B)?;
            if id == 0 {
                receiver.recv().unwrap(); // away from the bus until SPE 1 has passed
            }
            spe.wait_barrier().map(|()| sender.send(()).unwrap())
        });
        assert_eq!(program, Ok(vec![(); 2]));
    }
}
