//! What bundling, hints and fetch scheduling gain, as in figure 7 of IBM's *Optimizing for the SPE*.

use anyhow::{Result, ensure};
use cellrt::model::{Kernel, Tuning, tutorial};
use cellrt::{Complex, Fft, Filter};

use super::thesis::Run;
use super::{images, percent, products, record};
use crate::plot::Style;
use crate::section::{Row, Section};

/// The tutorial's small cases, and the first kernel of each name in the papers' programs and the default schedule.
pub fn all() -> Result<Vec<Kernel>> {
    let mut all = Vec::from(tutorial());
    let mut points = vec![Complex::<f32>::ONE; 48_000];
    let default = record(1, |runtime| {
        Fft::new(48_000)?.on(runtime).forward_in_place(&mut points)?;
        Fft::new(1024)?.on(runtime).forward_in_place(&mut points[..1024])?;
        Filter::from_spectrum(&points[..1024])?.on(runtime).apply_in_place(&mut points[..1024])
    })?;
    let recordings =
        [Run::new(16384, [16, 8])?.recording, default, images::transform(504, 3, true)?];
    for kernel in recordings.iter().flat_map(|it| it.kernels()).chain([products::kernel()?]) {
        if all.iter().all(|known| known.name() != kernel.name()) {
            all.push(kernel);
        }
    }
    Ok(all)
}

pub fn gains(kernels: &[Kernel]) -> Result<Section> {
    let bundled = Tuning { bundling: true, ..Tuning::NONE };
    let tunings = [Tuning::NONE, bundled, Tuning { hints: true, ..bundled }, Tuning::ALL];
    let (mut rows, mut sums) = (Vec::new(), [0.0; 3]);
    for kernel in kernels {
        let programs = tunings.map(|tuning| kernel.compile(tuning));
        ensure!(
            programs.iter().all(|it| it.is_exact),
            "scheduling changed the values of {kernel:?}"
        );
        let gains =
            [1, 2, 3].map(|i| percent(programs[0].cycles as f64, programs[i].cycles as f64));
        sums = [0, 1, 2].map(|i| sums[i] + gains[i]);
        let sizes = [programs[3].cycles as f64, programs[3].code_bytes as f64 / 1024.0];
        rows.push(Row::new(kernel.name(), gains.into_iter().chain(sizes).map(Some)));
    }
    rows.push(Row::new(
        "mean",
        sums.map(|sum| Some(sum / kernels.len() as f64)).into_iter().chain([None; 2]),
    ));
    rows.push(Row::new("tutorial", [None, None, Some(22.0), None, None]));
    Ok(Section {
        name: "gains",
        title: "The gain in speed over the scheduler alone",
        unit: "%",
        series: &["bundling", "and hints", "and fetch", "time, cycles", "code, KiB"],
        rows,
        note: "The simulator ran each of these, and found the kernel's own results to the bit."
            .into(),
        style: Style::Bars,
    })
}
