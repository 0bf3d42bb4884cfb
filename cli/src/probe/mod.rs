//! `cellrt probe`: the thesis's appendix A, for this host.

mod bandwidth;
mod latency;

use std::io::{self, Write};

use anyhow::Result;
use cellrt::{MAX_SPES, Simd, probe};
use serde::Serialize;

use crate::plot::{Chart, Style};
use crate::results::{Flags, Results};
use crate::section::{Row, Section};

#[derive(clap::Args)]
pub struct Arguments {
    /// SPEs whose pairs are timed, 2 to 32 [default: one per usable core]
    #[arg(long, value_name = "N", value_parser = 2..=MAX_SPES as i64)]
    spes: Option<i64>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Serialize)]
struct Probe {
    simd: &'static str,
    spes: usize,
    cores: usize,
    sections: [Section; 4],
}

fn size(bytes: usize) -> String {
    let unit = bytes.ilog2() / 10;
    format!("{} {}", bytes >> (10 * unit), ["B", "KiB", "MiB"][unit as usize])
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let measure = || {
        let (simd, cores) = (Simd::detect()?, std::thread::available_parallelism()?.get());
        let spes = arguments.spes.map_or(cores.clamp(2, MAX_SPES), |spes| spes as usize);
        let sections =
            [peak(simd)?, working_sets(simd)?, latency::measure(spes)?, bandwidth::measure()?];
        Ok(Probe { simd: simd.name(), spes, cores, sections })
    };
    arguments.flags.deliver(measure).map(drop)
}

fn peak(simd: Simd) -> Result<Section> {
    let peak = probe::peak(simd)?;
    // At 3.2 GHz an SPE issues four f32 lanes in every cycle, or two f64 lanes in every seventh.
    let cell = [3.2 * 4.0, 3.2 * 2.0 / 7.0];
    let rows = ["f32", "f64"].into_iter().enumerate().flat_map(|(i, real)| {
        [
            Row::new(
                format!("{real} multiply-add"),
                [peak.multiply_add[i], 2.0 * cell[i]].map(Some),
            ),
            Row::new(format!("{real} multiply"), [peak.multiply[i], cell[i]].map(Some)),
        ]
    });
    Ok(Section {
        name: "peak",
        title: "Peak of one core",
        unit: "GFLOPS",
        series: &["this host", "Cell SPE"],
        rows: rows.collect(),
        note: "The Cell's are the limits of its pipeline, which the thesis nearly reached.".into(),
        style: Style::Bars,
    })
}

fn working_sets(simd: Simd) -> Result<Section> {
    let row = |bytes| {
        let ppe = (bytes <= 32 << 10).then_some(0.088 * 25.6);
        Ok(Row::new(size(bytes), [Some(probe::streaming(simd, bytes)?), ppe]))
    };
    Ok(Section {
        name: "working_set",
        title: "One multiply-add per f32, by working set",
        unit: "GFLOPS",
        series: &["this host", "Cell PPE"],
        rows: (10..=28).step_by(2).map(|power| row(1 << power)).collect::<Result<_>>()?,
        note: "The PPE slowed further beyond its 32 KiB L1, and again beyond its 512 KiB L2."
            .into(),
        style: Style::Lines,
    })
}

impl Results for Probe {
    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { simd, spes, cores, .. } = self;
        writeln!(
            out,
            "Back end: {simd}, SPEs: {spes}, cores: {cores}. The Cell is a PlayStation 3's."
        )?;
        if spes > cores {
            writeln!(out, "SPEs outnumber cores, so some latencies are the scheduler's.")?;
        }
        self.sections.iter().try_for_each(|section| section.write(out, 1))
    }

    fn charts(&self) -> Vec<Chart> {
        self.sections.iter().map(Section::chart).collect()
    }
}
