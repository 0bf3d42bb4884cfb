//! The same experiments on a GPU, beside the CPU's times, and where the GPU takes the lead.

use std::io::{self, Write};

use anyhow::Result;
use cellrt::Error;
use cellrt::gpu::{Buffer, Fault, Fft, Filter, Gpu, Schedule};
use serde::Serialize;

use super::{Bench, MULTIPLIES, PAIRS, Point, TURN, batches, full_batch, micros, sizes};
use crate::plot::{Chart, Style};
use crate::results::Results;
use crate::section::{Row, Section};

const SERIES: &[&str] = &["CPU", "with transfer", "resident", "2005 transfer", "2005 resident"];

#[derive(Default, Serialize)]
pub struct Comparison {
    adapter: Option<Adapter>,
    sections: Vec<Race>,
    /// Why some or all of them are missing.
    omitted: Option<String>,
}

#[derive(Serialize)]
struct Adapter {
    name: String,
    description: String,
    software: bool,
}

#[derive(Serialize)]
struct Race {
    #[serde(flatten)]
    section: Section,
    crossover: Crossover,
}

/// The label of the row from which the default schedule stays ahead of the CPU, if there is one.
#[derive(Serialize)]
struct Crossover {
    with_transfer: Option<String>,
    resident: Option<String>,
}

/// The CPU's study stands without a GPU, unless the user has `named` one.
pub fn compare(
    named: Option<Gpu>,
    bench: &mut Bench,
    [latency, issue, multiplies]: &[Section; 3],
    n: usize,
) -> Result<Comparison> {
    let gpu = match named.map_or_else(Gpu::new, Ok) {
        Ok(gpu) => gpu,
        Err(error) => return Ok(Comparison { omitted: Some(error.to_string()), ..<_>::default() }),
    };
    let (name, software) = (gpu.device().adapter_info().name, gpu.is_software());
    let adapter = Some(Adapter { name, description: gpu.to_string(), software });
    let mut rig = Rig { gpu, bench };
    let times = sizes().map(|n| rig.latency(n)).collect::<Result<_>>()?;
    let mut sections = vec![rig.race(["latency", "By size", "µs", "points"], latency, 0, times)];

    let mut fft = match rig.plans(n) {
        Err(error @ Error::Gpu(Fault::Side { .. })) => {
            return Ok(Comparison {
                adapter,
                sections,
                omitted: Some(format!("--points: {error}")),
            });
        }
        plans => plans?,
    };
    let names = [
        ["issue_1", "1 pair, by batch"],
        ["issue_5", "5 pairs, by batch"],
        ["issue_20", "20 pairs, by batch"],
    ];
    for (column, (pairs, [name, title])) in PAIRS.into_iter().zip(names).enumerate() {
        let times = batches(n).map(|it| rig.chain(&mut fft, it, pairs)).collect::<Result<_>>()?;
        sections.push(rig.race([name, title, "µs per FFT", "in a batch"], issue, column, times));
    }
    let times = MULTIPLIES.into_iter().map(|it| rig.multiplies(n, it)).collect::<Result<_>>()?;
    sections.push(rig.race(
        ["multiplies", "By multiplies", "ms", "in each bin"],
        multiplies,
        0,
        times,
    ));
    Ok(Comparison { adapter, sections, omitted: None })
}

/// In the order of [`SERIES`], after the CPU's.
type Times = Vec<f64>;

/// Where a call's points come from and go to.
enum Ends<'a> {
    /// The buffer is for what lies between.
    Host(&'a [Point], &'a mut Buffer, &'a mut [Point]),
    Device(&'a Buffer, &'a mut Buffer),
}

struct Rig<'a> {
    gpu: Gpu,
    bench: &'a mut Bench,
}

impl Rig<'_> {
    fn plans(&self, n: usize) -> cellrt::Result<[Fft; 2]> {
        let fft = Fft::new(&self.gpu, n)?;
        Ok([fft.clone(), fft.schedule(Schedule::Study)?])
    }

    /// The microseconds of `call` on `len` points, until they are in memory or the device is done. After `undo`,
    /// each result must be the input times `factor`.
    fn time<Plan>(
        &mut self,
        plans: &mut [Plan; 2],
        (len, factor): (usize, Point),
        call: impl Fn(&mut Plan, Ends) -> cellrt::Result<()>,
        undo: impl Fn(&mut [Point]) -> cellrt::Result<()>,
    ) -> Result<Times> {
        let (Self { gpu, bench }, mut times) = (self, Vec::new());
        let source = Buffer::from_slice(gpu, &bench.input[..len])?;
        for plan in plans {
            for is_resident in [false, true] {
                let (input, output) = (&bench.input[..len], &mut bench.output[..len]);
                let mut target = Buffer::new(gpu, len)?;
                output.fill(Point::ZERO);
                if is_resident {
                    let run = || call(plan, Ends::Device(&source, &mut target)).and(gpu.finish());
                    times.push(micros(run)?);
                    target.read(output)?;
                } else {
                    times.push(micros(|| call(plan, Ends::Host(input, &mut target, output)))?);
                }
                undo(output)?;
                bench.check(len, factor)?;
            }
        }
        Ok(times)
    }

    fn latency(&mut self, n: usize) -> Result<Times> {
        let call = |fft: &mut Fft, ends: Ends| match ends {
            Ends::Host(input, _, output) => fft.forward(input, output),
            Ends::Device(input, output) => fft.forward(input, output),
        };
        let undo = |spectrum: &mut [Point]| cellrt::Fft::new(n)?.inverse_in_place(spectrum);
        self.time(&mut self.plans(n)?, (n, Point::ONE), call, undo)
    }

    /// Per transform. The points cross the bus only at the ends of the chain.
    fn chain(&mut self, plans: &mut [Fft; 2], batch: usize, pairs: usize) -> Result<Times> {
        let middle = |fft: &mut Fft, data: &mut Buffer| {
            (1..pairs).try_for_each(|_| fft.inverse_in_place(data).and(fft.forward_in_place(data)))
        };
        let call = |fft: &mut Fft, ends: Ends| match ends {
            Ends::Host(input, data, output) => {
                fft.forward(input, data).and(middle(fft, data)).and(fft.inverse(data, output))
            }
            Ends::Device(input, data) => {
                fft.forward(input, data).and(middle(fft, data)).and(fft.inverse_in_place(data))
            }
        };
        let len = batch * plans[0].len();
        let times = self.time(plans, (len, Point::ONE), call, |_| Ok(()))?;
        Ok(times.iter().map(|time| time / (2 * pairs * batch) as f64).collect())
    }

    /// In milliseconds.
    fn multiplies(&mut self, n: usize, count: u32) -> Result<Times> {
        let turn @ Point { re, im } = Point::cis(TURN);
        // wgpu guards each round of a loop with a counter that costs as much as a multiply.
        let rounds = count.div_ceil(10);
        let round =
            format!("turned = times(turned, vec2f({re}, {im}));").repeat((count / rounds) as usize);
        let source = format!(
            "fn change(frequency: u32, bin: vec2f) -> vec2f {{
                var turned = bin;
                for (var i = 0; i < {rounds}; i++) {{ {round} }}
                return turned;
            }}"
        );
        let filter = Filter::from_wgsl(&self.gpu, n, &source)?;
        let mut plans = [filter.clone(), filter.schedule(Schedule::Study)?];
        let call = |filter: &mut Filter, ends: Ends| match ends {
            Ends::Host(input, _, output) => filter.apply(input, output),
            Ends::Device(input, output) => filter.apply(input, output),
        };
        let times =
            self.time(&mut plans, (full_batch(n) * n, turn.powu(count)), call, |_| Ok(()))?;
        Ok(times.iter().map(|time| time / 1e3).collect())
    }

    /// Sets the `times` beside a `column` of the `cpu`'s section, whose rows count so many `things`.
    fn race(
        &self,
        [name, title, unit, things]: [&'static str; 4],
        cpu: &Section,
        column: usize,
        times: Vec<Times>,
    ) -> Race {
        let row = |(cpu, times): (&Row, Times)| {
            Row::new(
                &cpu.label,
                [cpu.values[column]].into_iter().chain(times.into_iter().map(Some)),
            )
        };
        let rows: Vec<_> = cpu.rows.iter().zip(times).map(row).collect();
        let crossover = Crossover { with_transfer: lead(&rows, 1), resident: lead(&rows, 2) };
        let [sent, resident] = [&crossover.with_transfer, &crossover.resident].map(|from| {
            from.as_ref().map_or("none".into(), |label| format!("from {label} {things}"))
        });
        let rival = if self.gpu.is_software() { "the software adapter" } else { "the GPU" };
        let note = format!("Crossover to {rival} with transfer: {sent}. Resident: {resident}.");
        let section =
            Section { name, title, unit, series: SERIES, rows, note, style: Style::Lines };
        Race { section, crossover }
    }
}

/// The first of the last rows in all of which a `series` is faster than the CPU.
fn lead(rows: &[Row], series: usize) -> Option<String> {
    let ahead = rows.iter().rev().take_while(|row| row.values[series] < row.values[0]);
    ahead.last().map(|row| row.label.clone())
}

impl Results for Comparison {
    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        if let Some(Adapter { description, software, .. }) = &self.adapter {
            writeln!(out, "\nThe same on the adapter {description}.")?;
            if *software {
                writeln!(out, "It is software that runs on the CPU. Its times are not a GPU's.")?;
            }
            writeln!(
                out,
                "Resident points stay in its memory. The columns of 2005 use the study's schedule."
            )?;
        }
        self.sections.iter().try_for_each(|race| race.section.write(out, 2))?;
        let rest = if self.sections.is_empty() { "" } else { "more " };
        self.omitted.iter().try_for_each(|why| writeln!(out, "\nNo {rest}GPU series: {why}."))
    }

    fn charts(&self) -> Vec<Chart> {
        let Some(Adapter { name, software, .. }) = &self.adapter else { return Vec::new() };
        let kind = if *software { "software: " } else { "" };
        let chart = |Race { section, .. }: &Race| Chart {
            title: format!("{}, on {kind}{name}", section.title),
            ..section.chart()
        };
        self.sections.iter().map(chart).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crossover_is_a_lead_that_lasts() {
        let times = [
            [5.0, 4.0, 1.0, 1.0],
            [5.0, 6.0, 1.0, 1.0],
            [5.0, 4.0, 1.0, 1.0],
            [5.0, 4.0, 1.0, 5.0],
        ];
        let rows: Vec<_> = ["a", "b", "c", "d"]
            .iter()
            .zip(times)
            .map(|(&it, times)| Row::new(it, times.map(Some)))
            .collect();
        assert_eq!([1, 2, 3].map(|it| lead(&rows, it)), [Some("c".into()), Some("a".into()), None]);
    }
}
