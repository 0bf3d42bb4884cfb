//! Jobs, failures, signals and mailboxes.

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use cellrt::{Bus, Error, Result, Runtime, Signal, SignalMode, Spe, Tag, Throttle};
use common::{BUSES, runtime};

fn meet(spe: &Spe) -> Result<()> {
    spe.arrive()?;
    spe.wait_barrier()
}

#[test]
fn spes_are_long_lived_threads_with_their_own_local_stores() {
    let runtime = runtime(32, Bus::Direct);
    let identify = || {
        let each = |spe: &Spe, _| {
            Ok((std::thread::current().id(), spe.alloc::<u8>(256 << 10)?.as_ptr().addr()))
        };
        runtime.job().pinned().run(0..32, each).unwrap()
    };
    let mut spes = identify();
    assert_eq!(spes, identify());
    spes.sort_by_key(|spe| spe.1);
    assert!(
        spes.windows(2).all(|pair| pair[0].0 != pair[1].0 && pair[0].1 + (256 << 10) <= pair[1].1)
    );
}

#[test]
fn bad_settings_and_counts_are_errors() {
    for spes in [0, 33, usize::MAX] {
        assert!(matches!(Runtime::builder().spes(spes).build(), Err(Error::Range { max: 32, .. })));
    }
    for rate in [0.0, -1.0, f64::NAN, 1e-300] {
        let builder = Runtime::builder().bus(Bus::Dma).throttle(Throttle::uniform(rate));
        assert!(matches!(builder.build(), Err(Error::Bandwidth { .. })));
    }
    assert_eq!(
        Runtime::builder().throttle(Throttle::CELL).build().unwrap_err(),
        Error::ThrottleWithoutDma
    );
    let runtime = runtime(2, Bus::Direct);
    assert_eq!(runtime.run(0..0, |_, _| Ok(())), Err(Error::Arguments { spes: 2 }));
    assert_eq!(runtime.run(0.., |_, _| Ok(())), Err(Error::Arguments { spes: 2 }));
    assert!(matches!(
        runtime.run([()], |spe, ()| spe.signal(1, Signal::First, 1)),
        Err(Error::Range { .. })
    ));
    assert_eq!(
        runtime.run([()], |spe, ()| spe.wait_barrier()),
        Err(Error::BarrierOrder { spe: 0 })
    );
    assert_eq!(
        runtime.run([()], |spe, ()| spe.arrive().and(spe.arrive())),
        Err(Error::BarrierOrder { spe: 0 })
    );
}

#[test]
fn every_argument_and_result_is_dropped_once_however_a_job_ends() {
    let (runtime, token) = (runtime(4, Bus::Direct), Arc::new(()));
    for (count, fails, panics) in [(4, 9, 9), (4, 1, 9), (4, 0, 2), (3, 9, 0), (5, 9, 9)] {
        let job = || {
            runtime.run((0..count).map(|id| (id, token.clone())), |_, (id, token)| match id {
                _ if id == fails => Err(Error::ForeignSlot),
                _ if id == panics => std::panic::resume_unwind(Box::new(())),
                _ => Ok((id, token)),
            })
        };
        let results = catch_unwind(AssertUnwindSafe(job)).ok().and_then(Result::ok);
        let ids: Vec<_> = results.into_iter().flatten().map(|(id, _)| id).collect();
        assert_eq!(
            ids,
            if (count, fails, panics) == (4, 9, 9) { vec![0, 1, 2, 3] } else { vec![] }
        );
        assert_eq!(Arc::strong_count(&token), 1);
    }
}

#[test]
fn signals_add_up_or_overwrite() {
    let runtime = Runtime::builder()
        .spes(4)
        .signal_mode(Signal::Second, SignalMode::Overwrite)
        .build()
        .unwrap();
    let program = |spe: &Spe, id: usize| {
        spe.signal(0, Signal::First, 1 << id)?;
        spe.signal(id, Signal::Second, 7)?;
        spe.signal(id, Signal::Second, 0)?;
        meet(spe)?;
        Ok([
            spe.poll_signal(Signal::First)?,
            spe.poll_signal(Signal::Second)?,
            spe.poll_signal(Signal::Second)?,
        ])
    };
    let words = runtime.run(0..4, program).unwrap();
    assert_eq!(words[0], [Some(0b1111), Some(0), None]);
    assert_eq!(words[3], [None, Some(0), None]);
}

#[test]
fn mail_keeps_its_order_through_a_pipeline_of_full_mailboxes() {
    let relay = |spe: &Spe, id: usize| {
        (0..500).try_for_each(|_| {
            let word = spe.read_mail()? + 1;
            if id < 2 { spe.send_mail(id + 1, word) } else { spe.send_mail_to_ppe(word) }
        })
    };
    let mut received = Vec::new();
    let runtime = Runtime::builder().spes(3).spin(Duration::ZERO).build().unwrap();
    let feed = |ppe: &cellrt::Ppe| {
        for first in (0..500).step_by(10) {
            (first..first + 10).try_for_each(|word| ppe.send_mail(0, word))?;
            (0..10).try_for_each(|_| ppe.read_mail(2).map(|word| received.push(word)))?;
        }
        Ok(())
    };
    runtime.job().run_beside(0..3, relay, feed).unwrap();
    assert!(received.into_iter().eq(3..503));
}

#[test]
fn mailboxes_have_the_cells_depths_and_no_wait_is_endless() {
    let runtime = runtime(2, Bus::Direct);
    let depths = |spe: &Spe, id| {
        let inbound = (0..9).take_while(|&word| id == 0 && spe.send_mail(1, word).is_ok()).count();
        Ok([inbound, (0..9).take_while(|&word| spe.send_mail_to_ppe(word).is_ok()).count()])
    };
    assert_eq!(runtime.run(0..2, depths).unwrap(), [[4, 1], [0, 1]]);
    // The words left above are gone.
    let read = |spe: &Spe, id| if id == 1 { spe.read_mail() } else { Ok(0) };
    assert_eq!(runtime.run(0..2, read), Err(Error::Deserted { spe: 1, on: "mailbox" }));
    let silent = runtime.job().run_beside([()], |_, ()| Ok(()), |ppe| ppe.read_mail(0).map(drop));
    assert_eq!(silent, Err(Error::Deserted { spe: 0, on: "mailbox" }));
}

#[test]
fn a_panic_reaches_the_caller_and_strands_nobody() {
    let source = vec![1u8; 100_000];
    // At this rate the transfer in flight would take 100 s.
    let crawling = Runtime::builder().bus(Bus::Dma).throttle(Throttle::uniform(Throttle::MIN));
    for builder in [Runtime::builder(), crawling] {
        let runtime = builder.spes(6).build().unwrap();
        for _ in 0..20 {
            let job = || {
                runtime.run(0..6, |spe, id| match id {
                    0 => {
                        std::mem::forget(spe.get(
                            Tag::new(0),
                            spe.alloc(source.len())?,
                            &source[..],
                        )?);
                        spe.signal(0, Signal::Second, 1)?;
                        std::panic::resume_unwind(Box::new("on purpose"))
                    }
                    1 => meet(spe),
                    2 => spe.read_signal(Signal::First).map(drop),
                    3 => spe.read_mail().map(drop),
                    4 => loop {
                        spe.poll_signal(Signal::First)?;
                        std::thread::yield_now();
                    },
                    _ => spe.read(Tag::new(0), &source[..]).map(drop).and_then(|()| meet(spe)),
                })
            };
            assert_eq!(
                catch_unwind(AssertUnwindSafe(job)).unwrap_err().downcast_ref(),
                Some(&"on purpose")
            );
            let clean =
                |spe: &Spe, _| meet(spe).and(meet(spe)).and(spe.poll_signal(Signal::Second));
            assert_eq!(runtime.run(0..6, clean).unwrap(), [None; 6]);
        }
    }
}

#[test]
fn the_first_error_is_the_one_returned() {
    let runtime = runtime(3, Bus::Dma);
    let result = runtime
        .run(0..3, |spe, id| if id == 2 { spe.alloc::<u8>(1 << 20).map(drop) } else { meet(spe) });
    assert_eq!(result, Err(Error::LocalStore { spe: 2, needed: 1 << 20, free: 256 << 10 }));
    let from_the_caller = runtime.job().run_beside(
        0..3,
        |spe, _| spe.read_signal(Signal::First),
        |_| Err(Error::ForeignSlot),
    );
    assert_eq!(from_the_caller, Err(Error::ForeignSlot));
}

#[test]
fn a_job_inside_a_job_is_an_error_and_no_deadlock() {
    let (runtime, other) = (runtime(2, Bus::Direct), runtime(1, Bus::Direct));
    let nested = |on: &Runtime| on.run([()], |_, ()| Ok(())).map(drop);
    assert_eq!(runtime.run([()], |_, ()| nested(&runtime)), Err(Error::Reentered));
    assert_eq!(
        runtime.job().run_beside([()], |_, ()| Ok(()), |_| nested(&runtime)),
        Err(Error::Reentered)
    );
    assert_eq!(runtime.run([()], |_, ()| nested(&other)), Ok(vec![()]));
}

#[test]
fn a_wait_for_an_spe_that_has_finished_is_an_error() {
    // With the pause, the waiter is asleep by the time that it is deserted.
    for (bus, pause) in BUSES.into_iter().flat_map(|bus| [(bus, 0), (bus, 5)]) {
        let runtime = runtime(2, bus);
        let alone = |wait: fn(&Spe) -> Result<()>| {
            runtime.run(0..2, |spe, id| {
                meet(spe)?;
                std::thread::sleep(Duration::from_millis(pause * id));
                if id == 0 { wait(spe) } else { Ok(()) }
            })
        };
        assert_eq!(alone(meet), Err(Error::Deserted { spe: 0, on: "barrier" }));
        assert_eq!(
            alone(|spe| spe.read_signal(Signal::First).map(drop)),
            Err(Error::Deserted { spe: 0, on: "signal" })
        );
    }
}
