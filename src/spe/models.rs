//! loom's checks of the shipped barriers, desk and sleep protocol, under the C++ memory
//! model. loom reports a lost wake-up as a deadlock, and a missing ordering as a race on a cell.

use std::sync::Arc;
use std::time::Duration;

use loom::cell::UnsafeCell;
use loom::thread;

use super::barrier::{Barrier, BuiltIn, Seat, Variant};
use super::desk::{Desk, Terms};
use crate::sync::{Doorbell, Spin};

const SPIN: Spin = Spin { time: Duration::ZERO, crowded: false };

fn model(preemptions: usize, body: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(body);
}

/// Plain memory, on which loom checks for races.
#[derive(Default)]
struct Data(UnsafeCell<usize>);

// SAFETY: this is what the models put to the test.
unsafe impl Sync for Data {}

impl Data {
    fn set(&self, value: usize) {
        // SAFETY: loom panics first if this is a race.
        self.0.with_mut(|data| unsafe { *data = value });
    }

    fn get(&self) -> usize {
        // SAFETY: as above.
        self.0.with(|data| unsafe { *data })
    }
}

struct Meeting {
    barrier: Box<dyn BuiltIn>,
    bells: Vec<Doorbell>,
    /// For each SPE, what it writes before odd and before even rounds.
    data: Vec<[Data; 2]>,
}

impl Meeting {
    /// Runs `play(meeting, id)` on `spes` threads.
    fn hold(variant: Variant, spes: usize, play: fn(&Arc<Self>, usize)) {
        let (bells, data) = (0..spes).map(|_| Default::default()).unzip();
        let meeting = Arc::new(Self { barrier: variant.build(spes), bells, data });
        let spawn = |id| {
            let meeting = meeting.clone();
            thread::spawn(move || play(&meeting, id))
        };
        let others: Vec<_> = (1..spes).map(spawn).collect();
        play(&meeting, 0);
        others.into_iter().for_each(|other| other.join().unwrap());
    }

    fn wait(&self, id: usize, seat: &mut Seat) {
        self.bells[id].wait(SPIN, || {
            let before = seat.messages;
            let passed = self.barrier.poll(seat);
            if seat.messages != before {
                Doorbell::ring_all(&self.bells);
            }
            passed.then_some(())
        });
    }

    fn rounds(&self, id: usize, rounds: usize) {
        let mut seat = Seat::new(id, self.bells.len());
        for round in 1..=rounds {
            self.data[id][round % 2].set(round);
            self.barrier.arrive(&mut seat);
            Doorbell::ring_all(&self.bells);
            self.wait(id, &mut seat);
            assert!(self.data.iter().all(|data| data[round % 2].get() == round));
        }
    }
}

fn spinning() -> impl Iterator<Item = Variant> {
    Variant::ALL.into_iter().filter(|variant| !variant.blocks())
}

/// Three rounds use the first register, or the first sense, again.
#[test]
fn two_spes_pass_three_barriers() {
    for variant in spinning() {
        model(3, move || Meeting::hold(variant, 2, |meeting, id| meeting.rounds(id, 3)));
    }
}

#[test]
fn three_spes_pass_two_barriers() {
    for variant in spinning() {
        model(1, move || Meeting::hold(variant, 3, |meeting, id| meeting.rounds(id, 2)));
    }
}

#[test]
#[ignore = "takes minutes"]
fn three_spes_pass_two_barriers_with_more_preemptions() {
    for variant in spinning() {
        model(2, move || Meeting::hold(variant, 3, |meeting, id| meeting.rounds(id, 2)));
    }
}

/// With four, a message is relayed by an SPE that is not the root.
#[test]
#[ignore = "takes a minute"]
fn four_spes_pass_a_barrier_that_relays() {
    for variant in spinning().filter(|variant| variant.relays()) {
        model(1, move || Meeting::hold(variant, 4, |meeting, id| meeting.rounds(id, 1)));
    }
}

/// The thesis's last barrier: SPE 1 passes it and arrives at the next, while an engine still holds
/// its signal to SPE 0 behind a put.
#[test]
fn a_signal_to_spe_0_may_come_late() {
    fn play(meeting: &Arc<Meeting>, id: usize) {
        let mut seat = Seat::new(id, 2);
        for round in 0..3 {
            let (before, late) = (seat, (round, id) == (0, 1));
            let signals = meeting.barrier.as_signals().unwrap().arrive_by(&mut seat, id == 0);
            let signals = signals.filter(|&(peer, ..)| !late || peer != 0);
            signals.for_each(|(_, register, bits)| register.send(bits));
            Doorbell::ring_all(&meeting.bells);
            if late {
                let meeting = meeting.clone();
                thread::spawn(move || {
                    meeting.data[1][0].set(7);
                    let (_, register, bits) = meeting
                        .barrier
                        .as_signals()
                        .unwrap()
                        .arrive_by(&mut { before }, false)
                        .find(|signal| signal.0 == 0)
                        .unwrap();
                    register.send(bits);
                    meeting.bells[0].ring();
                });
            }
            meeting.wait(id, &mut seat);
            if id == 0 || round > 0 {
                assert_eq!(meeting.data[1][0].get(), 7);
            }
        }
    }
    model(2, || Meeting::hold(Variant::Signal, 2, play));
}

#[derive(Default)]
struct Office {
    spe: Doorbell,
    caller: Doorbell,
    task: Data,
}

/// The caller posts two tasks in the same memory, and may take the first one back.
fn post_two_tasks(withdraw: bool) {
    let (office, desk) = (Arc::new(Office::default()), Arc::new(Desk::new()));
    let spe = thread::spawn({
        let (office, desk) = (office.clone(), desk.clone());
        move || loop {
            office.spe.wait(SPIN, || desk.accept());
            let job = office.task.get();
            office.task.set(10 * job);
            desk.sign_off(job as u64, 0);
            desk.finish();
            office.caller.ring();
            if job == 2 {
                return;
            }
        }
    });
    for job in [1, 2] {
        office.task.set(job);
        // SAFETY: the desk is idle.
        unsafe { desk.post((), if withdraw && job == 1 { Terms::Offer } else { Terms::Order }) };
        office.spe.ring();
        if withdraw && job == 1 {
            desk.withdraw();
        }
        office.caller.wait(SPIN, || desk.is_idle().then_some(()));
        let ran = desk.has_finished(job as u64);
        assert!(ran || (withdraw && job == 1));
        assert_eq!(office.task.get(), if ran { 10 * job } else { job });
    }
    spe.join().unwrap();
}

#[test]
fn no_job_or_result_is_slept_through() {
    model(5, || post_two_tasks(false));
}

#[test]
fn a_withdrawn_job_runs_whole_or_not_at_all() {
    model(5, || post_two_tasks(true));
}
