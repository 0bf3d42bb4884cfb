//! `cellrt model`: the papers' figures beside the model's.

mod images;
mod kernels;
mod products;
mod thesis;

use std::io::{self, Write};

use anyhow::{Context, Result};
use cellrt::Runtime;
use cellrt::model::{Recorder, Recording, Tuning};
use serde::Serialize;

use crate::plot::{Chart, Style};
use crate::results::{Flags, Results};
use crate::section::{Row, Section};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print only this kernel's scheduled SPU code; the table of gains has the names
    #[arg(long, value_name = "KERNEL", conflicts_with_all = ["json", "plot"])]
    listing: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Serialize)]
struct Report {
    sections: Vec<Section>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Some(name) = &arguments.listing else {
        let report = || {
            let (mut sections, kernels) = (thesis::sections()?, kernels::all()?);
            sections.extend([
                products::block()?,
                products::whole()?,
                kernels::gains(&kernels)?,
                images::variants()?,
            ]);
            Ok(Report { sections })
        };
        return arguments.flags.deliver(report).map(drop);
    };
    let kernels = kernels::all()?;
    let kernel = kernels.iter().find(|kernel| kernel.name() == name).with_context(|| {
        let names: Vec<_> = kernels.iter().map(|kernel| kernel.name()).collect();
        format!("there is no kernel {name:?}; --listing takes {}", names.join(", "))
    })?;
    Ok(writeln!(io::stdout(), "{name} of {}: {}", kernel.size(), kernel.compile(Tuning::ALL))?)
}

/// What `program` does on so many SPEs.
fn record(spes: usize, program: impl FnOnce(&Runtime) -> cellrt::Result<()>) -> Result<Recording> {
    let recorder = Recorder::new(spes)?;
    program(recorder.runtime())?;
    Ok(recorder.take())
}

/// Rows of a label, a published figure and the model's.
fn comparison(
    [name, title, unit]: [&'static str; 3],
    rows: impl IntoIterator<Item = (String, f64, f64)>,
    note: impl Into<String>,
) -> Section {
    let row =
        |(label, paper, model)| Row::new(label, [paper, model, percent(model, paper)].map(Some));
    let (series, rows) = (&["paper", "model", "miss, %"], rows.into_iter().map(row).collect());
    Section { name, title, unit, series, rows, note: note.into(), style: Style::Bars }
}

/// By how much `a` exceeds `b`.
fn percent(a: f64, b: f64) -> f64 {
    100.0 * (a / b - 1.0)
}

impl Results for Report {
    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "Every figure but the papers' is modelled, and is the same on every host.")?;
        self.sections.iter().try_for_each(|section| section.write(out, 2))
    }

    /// A series whose name ends in a unit of its own is left out. A long table takes several charts, for its labels.
    fn charts(&self) -> Vec<Chart> {
        let parts = self
            .sections
            .iter()
            .flat_map(|section| section.rows.chunks(10).map(|rows| section.chart_of(rows)));
        let mut charts: Vec<_> = parts.collect();
        charts.iter_mut().for_each(|chart| chart.series.retain(|(name, _)| !name.contains(',')));
        charts
    }
}
