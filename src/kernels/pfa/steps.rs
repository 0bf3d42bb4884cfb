//! The 2D schedules of the PFA paper (Lu, Nobles and Perrone). This module plans them, and
//! [`step`](super::step) runs one step.
//!
//! The first step transforms the rows, a group of traces at a time, and writes transposed tiles to
//! a working image. The second transforms that image's traces, which are the columns. With three
//! steps it takes one group at a time, and leaves scalarizing to the third. With two it takes two
//! groups, and writes the result itself. An image that stays in the vector format needs no third.

use std::fmt;
use std::sync::Arc;

use super::step::{Form, Program, Step, Tiles};
use crate::eib::{Arena, LOCAL_STORE_BYTES};
use crate::kernels::factors::divisors;
use crate::kernels::points::Points;
use crate::kernels::schedule::{Batch, Schedule};
use crate::kernels::table::Memory;
use crate::simd::{Real, Simd};
use crate::spe::{Runtime, Solo, Spe};
use crate::trace::Call;
use crate::{Error, Result};

/// Its divisors are the products of coprime picks from 2, 3, 4, 5, 7, 8, 9, 11, 13 and 16.
const ALL_FACTORS: usize = 720_720;

#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub steps: usize,
    /// The traces in a group.
    pub width: usize,
}

impl Variant {
    fn groups(self) -> usize {
        4 - self.steps
    }

    /// Checks that a local store holds the buffers for traces of `len` points, `groups` at a time.
    fn check<T: Real>(self, len: usize, groups: usize) -> Result<()> {
        let fits = |&len: &usize| Step::<T>::bytes(len, groups, self.width) <= LOCAL_STORE_BYTES;
        let lens: Vec<_> = divisors(ALL_FACTORS).into_iter().filter(fits).collect();
        let Err(index) = lens.binary_search(&len) else { return Ok(()) };
        let (below, above) = (lens[index - 1], lens.get(index).copied());
        Err(Error::PrimeFactor { len, below, above })
    }
}

pub struct Steps<T> {
    image: Image<T>,
    runtime: Option<Runtime>,
    solo: Solo,
}

/// What the steps know of an image, and their working copy of it.
struct Image<T> {
    variant: Variant,
    shape: [usize; 2],
    /// Along the rows, and along the columns.
    programs: [Arc<dyn Program<T>>; 2],
    work: Arena,
}

impl<T: Real> Steps<T> {
    pub fn new(
        shape: [usize; 2],
        variant: Variant,
        simd: Simd,
        runtime: Option<&Runtime>,
    ) -> Result<Self> {
        Error::check_range("the number of steps", 2, 3, variant.steps)?;
        Error::check_width(variant.width)?;
        variant.check::<T>(shape[0], variant.groups())?;
        variant.check::<T>(shape[1], 1)?;
        let programs =
            [shape[1], shape[0]].map(|len| super::step::program(len, variant.width, simd));
        Self::with(shape, variant, programs, runtime)
    }

    fn with(
        shape: [usize; 2],
        variant: Variant,
        programs: [Arc<dyn Program<T>>; 2],
        runtime: Option<&Runtime>,
    ) -> Result<Self> {
        let work = Arena::of::<[T; 2]>(
            shape.iter().map(|len| len.next_multiple_of(variant.width)).product(),
        )?;
        let solo = Solo::new(if runtime.is_some() { 0 } else { LOCAL_STORE_BYTES })?;
        Ok(Self {
            image: Image { variant, shape, programs, work },
            runtime: runtime.cloned(),
            solo,
        })
    }
}

impl<T: Real> Image<T> {
    /// The steps of one image, each with the program of its traces' length.
    fn steps(
        &self,
        one: &Batch<T>,
        is_vectorized: bool,
    ) -> impl Iterator<Item = (Step<T>, &dyn Program<T>)> + use<'_, T> {
        let ([rows, columns], Variant { steps, width }) = (self.shape, self.variant);
        let (tile, work) = (width * width, Points::interleaved(self.work.start().cast()));
        let [row_group, column_group] =
            [columns, rows].map(|len| len.next_multiple_of(width) * width);
        let tiles = |group, tile| Form::Tiles(Tiles { group, tile });
        let (own, other) = (tiles(row_group, tile), tiles(tile, column_group));
        let step = |name, traces, groups, from, to, last: bool| Step {
            name,
            traces,
            groups,
            width,
            transforms: name != "scalarize",
            from,
            to,
            scale: one.scale.filter(|_| last),
        };
        let first = step(
            "rows",
            rows,
            1,
            (one.input, if is_vectorized { own } else { Form::Rows }),
            (work, other),
            false,
        );
        let second = |to, last| {
            step(
                "columns",
                columns,
                self.variant.groups(),
                (work, tiles(column_group, tile)),
                to,
                last,
            )
        };
        let (second, third) = match (is_vectorized, steps) {
            (true, _) => (second((one.output, tiles(tile, row_group)), true), None),
            (false, 2) => (second((one.output, Form::Columns), true), None),
            // Each tile is transposed where it lies, and the third step collects a group's tiles.
            (false, _) => (
                second((work, tiles(column_group, tile)), false),
                Some(step("scalarize", rows, 1, (work, other), (one.output, Form::Rows), true)),
            ),
        };
        let [along_rows, along_columns] = self.programs.each_ref().map(|program| &**program);
        [(first, along_rows), (second, along_columns)]
            .into_iter()
            .chain(third.map(|third| (third, along_rows)))
    }
}

impl<T: Real> Steps<T> {
    /// Runs as named: every step on all SPEs, with a barrier before the next.
    unsafe fn run_as(&mut self, batch: &Batch<T>, is_vectorized: bool) -> Result<()> {
        let Self { image, runtime, solo } = self;
        let call = Call::begin("pfa", image.shape[0] * image.shape[1]);
        let program = |spe: &Spe| {
            let steps =
                (0..batch.count).flat_map(|i| image.steps(&batch.part(i, 1), is_vectorized));
            for (index, (step, program)) in steps.enumerate() {
                if index > 0 {
                    spe.arrive().and_then(|()| spe.wait_barrier())?;
                }
                // SAFETY: the module's contract. A step's puts are complete before the barrier.
                unsafe { step.run(spe, program) }?;
            }
            Ok(())
        };
        match runtime {
            Some(runtime) => runtime.job().run_kernel(runtime.spes(), call.as_ref(), &program),
            None => solo.run(0, call.as_ref(), &program),
        }
    }
}

impl<T: Real> Schedule<T> for Steps<T> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        // SAFETY: the module's contract.
        unsafe { self.run_as(batch, false) }
    }

    unsafe fn run_vectorized(&mut self, batch: &Batch<T>, width: usize) -> Result<()> {
        let own = self.image.variant.width;
        Error::check_range("the width of the vector format", own, own, width)?;
        // SAFETY: the module's contract.
        unsafe { self.run_as(batch, true) }
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        let Image { shape, variant, ref programs, .. } = self.image;
        Ok(Box::new(Self::with(shape, variant, programs.clone(), runtime)?))
    }

    fn memory(&self) -> Memory {
        let Image { shape: [rows, columns], variant, programs, work } = &self.image;
        let strip = (*columns).max(variant.groups() * rows) * variant.width * 2 * size_of::<T>();
        let tables = programs.iter().map(|program| program.table_bytes()).sum();
        Memory { tables, local_store: strip, buffers: work.bytes(), in_place: 0 }
    }
}

impl<T> fmt::Display for Steps<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Image { variant: Variant { steps, width }, programs: [rows, columns], .. } =
            &self.image;
        let (rows, columns) = (rows.recipe(), columns.recipe());
        write!(
            f,
            "the PFA paper's {steps} steps, {width} wide: rows by {rows}; columns by {columns}"
        )
    }
}
