//! One case against every peer, and tables of such heats.

use std::time::Duration;

use bytemuck::{cast_slice, cast_slice_mut};
use cellrt::{Fft, RealFft, Runtime};

use crate::case::Case;
use crate::common::{figure, header};
use crate::peers::{self, NAMES};
use crate::race::{Number, Track, Transform};

/// How a heat is run.
#[derive(Clone, Copy, Default)]
pub struct Rules<'a> {
    pub fresh: bool,
    /// With one, each peer has the better of one thread and as many as it has SPEs.
    pub runtime: Option<&'a Runtime>,
}

/// Microseconds.
pub struct Times {
    own: f64,
    peers: [Option<f64>; 4],
    copy: f64,
}

pub fn forward<T: Number>(mut fft: Fft<T>) -> Transform<T> {
    Box::new(move |input, output| fft.forward(cast_slice(input), cast_slice_mut(output)).unwrap())
}

fn ours<T: Number>(case: &Case, runtime: Option<&Runtime>) -> cellrt::Result<Transform<T>> {
    macro_rules! call {
        ($plan:ident.$method:ident($($input:ident)?)) => {{
            let mut plan = if let Some(runtime) = runtime { $plan.on(runtime) } else { $plan };
            Ok(Box::new(move |_input: &[T], output: &mut [T]| {
                $(let $input = cast_slice(_input);)?
                plan.$method($($input,)? cast_slice_mut(output)).unwrap()
            }))
        }};
    }
    if case.is_real {
        let fft = RealFft::<T>::along(&case.shape, &case.axes())?;
        return if case.is_inverse { call!(fft.inverse(input)) } else { call!(fft.forward(input)) };
    }
    let fft = if case.step == 1 {
        Fft::<T>::along(&case.shape, &case.axes())?
    } else {
        let shape = [&[case.rows], &case.shape[..]].concat();
        let axes: Vec<_> = case.axes().iter().map(|axis| axis + 1).collect();
        let [from, to] = [case.step, 1].map(|unit| peers::strides(&shape, unit));
        Fft::along(shape, &axes)?.strides(cast_slice(&from), cast_slice(&to))?
    };
    match (case.is_inverse, case.in_place) {
        (false, false) => call!(fft.forward(input)),
        (true, false) => call!(fft.inverse(input)),
        (false, true) => call!(fft.forward_in_place()),
        (true, true) => call!(fft.inverse_in_place()),
    }
}

fn heat<T: Number>(case: &Case, rules: Rules) -> Times {
    let mut track = Track::<T>::new(case);
    let copy: Transform<T> = match case.in_place {
        true => Box::new(|_, _| ()),
        false => Box::new(|input, output| {
            let len = input.len().min(output.len());
            output[..len].copy_from_slice(&input[..len]);
        }),
    };
    let mut contestants = vec![track.checked(ours(case, rules.runtime).unwrap()), copy];
    let mut owners = Vec::new();
    for threads in [1].into_iter().chain(rules.runtime.map(Runtime::spes)) {
        for (peer, plan) in peers::plans(case, threads).into_iter().enumerate() {
            owners.extend(
                plan.map(|plan| contestants.push(track.roughly_checked(plan))).ok().map(|()| peer),
            );
        }
    }
    track.fresh = rules.fresh;
    if rules.runtime.is_some() {
        track.pause = Duration::from_millis(10);
    }
    let times = track.race(&mut contestants);
    let of = |peer| {
        let own = owners.iter().zip(&times[2..]).filter(|it| *it.0 == peer);
        own.map(|it| *it.1).reduce(f64::min)
    };
    Times { own: times[0], copy: times[1], peers: std::array::from_fn(of) }
}

impl Times {
    pub fn of(case: &Case, rules: Rules) -> Self {
        if case.is_double { heat::<f64>(case, rules) } else { heat::<f32>(case, rules) }
    }

    pub fn ratio(&self) -> f64 {
        self.peers.into_iter().flatten().fold(f64::INFINITY, f64::min) / self.own
    }

    pub fn header() {
        header(&[&["Case", "cellrt"][..], &NAMES, &["Copy", "Ratio"]].concat());
    }

    pub fn print(&self, case: &Case) {
        let peers = self.peers.map(|time| time.map_or("–".into(), figure)).join(" | ");
        let ([own, copy], ratio) = ([self.own, self.copy].map(figure), self.ratio());
        println!("| {case} | {own} | {peers} | {copy} | {ratio:.2} |");
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

pub fn table(cases: &[Case], rules: Rules) {
    Times::header();
    let heat = |case| {
        let times = Times::of(case, rules);
        times.print(case);
        times.ratio()
    };
    let ratios: Vec<_> = cases.iter().map(heat).collect();
    println!("\nGeometric mean: {:.2}", geometric_mean(&ratios));
}
