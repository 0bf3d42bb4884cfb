//! `cellrt barriers`

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cellrt::Variant;
use cellrt::lab::{self, Lab, Report, broken};
use clap::builder::PossibleValuesParser;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::plot::{Chart, Style};
use crate::results::{Flags, Results};

type Test = fn(&Lab) -> cellrt::Result<Report>;

/// The tests that must fail.
const BROKEN: [(&str, Test); 3] = [
    ("broken-single-register", |lab| lab.test(|_| broken::SingleRegister::default())),
    ("broken-early-release", |lab| lab.test(|_| broken::EarlyRelease::default())),
    ("broken-unfenced-signal", |lab| {
        let mut report = lab.clone().rounds(1).test_variant(Variant::Signal)?;
        report.fault = lab.test_transfers(Variant::Signal, false)?;
        Ok(report)
    }),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Threads that meet, 1 to 32 [default: one per usable core, at least 2]
    #[arg(long, value_name = "N", value_parser = 1..=cellrt::MAX_SPES as i64)]
    spes: Option<i64>,
    /// Rounds for each variant
    #[arg(long, value_name = "N", default_value_t = 50_000, value_parser = clap::value_parser!(u64).range(1..))]
    rounds: u64,
    /// Barriers to test, separated by commas [default: all but the broken ones]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(
        Variant::ALL.map(Variant::name).into_iter().chain(BROKEN.map(|(name, _)| name))))]
    variant: Vec<String>,
    /// Decides the episodes, and all work and delays in them
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Milliseconds without progress that count as a hang
    #[arg(long, value_name = "MS", default_value_t = 2000, value_parser = clap::value_parser!(u64).range(50..))]
    watchdog: u64,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Serialize)]
struct Outcome {
    spes: usize,
    cores: usize,
    seed: u64,
    variants: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    variant: String,
    rounds: u64,
    fault: Option<String>,
    /// Only a barrier that works has them.
    figures: Option<Figures>,
}

#[derive(Serialize)]
struct Figures {
    latency_ns: Percentiles,
    exit_spread_ns: Percentiles,
    cpu_ns_per_round: Option<u128>,
    messages_per_round: Option<f64>,
    hidden_ns_per_round: u128,
    one_signal_ns: Option<u128>,
}

#[derive(Serialize)]
struct Percentiles {
    median: u128,
    p99: u128,
    p99_9: u128,
    max: u128,
}

impl From<lab::Percentiles> for Percentiles {
    fn from(lab::Percentiles { median, p99, p99_9, max }: lab::Percentiles) -> Self {
        let [median, p99, p99_9, max] = [median, p99, p99_9, max].map(|time| time.as_nanos());
        Self { median, p99, p99_9, max }
    }
}

impl Row {
    fn new(variant: &str, report: Report) -> Self {
        let figures = report.fault.is_none().then(|| Figures {
            latency_ns: report.latency.into(),
            exit_spread_ns: report.exit_spread.into(),
            cpu_ns_per_round: report.cpu_time.map(|time| time.as_nanos()),
            messages_per_round: report.messages,
            hidden_ns_per_round: report.hidden.as_nanos(),
            one_signal_ns: report.signal.map(|time| time.as_nanos()),
        });
        let fault = report.fault.map(|fault| fault.to_string());
        Self { variant: variant.into(), rounds: report.rounds, fault, figures }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let outcome = arguments.flags.deliver(|| measure(arguments))?;
    let fault = |row: &Row| Some(format!("{} failed {}", row.variant, row.fault.as_ref()?));
    let faults: Vec<_> = outcome.variants.iter().filter_map(fault).collect();
    ensure!(faults.is_empty(), "{}", faults.join("\ncellrt: "));
    Ok(())
}

fn measure(arguments: &Arguments) -> Result<Outcome> {
    let Arguments { rounds, seed, watchdog, .. } = *arguments;
    let mut lab = Lab::new().rounds(rounds).seed(seed).watchdog(Duration::from_millis(watchdog));
    if let Some(spes) = arguments.spes {
        lab = lab.spes(spes as usize);
    }
    let mut names: Vec<_> = arguments.variant.iter().map(String::as_str).collect();
    if names.is_empty() {
        names.extend(Variant::ALL.map(Variant::name));
    }
    let cores = std::thread::available_parallelism()?.get();
    let mut outcome = Outcome { spes: 0, cores, seed, variants: Vec::new() };
    let style = ProgressStyle::with_template("{msg:>14} {wide_bar} {percent:>3}%, {eta} left")?;
    let bar = ProgressBar::new(rounds.saturating_mul(names.len() as u64)).with_style(style);
    for (done, name) in (0..).zip(names) {
        bar.set_message(name.to_owned());
        let shown = bar.clone();
        let lab = lab.clone().progress(move |now| {
            shown.set_position(rounds.saturating_mul(done).saturating_add(now));
        });
        let built_in = Variant::ALL.into_iter().find(|variant| variant.name() == name);
        let report = match (built_in, BROKEN.iter().find(|broken| broken.0 == name)) {
            (Some(variant), _) => lab.test_variant(variant)?,
            (_, Some((_, test))) => test(&lab)?,
            _ => bail!("no variant is called {name}"),
        };
        outcome.spes = report.spes;
        outcome.variants.push(Row::new(name, report));
    }
    bar.finish_and_clear();
    Ok(outcome)
}

impl Results for Outcome {
    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { spes, cores, seed, .. } = self;
        writeln!(out, "SPEs: {spes}, cores: {cores}, seed: {seed}. Times are in ns.")?;
        if spes > cores {
            writeln!(out, "SPEs outnumber cores, so the times are mostly the scheduler's.")?;
        }
        let width = self.variants.iter().map(|row| row.variant.len()).fold(7, usize::max);
        let line = |out: &mut dyn Write, name: &str, cells: [String; 10]| {
            writeln!(out, "{name:<width$}{}", cells.map(|cell| format!(" {cell:>8}")).concat())
        };
        let (latency, costs) = (" last arrival to last exit ", " per round ");
        writeln!(
            out,
            "\n{:width$} {:8} {latency:-^35} {:>8} {costs:-^26} {:>8}",
            "", "", "exit", "one"
        )?;
        let heads = [
            "rounds", "median", "99%", "99.9%", "max", "spread", "CPU", "messages", "hidden",
            "signal",
        ];
        line(out, "variant", heads.map(String::from))?;
        for Row { variant, rounds, figures, .. } in &self.variants {
            let Some(figures) = figures else {
                writeln!(out, "{variant:<width$} {rounds:>8}   FAILED")?;
                continue;
            };
            let Percentiles { median, p99, p99_9, max } = figures.latency_ns;
            let [rounds, median, p99, p99_9, max, spread, hidden] = [
                u128::from(*rounds),
                median,
                p99,
                p99_9,
                max,
                figures.exit_spread_ns.median,
                figures.hidden_ns_per_round,
            ]
            .map(|number| number.to_string());
            let [cpu, signal] = [figures.cpu_ns_per_round, figures.one_signal_ns]
                .map(|ns| ns.map_or("-".into(), |ns| ns.to_string()));
            let messages = figures.messages_per_round.map_or("-".into(), |it| format!("{it:.1}"));
            line(
                out,
                variant,
                [rounds, median, p99, p99_9, max, spread, cpu, messages, hidden, signal],
            )?;
        }
        Ok(())
    }

    fn charts(&self) -> Vec<Chart> {
        let chart =
            |title: &str, style, columns: &[&str], values: fn(&Figures) -> Vec<Option<u128>>| {
                let series = self.variants.iter().map(|row| match &row.figures {
                    Some(figures) => {
                        let values = values(figures).into_iter().map(|ns| Some(ns? as f64));
                        (row.variant.clone(), values.collect())
                    }
                    None => (format!("{} (failed)", row.variant), Vec::new()),
                });
                Chart {
                    title: format!("{title} (SPEs: {}, cores: {})", self.spes, self.cores),
                    unit: "ns",
                    columns: columns.iter().map(|&name| name.into()).collect(),
                    series: series.collect(),
                    style,
                }
            };
        vec![
            chart(
                "Last arrival to last exit",
                Style::Lines,
                &["median", "99%", "99.9%", "max"],
                |it| {
                    let Percentiles { median, p99, p99_9, max } = it.latency_ns;
                    [median, p99, p99_9, max].map(Some).into()
                },
            ),
            chart(
                "Per round",
                Style::Bars,
                &["exit spread", "CPU time", "hidden by the split"],
                |it| {
                    vec![
                        Some(it.exit_spread_ns.median),
                        it.cpu_ns_per_round,
                        Some(it.hidden_ns_per_round),
                    ]
                },
            ),
        ]
    }
}
