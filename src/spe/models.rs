//! loom's checks of the shipped barrier, desk and sleep protocol, under the C++ memory
//! model. loom reports a lost wake-up as a deadlock, and a missing ordering as a race on a cell.

use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use loom::cell::UnsafeCell;
use loom::thread;

use super::barrier::{Seat, SignalBarrier};
use super::desk::Desk;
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
    barrier: SignalBarrier,
    bells: Vec<Doorbell>,
    /// For each SPE, what it writes before odd and before even rounds.
    data: Vec<[Data; 2]>,
}

impl Meeting {
    /// Runs `play(meeting, id)` on `spes` threads.
    fn hold(spes: usize, play: fn(&Arc<Self>, usize)) {
        let (bells, data) = (0..spes).map(|_| Default::default()).unzip();
        let meeting = Arc::new(Self { barrier: SignalBarrier::new(spes), bells, data });
        let spawn = |id| {
            let meeting = meeting.clone();
            thread::spawn(move || play(&meeting, id))
        };
        let others: Vec<_> = (1..spes).map(spawn).collect();
        play(&meeting, 0);
        others.into_iter().for_each(|other| other.join().unwrap());
    }

    fn wait(&self, id: usize, seat: &mut Seat) {
        self.bells[id].wait(SPIN, || self.barrier.poll(seat).then_some(()));
    }

    fn rounds(&self, id: usize, rounds: usize) {
        let mut seat = Seat::new(id, self.bells.len());
        for round in 1..=rounds {
            self.data[id][round % 2].set(round);
            self.barrier.arrive(&mut seat).for_each(|(_, register, bits)| register.send(bits));
            Doorbell::ring_all(&self.bells);
            self.wait(id, &mut seat);
            assert!(self.data.iter().all(|data| data[round % 2].get() == round));
        }
    }
}

/// Three rounds use the first register again.
#[test]
fn two_spes_pass_three_barriers() {
    model(3, || Meeting::hold(2, |meeting, id| meeting.rounds(id, 3)));
}

#[test]
fn three_spes_pass_two_barriers() {
    model(2, || Meeting::hold(3, |meeting, id| meeting.rounds(id, 2)));
}

/// The thesis's last barrier: SPE 1 passes it and arrives at the next, while an engine still holds
/// its signal to SPE 0 behind a put.
#[test]
fn a_signal_to_spe_0_may_come_late() {
    fn play(meeting: &Arc<Meeting>, id: usize) {
        let mut seat = Seat::new(id, 2);
        for round in 0..3 {
            let (before, late) = (seat, (round, id) == (0, 1));
            let signals =
                meeting.barrier.arrive(&mut seat).filter(|&(peer, ..)| !late || peer != 0);
            signals.for_each(|(_, register, bits)| register.send(bits));
            Doorbell::ring_all(&meeting.bells);
            if late {
                let meeting = meeting.clone();
                thread::spawn(move || {
                    meeting.data[1][0].set(7);
                    let (_, register, bits) = meeting
                        .barrier
                        .arrive(&mut { before })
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
    model(2, || Meeting::hold(2, play));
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
            desk.finish(job as u64);
            office.caller.ring();
            if job == 2 {
                return;
            }
        }
    });
    let task = NonNull::from(&office.task).cast();
    for job in [1, 2] {
        office.task.set(job);
        desk.post(task);
        office.spe.ring();
        if withdraw && job == 1 {
            desk.withdraw(task);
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
