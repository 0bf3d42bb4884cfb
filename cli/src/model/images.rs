//! The variants of Lu, Nobles and Perrone, *Accelerating FFT Performance Using the Cell BE Processor*.

use anyhow::Result;
use cellrt::model::{Model, Recording};
use cellrt::{Complex, Fft, VectorImage};

use super::{percent, record};
use crate::plot::Style;
use crate::section::{Row, Section};

/// One image on one chip, with or without the conversion to the vector format and back.
pub fn transform(side: usize, steps: usize, converts: bool) -> Result<Recording> {
    let (shape, mut random) = ([side; 2], fastrand::Rng::with_seed(0));
    let mut image: Vec<_> =
        (0..side * side).map(|_| Complex::new(random.f32(), random.f32())).collect();
    record(8, |runtime| {
        let mut fft = Fft::new(shape)?.on(runtime).steps_with_width(steps, 4)?;
        match converts {
            true => fft.forward_in_place(&mut image),
            false => fft.forward_vector_in_place(&mut VectorImage::from_scalar(&image, shape, 4)?),
        }
    })
}

pub fn variants() -> Result<Section> {
    let row = |side: usize| {
        let micros = |(steps, converts)| {
            Ok(Model::qs20().times(&transform(side, steps, converts)?)?.total / 1e3)
        };
        let variants = [(2, true), (2, false), (3, true), (3, false)];
        let mut values = variants.into_iter().map(micros).collect::<Result<Vec<_>>>()?;
        values.push(percent(values[2], values[0]));
        Ok(Row::new(format!("{side}×{side}"), values.into_iter().map(Some)))
    };
    Ok(Section {
        name: "pfa",
        title: "The PFA paper's variants on one chip of the blade",
        unit: "µs",
        series: &["2SW", "2SWO", "3SW", "3SWO", "2SW ahead, %"],
        rows: [240, 504, 1008].into_iter().map(row).collect::<Result<_>>()?,
        note: "In the paper's text 3SWO is best, and 2SW is about 7% ahead of 3SW. Nothing is fitted to this.\nIn the model memory bounds all four: 2SWO and 3SWO cross it twice, and 3SW three times.".into(),
        style: Style::Lines,
    })
}
