//! `--model`: whose times a transform or a product reports, this host's or a Cell's.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use cellrt::model::{Model, Recorder, Times};
use cellrt::{Runtime, Timeline};

use crate::machine::Machine;
use crate::output::note;
use crate::trace::Trace;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// The PlayStation 3, with 6 SPEs
    Ps3,
    /// IBM's QS20 blade, with 16
    Qs20,
}

#[derive(clap::Args)]
pub struct Target {
    #[command(flatten)]
    machine: Machine,
    /// Compute here, but report the times that a model of the Cell gives; --spes defaults to all that it has
    #[arg(long, conflicts_with_all = ["bus", "bandwidth", "reorder"])]
    model: Option<Preset>,
}

/// A runtime that has started.
pub enum Host {
    Real(Runtime),
    Modelled(Model, Recorder),
}

impl Target {
    /// Starts the runtime, for a schedule that can use `spes` SPEs.
    pub fn start(&self, spes: RangeInclusive<usize>) -> Result<Host> {
        let model = match self.model {
            None => return self.machine.start(spes).map(Host::Real),
            Some(Preset::Ps3) => Model::ps3(),
            Some(Preset::Qs20) => Model::qs20(),
        };
        let (min, max, name) = (*spes.start(), model.spes.min(*spes.end()), &model.name);
        let count = self.machine.spes.unwrap_or(max);
        ensure!(
            (min..=max).contains(&count),
            "--spes must be from {min} to {max} for this schedule on a {name}, not {count}"
        );
        Ok(Host::Modelled(model, Recorder::new(count)?))
    }
}

impl Host {
    pub fn runtime(&self) -> &Runtime {
        match self {
            Self::Real(runtime) => runtime,
            Self::Modelled(_, recorder) => recorder.runtime(),
        }
    }

    /// Runs `work`, and writes its timeline if that is asked for. A model always prints its summary, and gives its times.
    pub fn run<R>(
        &self,
        trace: Option<Trace>,
        work: impl FnOnce() -> cellrt::Result<R>,
    ) -> Result<(R, Option<Times>)> {
        let (value, times, timeline) = match self {
            Self::Real(_) if trace.is_none() => return Ok((work()?, None)),
            Self::Real(_) => {
                let (result, timeline) = Timeline::record(work);
                (result?, None, timeline)
            }
            Self::Modelled(model, recorder) => {
                let value = work()?;
                let (times, timeline) = model.timeline(&recorder.take())?;
                (value, Some(times), timeline)
            }
        };
        // Standard output may be the result.
        note(
            trace.map_or_else(
                || Ok(timeline.summary().to_string()),
                |trace| trace.write(&timeline),
            )?,
        );
        times
            .iter()
            .for_each(|times| note(format_args!("Modelled time: {:.2} µs", times.total / 1e3)));
        Ok((value, times))
    }
}
