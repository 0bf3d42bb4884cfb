//! Seeded kernels, shapes, strides, offsets, SPE counts and buses, between unmapped pages.

#![cfg(unix)]

mod common;

use cellrt::{Bus, Runtime};
use common::fenced::{Fenced, Place};
use common::work::Work;
use common::*;
use fastrand::Rng;

/// Wherever its arrays lie and on however many SPEs, a call gives the same bits and touches nothing else,
/// its input included. The result is within rounding of the calling thread's, which other tests hold to a reference.
fn check<T: Sample>(random: &mut Rng, work: &Work<T>, bus: Bus, spes: usize) {
    let two = runtime(2, bus);
    let expected = work.run(&two).unwrap();
    let alone = work.call(&mut work.plan_alone(&two).unwrap()).unwrap();
    let squares = |x: &T, y: &T| ((*x).into() - (*y).into()).powi(2);
    let error: f64 = expected.iter().zip(&alone).map(|(x, y)| squares(x, y)).sum();
    let energy: f64 = alone.iter().map(|x| squares(x, &T::of(0.0))).sum();
    assert!((error / energy).sqrt() < 30.0 * T::BOUNDS[2], "{} on {bus:?}", work.name);

    let builder = Runtime::builder().spes(spes.max(work.spes)).bus(bus);
    let is_reordered = bus == Bus::Dma && random.u8(..8) == 0;
    let builder = if is_reordered { builder.reorder(random.u64(..)) } else { builder };
    let mut call = work.plan(&builder.build().unwrap()).unwrap();
    for place in [Some(Place::End), Some(Place::Start(0)), None] {
        let mut fenced =
            |data: &Vec<T>| Fenced::new(data, place.unwrap_or(Place::Start(random.usize(..33))));
        let [a, b] = work.inputs.each_ref().map(|data| fenced(data).frozen());
        let [mut c, mut d] = work.outputs.each_ref().map(fenced);
        call([a.get(), b.get()], [c.get_mut(), d.get_mut()]).unwrap();
        work.expect(&expected, &[c.get(), d.get()].concat());
        assert!(c.has_clean_margins() && d.has_clean_margins(), "{}", work.name);
    }
}

fn check_seeded(seed: u64, rounds: usize, points: usize) {
    let random = &mut Rng::with_seed(seed);
    for _ in 0..rounds {
        let (bus, spes) = (BUSES[random.usize(..2)], random.usize(1..=16));
        if random.u8(..3) == 0 {
            let work = Work::<f64>::any(random, points);
            check(random, &work, bus, spes);
        } else {
            let work = Work::<f32>::any(random, points);
            check(random, &work, bus, spes);
        }
    }
}

#[test]
fn each_kernel_stays_within_its_arrays() {
    for (work, bus) in
        Work::<f32>::each_kernel().iter().flat_map(|work| BUSES.map(|bus| (work, bus)))
    {
        check(&mut Rng::with_seed(1), work, bus, 3);
    }
}

#[test]
fn seeded_small_calls_anywhere() {
    check_seeded(2, 300, 100);
    check_seeded(3, 300, 5000);
}

#[test]
fn seeded_large_calls_anywhere() {
    check_seeded(4, 100, 300_000);
}
