//! Forked children, some with caps on their memory and time.

use std::time::Duration;

use cellrt::{
    Bus, Complex, Error, Fft, Filter, MAX_LEN, MatRef, RealFft, RealFilter, Runtime, VectorImage,
};

use crate::common::linux::{eventually, status, threads};
use crate::common::work::Work;
use crate::common::*;

/// Runs `body` in a child, which must return from it within a minute.
fn in_child(body: impl FnOnce()) {
    // SAFETY: the only other threads are SPEs, which is what is put to the test.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
            libc::_exit(outcome.is_err().into());
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

pub fn a_child_runs_each_kernel_or_errs_and_drops() {
    for (work, bus) in
        Work::<f32>::each_kernel().iter().flat_map(|work| BUSES.map(|bus| (work, bus)))
    {
        let runtime = runtime(2, bus);
        let mut call = work.plan(&runtime).unwrap();
        let expected = work.call(&mut call).unwrap();
        let mut held = Some((call, runtime));
        in_child(|| {
            let (mut call, runtime) = held.take().unwrap();
            work.expect_unless_spes_are_needed(&expected, work.call(&mut call), bus, Error::Forked);
            assert_eq!(runtime.run([()], |_, ()| Ok(())), Err(Error::Forked));
        });
        work.expect(&expected, &work.call(&mut held.unwrap().0).unwrap());
    }
}

/// The child's threads get the stacks of the parent's, which went to sleep there.
pub fn a_child_has_runtimes_of_its_own() {
    let sleepy = |spes, bus| Runtime::builder().spes(spes).bus(bus).spin(Duration::ZERO).build();
    let _asleep = [(16, Bus::Direct), (1, Bus::Dma)].map(|(spes, bus)| sleepy(spes, bus).unwrap());
    eventually("all sleep", || threads().iter().all(|&state| state == 'S'));
    for spes in 2..=32 {
        in_child(|| {
            let rounds = |spe: &cellrt::Spe, _| {
                (0..20).try_for_each(|_| spe.arrive().and(spe.wait_barrier()))
            };
            let own = sleepy(spes, BUSES[spes % 2]).unwrap();
            (0..10).for_each(|_| drop(own.run(0..spes, rounds).unwrap()));
        });
    }
}

pub fn what_is_past_a_limit_is_refused_under_caps_on_memory_and_time() {
    let prime_below_the_limit = MAX_LEN - 87;
    let lines =
        [1 << 31, 3 << 30, 3usize.pow(20), (1 << 31) - 1, (1 << 32) + 15, prime_below_the_limit];
    let images = [vec![1 << 33, 1 << 33], vec![2, 1 << 32], vec![(1 << 31) - 1, 3], vec![1; 65]];
    let lines = lines.into_iter().chain([MAX_LEN, MAX_LEN + 1, usize::MAX - 1, usize::MAX]);
    let shapes: Vec<_> = lines.map(|len| vec![len]).chain(images).collect();
    in_child(|| {
        let room = (status("VmSize") << 10) + (256 << 20);
        for (what, most) in [(libc::RLIMIT_AS, room as u64), (libc::RLIMIT_CPU, 5)] {
            // SAFETY: the call only reads the limit.
            let set =
                unsafe { libc::setrlimit(what, &libc::rlimit { rlim_cur: most, rlim_max: most }) };
            assert_eq!(set, 0);
        }
        for shape in &shapes {
            let (last, one) = (shape.len() - 1, vec![1; shape.len()]);
            let errors = [
                Fft::<f32>::new(shape).err(),
                RealFft::<f64>::new(shape).err(),
                Filter::<f32>::from_fn(shape, |_| ()).err(),
                Filter::<f32>::new(shape, &[Complex::ONE]).err(),
                RealFilter::<f32>::from_fn(shape, |_| ()).err(),
                RealFilter::<f32>::from_kernel(shape, &one, &[1.0]).err(),
                VectorImage::<f32>::new([shape[0], shape[last] << (last / 64 * 40)], 4).err(),
                MatRef::row_major(&[0.0f32; 2], shape[0], shape[last]).err(),
            ];
            assert!(errors.iter().all(Option::is_some), "{shape:?}: {errors:?}");
        }
        // A thread's stack takes 2 MiB of the cap.
        let runtimes = std::iter::repeat_with(|| Runtime::builder().spes(32).build()).take(100);
        let error = runtimes.collect::<Result<Vec<_>, _>>().unwrap_err();
        assert!(matches!(error, Error::Spawn { .. } | Error::Memory { .. }), "{error}");
    });
}
