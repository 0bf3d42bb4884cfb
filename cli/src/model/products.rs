//! The figures of D. Hackenberg, *Fast matrix multiplication on Cell (SMP) systems*.

use anyhow::Result;
use cellrt::model::{Kernel, Model, Recording, Tuning};
use cellrt::{MatMut, MatRef, Matmul};

use super::{comparison, record};
use crate::npy;
use crate::section::Section;

/// `C += A·B` in the block layout.
fn product(side: usize, spes: usize) -> Result<Recording> {
    let (mut a, mut c) = (npy::zeros::<f32>(side * side)?, npy::zeros(side * side)?);
    let mut random = fastrand::Rng::with_seed(0);
    a.fill_with(|| random.f32());
    record(spes, |runtime| {
        let (a, c) = (MatRef::blocked(&a, side, side)?, MatMut::blocked(&mut c, side, side)?);
        Matmul::new().on(runtime).run(1.0, a, a, 1.0, c)
    })
}

pub fn kernel() -> Result<Kernel> {
    Ok(product(64, 1)?.kernels().next().expect("it multiplies"))
}

pub fn block() -> Result<Section> {
    let program = kernel()?.compile(Tuning::ALL);
    let share = |cycles: f64| 100.0 * (64 * 64 * 64 / 4) as f64 / cycles;
    let row = ("64×64".into(), share(65_909.0), share(program.cycles as f64));
    Ok(comparison(
        ["block", "The block kernel", "% of the peak"],
        [row],
        format!("The page's takes 65909 cycles, and ours {program:?}."),
    ))
}

pub fn whole() -> Result<Section> {
    const SIDE: usize = 4096;
    let row = |(spes, paper)| {
        let nanos = Model::qs20().times(&product(SIDE, spes)?)?.total;
        Ok((format!("{spes} SPEs"), paper, 2.0 * SIDE.pow(3) as f64 / nanos))
    };
    let rows = [(8, 202.0), (16, 406.0)].into_iter().map(row).collect::<Result<Vec<_>>>()?;
    Ok(comparison(
        ["product", "The product of 4096×4096 matrices on the blade", "GFLOPS"],
        rows,
        "Nothing is fitted to this.",
    ))
}
