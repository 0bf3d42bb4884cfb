//! The threads of runtimes.

use cellrt::{Bus, Fft, Runtime, Tag, Variant};
use core_affinity::{get_core_ids, set_for_current};

use crate::common::fenced::{Fenced, Place};
use crate::common::linux::{eventually, threads};
use crate::common::*;

pub fn they_start_with_a_runtime_sleep_when_idle_and_end_with_its_last_handle() {
    eventually("no thread is left", || threads().is_empty());
    let mut fft = Fft::<f32>::new(1024).unwrap();
    fft.forward_in_place(&mut noise(1 << 18, 1)).unwrap();
    assert_eq!(threads(), []);
    for (spes, bus) in [(3, Bus::Direct), (1, Bus::Dma)] {
        let runtime = runtime(spes, bus);
        let (count, mut fft) = (runtime.pins().len(), fft.clone().on(&runtime));
        drop(runtime);
        fft.forward_in_place(&mut noise(1 << 18, 1)).unwrap();
        eventually("all sleep", || threads() == vec!['S'; count]);
        drop(fft);
        eventually("all end", || threads().is_empty());
    }
    let late = |id| if id == 2 { Err(std::io::Error::other("no")) } else { Ok(()) };
    assert!(Runtime::builder().spes(4).on_start(late).build().is_err());
    eventually("a failed start leaves none", || threads().is_empty());
}

/// The data is unmapped, so that a late transfer would be fatal.
pub fn runtimes_and_data_may_be_freed_straight_after_the_call() {
    for round in 0..10_000 {
        let (spes, barrier) = (1 + round % 3, Variant::ALL[round % Variant::ALL.len()]);
        let builder = Runtime::builder().spes(spes).bus(BUSES[round % 2]).barrier(barrier);
        let mut data = Fenced::new(&[0; 3 * 512][..spes * 512], Place::End);
        let job = builder.build().unwrap().run(data.get_mut().chunks_mut(512), |spe, part| {
            let mut buffer = spe.alloc(512)?;
            buffer.fill(round);
            std::mem::forget(spe.put(Tag::new(0), buffer, part)?);
            spe.arrive_after(Tag::new(0))
        });
        assert!(job.is_ok() && data.get().iter().all(|&x| x == round));
    }
    eventually("all end", || threads().is_empty());
}

/// `.ci/full` runs this under quotas too, and says in `CORES` how many they pay for.
pub fn the_default_size_fits_the_mask_and_the_quota() {
    let sizes = || BUSES.map(|bus| Runtime::builder().bus(bus).build().unwrap().pins().to_vec());
    if let Ok(cores) = std::env::var("CORES") {
        assert_eq!(sizes().map(|pins| pins.len().to_string()), [(); 2].map(|()| cores.clone()));
    }
    let last = *get_core_ids().unwrap().last().unwrap();
    let confined = move || {
        assert!(set_for_current(last));
        assert_eq!(sizes(), [[Some(last.id)]; 2]);
        for runtime in BUSES.map(|bus| runtime(8, bus)) {
            assert_eq!(runtime.pins(), [Some(last.id); 8]);
            let caller = std::thread::current().id();
            let stands_in = runtime.run(0..2, |_, _| Ok(std::thread::current().id() == caller));
            assert_eq!(stands_in.unwrap(), [runtime.bus() == Bus::Direct, false]);
        }
        assert_eq!(get_core_ids().unwrap(), [last]);
    };
    std::thread::spawn(confined).join().unwrap();
}
