//! The timing model against hand calculations.

mod common;

use cellrt::model::{Barrier, Model, Recorder, Recording};
use cellrt::{Error, Fft, Kind, Region, Signal, Spe, Tag, Transfer};
use common::*;

const BLOCK: usize = 16_000;
const BLOCKS: usize = 10;

/// Round numbers: a block takes 1,000 ns and lands 100 later, and a unit of work is a nanosecond.
fn plain() -> Model {
    let mut model = Model::qs20().stage("work", |size| size as f64);
    (model.clock, model.issue, model.latency, model.signal, model.mail) =
        (1.0, 0.0, 100.0, 50.0, 0.0);
    (model.port, model.to_memory, model.memory) = (16.0, [16.0; 2], [16.0; 3]);
    model
}

fn halved() -> Model {
    let mut model = plain();
    model.memory = [8.0; 3];
    model
}

fn record<'env>(
    spes: usize,
    program: impl Fn(&Spe<'_, 'env>) -> cellrt::Result<()> + Sync,
) -> Recording {
    let recorder = Recorder::new(spes).unwrap();
    recorder.runtime().run(0..spes, |spe, _| program(spe)).unwrap();
    recorder.take()
}

fn work(spe: &Spe, nanos: usize) {
    drop(spe.stage("work", nanos));
}

#[track_caller]
fn expect(model: &Model, recording: &Recording, nanos: usize) {
    let total = model.times(recording).unwrap().total;
    assert!((total - nanos as f64).abs() < 1e-6, "{total}, not {nanos}");
}

/// Each SPE fetches its blocks and works on them, and may fetch the next meanwhile.
fn stream(spes: usize, nanos: usize, is_double_buffered: bool) -> Recording {
    let data = [0u8; BLOCK];
    record(spes, |spe| {
        let mut gets = (0..BLOCKS).map(|_| spe.read(Tag::new(0), &data[..]));
        let mut next = None;
        while let Some(get) = next.or_else(|| gets.next()) {
            let _block = get?.wait();
            next = if is_double_buffered { gets.next() } else { None };
            work(spe, nanos);
        }
        Ok(())
    })
}

#[test]
fn double_buffering_hides_all_transfers_but_the_first() {
    expect(&plain(), &stream(1, 1500, true), 1100 + BLOCKS * 1500);
    expect(&plain(), &stream(1, 1500, false), BLOCKS * (1100 + 1500));
}

#[test]
fn half_the_bandwidth_makes_a_stream_wait_for_memory() {
    expect(&halved(), &stream(1, 1500, true), BLOCKS * 2100 + 1500);
    expect(&halved(), &stream(1, 1500, false), BLOCKS * (2100 + 1500));
}

#[test]
fn the_spes_of_a_chip_share_its_memory() {
    expect(&plain(), &stream(4, 0, false), BLOCKS * 4100);
    expect(&plain(), &stream(16, 0, false), BLOCKS * 8100);
}

#[test]
fn peers_share_the_port_that_they_send_to() {
    let recorder = Recorder::new(4).unwrap();
    let mut job = recorder.runtime().job();
    let slots = [0, 1, 2, 3].map(|owner| job.slot::<u8>(owner, 4, BLOCK).unwrap());
    for (to, nanos) in [([1, 2, 3, 0], 1100), ([1, 0, 0, 0], 3100)] {
        let put = |spe: &Spe, to: usize| {
            spe.put_to(Tag::new(0), spe.alloc(BLOCK)?, [slots[to].part(spe.id())]).map(drop)
        };
        job.run(to, put).unwrap();
        expect(&plain(), &recorder.take(), nanos);
    }
}

#[test]
fn fences_full_queues_and_short_rows_cost_what_they_should() {
    let data = [0u8; BLOCK];
    let gets = |tag: Tag, count: usize, region: Region<u8>| {
        record(1, |spe| {
            let all =
                (0..count).map(|_| spe.read(tag, region)).collect::<cellrt::Result<Vec<_>>>()?;
            all.into_iter().for_each(|get| drop(Transfer::wait(get)));
            Ok(())
        })
    };
    let (tag, rows) = (Tag::new(0), Region::strided(&data, 50, 16, 320).unwrap());
    expect(&plain(), &gets(tag, 3, data[..].into()), 3100);
    expect(&plain(), &gets(tag.fenced(), 3, data[..].into()), 3300);
    expect(&plain(), &gets(tag, 17, data[..128].into()), 16 * 8 + 100 + 108);
    expect(&plain(), &gets(tag, 1, rows), 50 * 8 + 100);
}

#[test]
fn a_signal_follows_its_tag_and_mail_goes_through_the_ppe() {
    let (recorder, data, mut model) = (Recorder::new(3).unwrap(), [0u8; BLOCK], plain());
    let relay = |spe: &Spe, id| match id {
        0 => spe.send_mail_to_ppe(spe.read_signal(Signal::First)?),
        1 => spe.read_mail().map(|nanos| work(spe, nanos as usize)),
        _ => unreachable!(),
    };
    let ran = recorder.runtime().job().run_beside(
        0..3,
        |spe, id| match id {
            2 => spe
                .read(Tag::new(0), &data[..])
                .and_then(|_get| spe.signal_after(Tag::new(0), 0, Signal::First, 700)),
            _ => relay(spe, id),
        },
        |ppe| ppe.send_mail(1, ppe.read_mail(0)?),
    );
    ran.unwrap();
    model.mail = 7.0;
    expect(&model, &recorder.take(), 7 + 1100 + 50 + 7 + 7 + 700 + 7);
}

#[test]
fn a_mailbox_holds_four_words_in_the_order_of_their_arrival() {
    let full = record(2, |spe| {
        work(spe, 1000 * spe.id());
        (0..5).try_for_each(|_| {
            if spe.id() == 0 { spe.send_mail(1, 0) } else { spe.read_mail().map(drop) }
        })?;
        work(spe, 1000 * (1 - spe.id()));
        Ok(())
    });
    expect(&plain(), &full, 2000);
    // Here the word that is late on the Cell comes first.
    let crossed = record(3, |spe| match spe.id() {
        0 => (0..2).try_for_each(|_| spe.read_mail().map(|_| work(spe, 1000))),
        id => {
            std::thread::sleep(std::time::Duration::from_millis(20 * (id as u64 - 1)));
            work(spe, 1000 * (2 - id));
            spe.send_mail(0, 0)
        }
    });
    expect(&plain(), &crossed, 2050);
}

#[test]
fn an_arrival_may_poll() {
    let polls = record(2, |spe| {
        spe.arrive_with(|_| spe.poll_tags(Tag::new(0)).is_empty().then_some(Tag::new(0)))?;
        spe.wait_barrier()
    });
    expect(&plain(), &polls, 50);
}

#[test]
fn a_tree_takes_a_signal_for_each_level_up_and_down() {
    let (rounds, mut tree) = (
        record(7, |spe| (0..3).try_for_each(|_| spe.arrive().and_then(|()| spe.wait_barrier()))),
        plain(),
    );
    tree.barrier = Barrier::Tree;
    expect(&plain(), &rounds, 3 * 50);
    expect(&tree, &rounds, 3 * 4 * 50);
    let split = record(2, |spe| {
        spe.arrive()?;
        work(spe, 80);
        spe.wait_barrier()
    });
    expect(&plain(), &split, 80);
}

#[test]
fn a_transform_is_right_and_has_one_timeline_whatever_the_back_end_or_the_race() {
    let case = Case::<f32>::new(4096, 2);
    let timeline = |simd| {
        let recorder = Recorder::new(6).unwrap();
        let mut fft =
            Fft::with_simd(4096, simd).unwrap().on(recorder.runtime()).partitions(16).unwrap();
        case.check(&mut fft);
        Model::ps3().timeline(&recorder.take()).unwrap()
    };
    let first @ (times, modelled) = &timeline(cellrt::Simd::Portable);
    assert!(cellrt::Simd::available().all(|simd| timeline(simd) == *first));
    let count = |name| {
        modelled.intervals.iter().filter(|it| it.kind == Kind::Stage && it.name == name).count()
    };
    assert_eq!([count("partition"), count("solve")], [6 * 2 * 2 * 4, 6 * 2 * 16]);
    let summary = modelled.summary();
    assert!(
        summary.notes[0].contains("Modelled on a PS3")
            && summary.spes.iter().all(|it| it.hidden > 0)
    );
    assert!(
        summary
            .spes
            .iter()
            .zip(&times.spes)
            .all(|(shares, time)| (shares.total as f64 - time).abs() < 7.0)
    );
}

#[test]
fn what_cannot_be_replayed_is_named() {
    let unknown = record(7, |spe| spe.alloc::<u8>(1).map(|_| drop(spe.stage("think", 1))));
    assert_eq!(plain().times(&unknown), Err(Error::Unpriced { stage: "think" }));
    assert!(matches!(Model::ps3().times(&unknown), Err(Error::Range { max: 6, got: 7, .. })));
    assert!(matches!(
        plain().stage("think", |_| f64::NAN).times(&unknown),
        Err(Error::Unsupported { .. })
    ));
    let mut stopped = plain();
    stopped.port = 0.0;
    assert_eq!(stopped.times(&unknown), Err(Error::Bandwidth { got: 0.0 }));
}

#[test]
fn a_failed_job_is_forgotten() {
    let recorder = Recorder::new(2).unwrap();
    let job = |result: cellrt::Result<()>| {
        recorder.runtime().run(0..2, |spe, _| (work(spe, 9), result.clone()).1)
    };
    assert!(job(Err(Error::Aborted)).is_err() && job(Ok(())).is_ok());
    expect(&plain(), &recorder.take(), 9);
}
