//! The barrier lab passes what is right, and names what is wrong.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{self, Arc, Condvar, Mutex};
use std::time::Duration;

use cellrt::lab::{FaultKind, Lab, Position, broken};
use cellrt::{Barrier, Error, SlotState, Spin, Variant};

/// For barriers that are meant to hang.
fn impatient(spes: usize) -> Lab {
    Lab::new().spes(spes).seed(5).watchdog(Duration::from_millis(400))
}

#[test]
fn every_variant_passes_at_every_count_with_the_messages_that_it_should_take() {
    for (variant, n) in Variant::ALL.into_iter().flat_map(|v| (1..=32usize).map(move |n| (v, n))) {
        let rounds = if n <= 4 { 400 } else { 12 };
        let lab = Lab::new().spes(n).rounds(rounds).watchdog(Duration::from_secs(60));
        let report = lab.seed(n as u64).test_variant(variant).unwrap();
        assert_eq!((&report.fault, report.rounds), (&None, rounds), "{variant} at {n}");
        let messages = match variant {
            Variant::Signal => n * (n - 1),
            Variant::Tree => 2 * (n - 1),
            Variant::Dissemination => n * n.next_power_of_two().ilog2() as usize,
            Variant::Tournament => n,
            _ => n + 1,
        };
        assert_eq!(report.messages, Some(messages as f64), "{variant} at {n}");
        let latency = report.latency;
        assert!([latency.median, latency.p99, latency.p99_9, latency.max].is_sorted());
        assert!(report.exit_spread.max <= latency.max && !latency.max.is_zero());
    }
}

#[test]
fn a_lost_signal_is_a_hang_that_says_who_waits() {
    for spes in [2, 3, 8] {
        let fault = impatient(spes).test(|_| broken::SingleRegister::default()).unwrap().fault;
        let fault = fault.expect("a signal is lost");
        assert!(fault.to_string().starts_with("with seed 5"));
        let FaultKind::Hang { positions, .. } = fault.kind else { panic!("{fault}") };
        let lost =
            |at: &Position| matches!(at, Position::Waiting { peers, .. } if peers.is_empty());
        assert!(positions.len() == spes && positions.iter().any(lost), "{positions:?}");
    }
}

#[test]
fn an_early_release_names_who_was_left_behind() {
    for spes in [2, 3, 32] {
        let fault = impatient(spes).test(|_| broken::EarlyRelease::default()).unwrap().fault;
        let kind = fault.expect("somebody leaves early").kind;
        assert!(matches!(kind, FaultKind::LeftEarly { spe, peer, .. } if spe != peer), "{kind:?}");
    }
}

#[test]
fn an_unfenced_arrival_is_an_early_read_on_every_variant() {
    for (seed, variant) in (0..).zip(Variant::ALL) {
        let fault = Lab::new().seed(seed).test_transfers(variant, false).unwrap();
        let FaultKind::Transfer { error } = fault.expect("it overtakes").kind else { panic!() };
        assert!(matches!(error, Error::Slot { expected: SlotState::Full, .. }), "{error}");
    }
}

/// A barrier without a split phase, which cannot give up. `trouble` runs before each arrival.
struct Whole(sync::Barrier, fn(usize, u32));

impl Barrier for Whole {
    type Seat = (usize, u32);

    fn seat(&self, id: usize, _: usize) -> Self::Seat {
        (id, 0)
    }

    fn arrive(&self, (id, round): &mut Self::Seat) {
        self.1(*id, *round);
        *round += 1;
    }

    fn poll(&self, _: &mut Self::Seat) -> bool {
        self.0.wait();
        true
    }
}

#[test]
fn a_users_barrier_passes_and_progress_is_reported() {
    let seen = Arc::new(AtomicU64::new(u64::MAX));
    let lab = Lab::new().spes(3).rounds(200).progress({
        let seen = seen.clone();
        move |rounds| seen.store(rounds, Relaxed)
    });
    let slow = |_, _| std::thread::sleep(Duration::from_millis(2));
    let report = lab.test(move |count| Whole(sync::Barrier::new(count), slow)).unwrap();
    assert_eq!((report.fault, report.rounds, report.messages), (None, 200, None));
    assert!(seen.load(Relaxed) <= 200);
}

#[test]
fn the_lab_returns_from_a_barrier_that_never_does() {
    let test = |trouble| impatient(3).test(move |count| Whole(sync::Barrier::new(count), trouble));
    // Printing a backtrace could outlast the watchdog.
    let panics = test(|id, round| {
        if (id, round) == (2, 3) {
            std::panic::resume_unwind(Box::new("on purpose"))
        }
    })
    .unwrap();
    assert_eq!(
        panics.fault.unwrap().kind,
        FaultKind::Panic { spe: 2, message: "on purpose".into() }
    );

    let sticks = test(|id, round| {
        if (id, round) == (1, 3) {
            std::thread::sleep(Duration::MAX)
        }
    })
    .unwrap();
    let FaultKind::Hang { positions, .. } = sticks.fault.unwrap().kind else { panic!() };
    let waiting = Position::Waiting { round: 3, peers: vec![1] };
    assert_eq!(positions, [waiting.clone(), Position::Arriving { round: 3 }, waiting]);
}

/// Wakes one sleeper where it should wake all.
#[derive(Default)]
struct WakesOne(Mutex<usize>, Condvar);

impl Barrier for WakesOne {
    type Seat = (usize, usize);

    fn seat(&self, _: usize, count: usize) -> Self::Seat {
        (0, count)
    }

    fn arrive(&self, (goal, count): &mut Self::Seat) {
        *goal += *count;
        let mut arrivals = self.0.lock().unwrap();
        *arrivals += 1;
        if *arrivals == *goal {
            self.1.notify_one();
        }
    }

    fn poll(&self, (goal, _): &mut Self::Seat) -> bool {
        *self.0.lock().unwrap() >= *goal
    }

    fn wait(&self, seat: &mut Self::Seat, limit: Spin) -> bool {
        drop(self.1.wait_timeout_while(self.0.lock().unwrap(), limit.time, |n| *n < seat.0));
        self.poll(seat)
    }
}

#[test]
fn a_wait_that_times_out_does_not_hide_a_lost_wake_up() {
    let fault = impatient(4).test(|_| WakesOne::default()).unwrap().fault.unwrap();
    assert!(matches!(fault.kind, FaultKind::Hang { .. }), "{fault}");
    assert!(fault.to_string().contains("for SPE") || fault.to_string().contains("has finished"));
}

#[test]
fn settings_out_of_range_are_errors() {
    for lab in [Lab::new().spes(0), Lab::new().spes(33), Lab::new().rounds(0)] {
        assert!(matches!(lab.test_variant(Variant::Tree), Err(Error::Range { .. })));
    }
}
