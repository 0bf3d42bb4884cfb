//! The tables of A. P. Shaffer, *PFFTC: An Improved Fast Fourier Transform for the IBM Cell Broadband Engine*.

use anyhow::Result;
use cellrt::Fft;
use cellrt::model::{Barrier, Model, Recording};

use super::{comparison, percent, record};
use crate::plot::Style;
use crate::section::{Row, Section};

const SIZES: [usize; 5] = [1024, 2048, 4096, 8192, 16384];

/// Table 2.
const PS3_GFLOPS: [f64; 5] = [13.8, 17.9, 21.5, 24.5, 29.1];

/// Table 3: the best partitions and SPEs.
const PS3_BEST: [[usize; 2]; 5] = [[4, 4], [4, 4], [4, 4], [16, 6], [16, 6]];
const BLADE_BEST: [[usize; 2]; 5] = [[4, 4], [8, 8], [8, 8], [16, 8], [16, 8]];

/// Table 7: the µs to solve 256 to 4,096 points.
type Solver = [f64; 5];
const PFFTC: Solver = [1.33, 2.58, 5.38, 11.38, 24.24];
const ZIPX: Solver = [0.58, 1.15, 2.53, 5.31, 11.84];
const NO_SOLVER: Solver = [0.0; 5];

/// Tables 9 and 10: the blade's µs with each solver.
const BLADE: [(Solver, [f64; 5]); 3] = [
    (PFFTC, [4.20, 5.96, 9.48, 18.44, 34.12]),
    (NO_SOLVER, [2.93, 4.80, 7.67, 14.38, 26.06]),
    (ZIPX, [3.45, 5.21, 8.05, 15.58, 28.42]),
];

/// The thesis gives no times for its other two kernels. Its partition is taken to be as fast as ours. Its combination
/// has several passes where ours has one, and this is fitted: the cycles for one point and one level of radix 2.
const COMBINE: f64 = 4.5;

/// One transform of split arrays, as the thesis has them.
pub struct Run {
    partitions: usize,
    pub recording: Recording,
}

impl Run {
    pub fn new(n: usize, [partitions, spes]: [usize; 2]) -> Result<Self> {
        let (input, [mut re, mut im]) = (vec![1.0f32; n], [(); 2].map(|()| vec![0.0; n]));
        let recording = record(spes, |runtime| {
            Fft::new(n)?
                .on(runtime)
                .partitions(partitions)?
                .forward_split(&input, &input, &mut re, &mut im)
        })?;
        Ok(Self { partitions, recording })
    }

    /// Its µs with the thesis's solver and combination in place of ours. Below the table, a solver keeps its GFLOPS.
    fn micros(&self, model: &Model, solver: Solver, combine: f64) -> Result<f64> {
        let (clock, levels) = (model.clock, f64::from(self.partitions.ilog2()));
        let solve = move |n: usize| match n.ilog2() as usize {
            power @ 8.. => solver[power - 8],
            power => solver[0] * (n * power) as f64 / (256.0 * 8.0),
        };
        let model = (model.clone().stage("solve", move |n| solve(n) * 1e3 * clock))
            .stage("combine", move |points| combine * levels * points as f64);
        // The thesis's clock starts when the first SPE has been notified.
        Ok((model.times(&self.recording)?.total - model.mail) / 1e3)
    }
}

fn runs(choices: [[usize; 2]; 5]) -> Result<Vec<Run>> {
    SIZES.into_iter().zip(choices).map(|(n, choice)| Run::new(n, choice)).collect()
}

fn compared(
    runs: &[Run],
    model: &Model,
    (solver, paper): (Solver, [f64; 5]),
) -> Result<Vec<(String, f64, f64)>> {
    (0..5)
        .map(|i| Ok((SIZES[i].to_string(), paper[i], runs[i].micros(model, solver, COMBINE)?)))
        .collect()
}

pub fn sections() -> Result<Vec<Section>> {
    let (blade, ps3, on_blade) = (Model::qs20(), Model::ps3(), runs(BLADE_BEST)?);
    let table = |index: usize| compared(&on_blade, &blade, BLADE[index]);
    let fitted = format!(
        "The solver's times are Table 7's. One constant is fitted, to this table and the next:\n\
        {COMBINE} cycles to combine a point by one level."
    );
    let micros =
        |i: usize| 5.0 * (SIZES[i] * SIZES[i].ilog2() as usize) as f64 / PS3_GFLOPS[i] / 1e3;
    let predicted = compared(&runs(PS3_BEST)?, &ps3, (PFFTC, std::array::from_fn(micros)))?;
    let [blade_best, ps3_best] = best([(&blade, BLADE_BEST), (&ps3, PS3_BEST)])?;
    Ok(vec![
        comparison(["blade", "PFFTC on the blade (Table 9)", "µs"], table(0)?, fitted),
        comparison(
            ["unsolved", "The same without the solve kernel (Table 9)", "µs"],
            table(1)?,
            "Only the partition, the combination and the transfers are left.",
        ),
        comparison(
            ["projected", "The same with FFT_ZIPX's times (Table 10)", "µs"],
            table(2)?,
            "The thesis subtracts all that the kernel saves. Nothing is fitted to this.",
        ),
        comparison(
            ["ps3", "PFFTC on the PS3 (Table 2)", "µs"],
            predicted,
            "A prediction: nothing is fitted to this machine, which has six SPEs.",
        ),
        choices(["best-blade", "The best partitions and SPEs on the blade (Table 3)"], blade_best),
        choices(["best-ps3", "The same on the PS3"], ps3_best),
        barriers(&on_blade)?,
    ])
}

/// For each machine and size: the thesis's choice, the model's, and how much longer the model takes with the first.
fn best(machines: [(&Model, [[usize; 2]; 5]); 2]) -> Result<[Vec<Row>; 2]> {
    let mut rows = [Vec::new(), Vec::new()];
    for (size, n) in SIZES.into_iter().enumerate() {
        let mut times = [Vec::new(), Vec::new()];
        for choice in [4, 8, 16]
            .into_iter()
            .flat_map(|partitions| (2..=8).map(move |spes| [partitions, spes]))
        {
            let run = Run::new(n, choice)?;
            for ((model, _), times) in
                machines.iter().zip(&mut times).filter(|it| choice[1] <= it.0.0.spes)
            {
                times.push((run.micros(model, PFFTC, COMBINE)?, choice));
            }
        }
        for (((_, paper), times), rows) in machines.iter().zip(times).zip(&mut rows) {
            let (least, own) =
                *times.iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("some were tried");
            let (theirs, _) = *times.iter().find(|it| it.1 == paper[size]).expect("all were tried");
            let counts = [paper[size][0], own[0], paper[size][1], own[1]].map(|count| count as f64);
            rows.push(Row::new(
                n.to_string(),
                counts.into_iter().chain([percent(theirs, least)]).map(Some),
            ));
        }
    }
    Ok(rows)
}

fn choices([name, title]: [&'static str; 2], rows: Vec<Row>) -> Section {
    let series = &["paper's parts", "model's parts", "paper's SPEs", "model's SPEs", "apart, %"];
    let note = "The last column is how much longer the paper's choice takes in the model.".into();
    Section { name, title, unit: "count", series, rows, note, style: Style::Bars }
}

fn barriers(runs: &[Run]) -> Result<Section> {
    let (signal, mut tree) = (Model::qs20(), Model::qs20());
    tree.barrier = Barrier::Tree;
    let row = |(n, run): (usize, &Run)| {
        let (fast, slow) =
            (run.micros(&signal, PFFTC, COMBINE)?, run.micros(&tree, PFFTC, COMBINE)?);
        Ok(Row::new(n.to_string(), [fast, slow, percent(slow, fast)].map(Some)))
    };
    Ok(Section {
        name: "barriers",
        title: "PFFTC on the blade, by barrier",
        unit: "µs",
        series: &["signal", "tree", "longer, %"],
        rows: SIZES.into_iter().zip(runs).map(row).collect::<Result<_>>()?,
        note: "The thesis counts two to four signal delays on the critical path, against six for a tree.\nIn the model signals do not contend, and so the signal barrier has one.".into(),
        style: Style::Bars,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The misses are those of Table 9, as logarithms.
    #[test]
    fn the_constant_is_the_least_squares_fit() {
        let (runs, model) = (runs(BLADE_BEST).unwrap(), Model::qs20());
        let misfit = |combine: f64| -> f64 {
            let all = BLADE[..2]
                .iter()
                .flat_map(|(solver, times)| runs.iter().zip(times).map(move |it| (solver, it)));
            all.map(|(&solver, (run, paper))| {
                (run.micros(&model, solver, combine).unwrap() / paper).ln().powi(2)
            })
            .sum()
        };
        let tenths = (0..100).map(|tenths| f64::from(tenths) / 10.0);
        assert_eq!(tenths.min_by(|&a, &b| misfit(a).total_cmp(&misfit(b))), Some(COMBINE));
    }
}
