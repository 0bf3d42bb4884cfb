//! Every kernel on both buses, among other threads, failures and small stacks; and placing threads.

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use cellrt::{Bus, Complex, Error, Runtime, Spe, Tag};
use common::work::{Way, Work};
use common::*;

/// Each kernel, with its result on two SPEs of `bus`.
fn solved(bus: Bus) -> Vec<(Work<f32>, Vec<f32>)> {
    let two = runtime(2, bus);
    Work::each_kernel().into_iter().map(|work| (work.clone(), work.run(&two).unwrap())).collect()
}

fn meet(spe: &Spe) -> cellrt::Result<()> {
    spe.arrive()?;
    spe.wait_barrier()
}

#[test]
fn eight_threads_plan_run_and_drop_at_once() {
    for bus in BUSES {
        let (shared, solved) = (runtime(2, bus), solved(bus));
        let each = |id: usize| {
            for (work, expected) in solved.iter().cycle().skip(2 * id).take(solved.len() / 2) {
                let runtime = if id < 6 { shared.clone() } else { runtime(3, bus) };
                work.expect(expected, &work.run(&runtime).unwrap());
            }
        };
        thread::scope(|scope| (0..8).for_each(|id| drop(scope.spawn(move || each(id)))));
    }
}

#[test]
fn a_plan_inside_a_job_of_its_own_runtime_runs_or_errs() {
    for bus in BUSES {
        let runtime = runtime(2, bus);
        for (work, expected) in solved(bus) {
            for mut job in [runtime.job(), runtime.job().pinned()] {
                for result in job.run(0..2, |_, _| Ok(work.run(&runtime))).unwrap() {
                    work.expect_unless_spes_are_needed(&expected, result, bus, Error::Reentered);
                }
            }
        }
    }
}

#[test]
fn sixteen_spes_work_on_one_core() {
    let core = core_affinity::get_core_ids().unwrap()[0];
    let confined = move || {
        core_affinity::set_for_current(core);
        for bus in BUSES {
            let sixteen = Runtime::builder().spes(16).cores([core.id]).bus(bus).build().unwrap();
            solved(bus).iter().for_each(|(work, it)| work.expect(it, &work.run(&sixteen).unwrap()));
        }
    };
    thread::spawn(confined).join().unwrap();
}

#[test]
fn jobs_of_one_and_six_spes_and_panics_leave_nothing_for_the_next_kernel() {
    let source = vec![0xffu8; cellrt::LOCAL_STORE_BYTES];
    for bus in BUSES {
        let six = runtime(6, bus);
        for (turn, (work, expected)) in solved(bus).into_iter().enumerate() {
            let mut call = work.plan(&six).unwrap();
            for count in [1, 6] {
                // This fills the local stores with NaN.
                let spoil = |spe: &Spe<'_, '_>, id| {
                    spe.alloc(source.len())?.copy_from_slice(&source);
                    if id == turn % count {
                        std::panic::resume_unwind(Box::new(turn));
                    }
                    meet(spe)
                };
                let payload = catch_unwind(AssertUnwindSafe(|| six.run(0..count, spoil)));
                assert_eq!(payload.unwrap_err().downcast_ref(), Some(&turn));
                work.expect(&expected, &work.call(&mut call).unwrap());
            }
        }
    }
}

#[test]
fn large_problems_fit_a_small_stack() {
    let large = [
        Work::fft(&[1 << 20], &[0], 1, Way::Forward),
        Work::fft(&[97 * 64], &[0], 1, Way::Split),
        Work::real(&[1 << 20], &[0], 1, false),
        Work::filter::<Complex<f32>>(&[1 << 20], 1, true),
        Work::square(512),
    ];
    for bus in BUSES {
        let two = runtime(2, bus);
        for work in Work::each_kernel().iter().chain(&large) {
            let small = thread::Builder::new().stack_size(128 << 10);
            let found = thread::scope(|scope| {
                small.spawn_scoped(scope, || work.run(&two)).unwrap().join().unwrap()
            });
            work.expect(&work.run(&two).unwrap(), &found.unwrap());
        }
    }
}

#[test]
fn a_nan_stays_in_its_row_and_in_its_call() {
    for bus in BUSES {
        let two = runtime(2, bus);
        for (work, clean) in solved(bus) {
            let (mut spoilt, mut call) = (work.clone(), work.plan(&two).unwrap());
            spoilt.inputs[0][0] = f32::NAN;
            let found = spoilt.call(&mut call).unwrap();
            assert!(found[0].is_nan(), "{}", work.name);
            let [first, _] = work.outputs.each_ref().map(Vec::len);
            let others = first / work.rows..first;
            work.expect(&clean[others.clone()], &found[others]);
            work.expect(&clean, &work.call(&mut call).unwrap());
            if work.rows > 1 {
                assert_eq!(call([&[], &[]], [&mut [], &mut []]), Ok(()), "an empty batch");
            }
        }
    }
}

#[test]
fn the_buffer_of_an_outer_job_cannot_outlast_the_memory_of_an_inner_one() {
    /// What some crates offer in safe code: sharing, checked to stay on one thread.
    struct OneThread<T>(T, thread::ThreadId);
    // SAFETY: only the thread that made it gets at the value.
    unsafe impl<T> Sync for OneThread<T> {}
    impl<T> OneThread<T> {
        fn get(&self) -> &T {
            assert_eq!(self.1, thread::current().id());
            &self.0
        }
    }
    // The caller stands in for an SPE that is not pinned.
    let inner = Runtime::builder().spes(1).unpinned().build().unwrap();
    let results = runtime(1, Bus::Dma).run([()], |outer, ()| {
        let (outer, mut brief) = (OneThread(outer, thread::current().id()), [0u8; 16]);
        Ok(inner.run([&mut brief[..]], |spe, brief| {
            spe.put(Tag::new(0), outer.get().alloc(16)?, brief).map(std::mem::forget)
        }))
    });
    assert_eq!(results, Ok(vec![Err(Error::ForeignBuffer)]));
}

#[test]
fn the_hook_runs_once_on_each_thread_before_any_job() {
    for (spes, bus) in [(3, Bus::Direct), (1, Bus::Dma)] {
        let started = Arc::new(Mutex::new(Vec::new()));
        let log = started.clone();
        let builder = Runtime::builder().spes(spes).bus(bus).on_start(move |id| {
            log.lock().unwrap().push((id, thread::current().id()));
            Ok(())
        });
        let runtime = builder.build().unwrap();
        let started = Arc::into_inner(started).unwrap().into_inner().unwrap();
        let seen = runtime.job().pinned().run(0..spes, |_, id| Ok((id, thread::current().id())));
        assert_eq!(started[..spes], seen.unwrap());
        assert_eq!(
            [started.len(), runtime.pins().len()],
            [spes + usize::from(runtime.has_engine()); 2]
        );
    }
}

#[test]
fn a_failing_hook_or_a_wrong_core_is_the_builders_failure() {
    let three = || Runtime::builder().spes(3);
    let refused = three().on_start(|id| if id == 1 { Err(io::Error::other("no")) } else { Ok(()) });
    assert_eq!(refused.build().unwrap_err(), Error::Spawn { reason: "spe-1: no".into() });
    let panicking = three().on_start(|id| std::panic::resume_unwind(Box::new(id)));
    let payload = catch_unwind(AssertUnwindSafe(|| panicking.build())).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&0usize));
    assert_eq!(three().cores([1, 0, 1]).build().unwrap_err(), Error::CoreTwice { id: 1 });
    for wrong in [three().cores([]), three().cores([0, 1024]), three().cores(0..)] {
        assert!(matches!(wrong.build(), Err(Error::Range { .. })));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_report_says_where_threads_really_are() {
    let mask =
        || -> Vec<_> { core_affinity::get_core_ids().unwrap().iter().map(|it| it.id).collect() };
    let (all, three) = (mask(), || Runtime::builder().spes(3));
    let (last, absent) = (all[all.len() - 1], 1023);
    let chosen = three().cores([last, absent]).build().unwrap();
    assert_eq!(chosen.pins(), [Some(last), None, Some(last)]);
    let free = three().unpinned().build().unwrap();
    assert_eq!(free.pins(), [None; 3]);
    let default = Runtime::new().unwrap();
    let mut pins: Vec<_> = default.pins().iter().flatten().collect();
    pins.sort();
    pins.dedup();
    assert!(pins.len() == default.spes() && pins.iter().all(|pin| all.contains(pin)));
    for runtime in [chosen, free, default] {
        let masks = runtime.job().pinned().run(0..runtime.spes(), |_, _| Ok(mask())).unwrap();
        let reported = runtime.pins().iter().map(|pin| pin.map_or(all.clone(), |id| vec![id]));
        assert!(reported.eq(masks));
        let work = Work::<f32>::square(200);
        work.expect(
            &work.run(&common::runtime(1, Bus::Direct)).unwrap(),
            &work.run(&runtime).unwrap(),
        );
    }
    assert_eq!(Runtime::builder().cores([last]).build().unwrap().spes(), 1);
    assert_eq!(mask(), all, "the caller is never pinned");
}
