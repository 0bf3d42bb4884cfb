//! Words that go back and forth.

use std::time::{Duration, Instant};

use cellrt::{Result, Runtime, Signal, Spe};

use super::{Row, Section};
use crate::plot::Style;

const BATCHES: usize = 9;
const ROUND_TRIPS: u32 = 100;

/// Nanoseconds one way in the median batch, as the side that `serves` sees it.
fn rally(
    serves: bool,
    send: impl Fn() -> Result<()>,
    receive: impl Fn() -> Result<u32>,
) -> Result<f64> {
    let mut batches = [Duration::ZERO; BATCHES];
    for batch in &mut batches {
        let start = Instant::now();
        for _ in 0..ROUND_TRIPS {
            if serves {
                send().and_then(|()| receive())?;
            } else {
                receive().and_then(|_| send())?;
            }
        }
        *batch = start.elapsed();
    }
    batches.sort();
    Ok(batches[BATCHES / 2].as_nanos() as f64 / f64::from(2 * ROUND_TRIPS))
}

/// By mailbox, and by signal.
fn between_spes(runtime: &Runtime, pair: [usize; 2]) -> Result<[f64; 2]> {
    let play = |spe: &Spe, id| {
        let Some(side) = pair.iter().position(|&member| member == id) else { return Ok([0.0; 2]) };
        let (serves, peer) = (side == 0, pair[1 - side]);
        Ok([
            rally(serves, || spe.send_mail(peer, 1), || spe.read_mail())?,
            rally(
                serves,
                || spe.signal(peer, Signal::First, 1),
                || spe.read_signal(Signal::First),
            )?,
        ])
    };
    Ok(runtime.job().pinned().run(0..=pair[1], play)?[pair[0]])
}

/// By mailbox, from a thread that keeps off the SPE's core.
fn from_ppe(runtime: &Runtime, spe: usize) -> Result<f64> {
    let play = || {
        let mut mask = core_affinity::get_core_ids().into_iter().flatten();
        mask.find(|core| Some(core.id) != runtime.pins()[spe]).map(core_affinity::set_for_current);
        let mut time = 0.0;
        runtime.job().run_beside(
            0..=spe,
            |own, id| match id == spe {
                true => rally(false, || own.send_mail_to_ppe(1), || own.read_mail()),
                false => Ok(0.0),
            },
            |ppe| rally(true, || ppe.send_mail(spe, 1), || ppe.read_mail(spe)).map(|ns| time = ns),
        )?;
        Ok(time)
    };
    std::thread::scope(|scope| scope.spawn(play).join().expect("the rally does not panic"))
}

pub fn measure(spes: usize) -> Result<Section> {
    let (runtime, mut rows) = (Runtime::builder().spes(spes).build()?, Vec::new());
    for spe in 0..spes {
        let times = [Some(from_ppe(&runtime, spe)?), None, Some(129.0)];
        rows.push(Row::new(format!("PPE, SPE {spe}"), times));
    }
    for (a, b) in (0..spes).flat_map(|a| (a + 1..spes).map(move |b| (a, b))) {
        let [mail, signal] = between_spes(&runtime, [a, b])?;
        rows.push(Row::new(format!("SPE {a}, SPE {b}"), [mail, signal, 64.0].map(Some)));
    }
    Ok(Section {
        name: "latency",
        title: "A message, one way",
        unit: "ns",
        series: &["mailbox", "signal", "Cell mailbox"],
        rows,
        note: "The PPE is the calling thread, and has no signal registers.".into(),
        style: Style::Bars,
    })
}
