//! Matrix products.

mod blocks;
mod copy;
mod dots;
mod matrix;
mod panels;
mod recipe;
mod shares;
mod short;
mod strips;
mod tile;
mod tiling;

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::Result;
use crate::eib::{Arena, Bus, LOCAL_STORE_BYTES};
use crate::simd::{Real, Simd, Vector, WithVector};
use crate::spe::{Runtime, Spe, Team};
use crate::trace::Call;
pub use blocks::SCRATCH_BYTES;
use matrix::Area;
pub use matrix::{BLOCK, Grid, Matrix, Product};
use recipe::{Recipe, is_faster_transposed, is_short};
use shares::Shares;

/// Multiply-adds times the bytes of an element, from which it pays to wake SPEs: about 100 µs of work.
const WAKING: usize = 1 << 24;
/// The same for SPEs that are still spinning.
const SHARING: usize = 1 << 21;
/// Calls that follow each other within this time keep the SPEs spinning.
const SOON: Duration = Duration::from_micros(10);

/// What one SPE did for a product. [`Matmul::run_timed`](crate::Matmul::run_timed) has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effort {
    /// Two for each multiply-add.
    pub flops: u64,
    /// How long it worked, with any waits for its transfers.
    pub time: Duration,
}

/// An effort for each SPE, or none if the call is not timed.
pub type Efforts<'a> = &'a [Mutex<Effort>];

/// Runs `work`, which returns its multiply-adds, and books it.
fn timed(spe: &Spe, efforts: Efforts, work: impl FnOnce() -> Result<u64>) -> Result<()> {
    let Some(effort) = efforts.get(spe.id()) else { return work().map(drop) };
    let (start, done) = (Instant::now(), work()?);
    let mut effort = effort.lock();
    *effort = Effort { flops: effort.flops + 2 * done, time: effort.time + start.elapsed() };
    Ok(())
}

/// The SPEs that multiply, and their local stores.
pub struct Multiplier {
    pub simd: Simd,
    pub runtime: Option<Runtime>,
    team: Team,
    /// When the last call ended that was large enough to share with spinning SPEs.
    ended: Option<Instant>,
}

impl Multiplier {
    pub fn new(simd: Simd, runtime: Option<Runtime>) -> Result<Self> {
        Ok(Self {
            simd,
            team: Team::new(LOCAL_STORE_BYTES, runtime.clone())?,
            runtime,
            ended: None,
        })
    }

    #[inline(always)]
    pub unsafe fn run<T: Real>(&mut self, product: &Product<T>, efforts: Efforts) -> Result<()> {
        let [m, n, k] = product.shape();
        // SAFETY: the module's contract.
        unsafe {
            if m == 0 || n == 0 || k == 0 || product.alpha == T::nearest(0.0) {
                if m > 0 && n > 0 && product.beta != T::nearest(1.0) {
                    copy::scale(&product.c, product.beta);
                }
                return Ok(());
            }
            let size = m.saturating_mul(n).saturating_mul(k);
            let call = Call::begin("matmul", size);
            match &self.runtime {
                Some(runtime) if runtime.bus() == Bus::Dma => {
                    on_dma(runtime, self.simd, product, call.as_ref(), efforts)
                }
                _ => self.on_direct(product, size, call.as_ref(), efforts),
            }
        }
    }

    #[inline(always)]
    unsafe fn on_direct<T: Real>(
        &mut self,
        product: &Product<T>,
        size: usize,
        call: Option<&Call>,
        efforts: Efforts,
    ) -> Result<()> {
        let (simd, room) = (self.simd, LOCAL_STORE_BYTES / size_of::<T>());
        let work = size.saturating_mul(size_of::<T>());
        let may_share = work >= SHARING && self.team.size() > 1;
        if !may_share && call.is_none() && efforts.is_empty() {
            let scratch = std::ptr::slice_from_raw_parts_mut(self.team.solo.store().cast(), room);
            // SAFETY: the module's contract.
            unsafe { multiply_alone(simd, product, scratch) };
            return Ok(());
        }
        let pays =
            may_share && (work >= WAKING || self.ended.is_some_and(|at| at.elapsed() < SOON));
        self.team.call(pays, call, |shift| {
            let shares = Shares::new(simd.with_widest(Oriented(product)).c.shape, shift.size());
            shift.share(shares.count(), 1, &|spe, own| {
                let mut scratch = spe.alloc::<T>(room)?;
                own.map(|index| shares.area(index)).try_for_each(|area| {
                    timed(spe, efforts, || {
                        let size =
                            (area[0].len() * area[1].len()) as u64 * product.shape()[2] as u64;
                        let _stage = spe.stage("multiply", size as usize);
                        // SAFETY: the module's contract, and each area is done once.
                        unsafe { multiply_part(simd, product, Some(&area), &raw mut *scratch) };
                        Ok(size)
                    })
                })
            })
        })?;
        self.ended = may_share.then(Instant::now);
        Ok(())
    }
}

/// The product or its transpose, whichever is faster.
struct Oriented<'a, T>(&'a Product<T>);

impl<T: Real> WithVector<T> for Oriented<'_, T> {
    type Output = Product<T>;

    unsafe fn run<V: Vector<Real = T>>(self) -> Product<T> {
        if is_faster_transposed::<V>(self.0) { self.0.transposed() } else { *self.0 }
    }
}

/// The arguments of [`multiply_part`].
struct Part<'a, T>(&'a Product<T>, Option<&'a Area>, *mut [T]);

impl<T: Real> WithVector<T> for Part<'_, T> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector<Real = T>>(self) {
        // SAFETY: the module's contract.
        unsafe {
            match self {
                Self(product, None, _) if is_short::<V>(product) => {
                    short::multiply::<V>(product, 0..product.c.shape[0])
                }
                _ => self.by_recipe::<V>(),
            }
        }
    }
}

impl<T: Real> Part<'_, T> {
    #[inline(never)]
    unsafe fn by_recipe<V: Vector<Real = T>>(self) {
        let Self(product, area, scratch) = self;
        let product =
            if is_faster_transposed::<V>(product) { &product.transposed() } else { product };
        let area = area.cloned().unwrap_or(product.c.whole());
        // SAFETY: the module's contract.
        unsafe { Recipe::new::<V, T>(product).multiply::<V>(product, &area, scratch) }
    }
}

/// Computes a whole product on this thread, with `scratch` from a local store.
#[inline(always)]
pub unsafe fn multiply_alone<T: Real>(simd: Simd, product: &Product<T>, scratch: *mut [T]) {
    // SAFETY: the module's contract.
    unsafe { multiply_part(simd, product, None, scratch) }
}

/// The same for an area of the [`Oriented`] product, or for all of it.
#[inline(always)]
unsafe fn multiply_part<T: Real>(
    simd: Simd,
    product: &Product<T>,
    area: Option<&Area>,
    scratch: *mut [T],
) {
    simd.with_widest(Part(product, area, scratch));
}

/// Runs the block program on every SPE. The calling thread makes a row-major copy of any matrix whose
/// blocks are no DMA lists.
unsafe fn on_dma<T: Real>(
    runtime: &Runtime,
    simd: Simd,
    product: &Product<T>,
    call: Option<&Call>,
    efforts: Efforts,
) -> Result<()> {
    let listed = |matrix: Matrix<T>, is_read: bool| -> Result<_> {
        if blocks::has_lists(&matrix) {
            return Ok((matrix, None));
        }
        let [rows, columns] = matrix.shape;
        let arena = Arena::of::<T>(rows.saturating_mul(columns))?;
        let copy = Matrix::new(Grid::row_major(arena.start().cast(), columns), matrix.shape);
        if is_read {
            // SAFETY: the module's contract, and the arena has room.
            unsafe { convert(simd, &matrix, &copy) };
        }
        Ok((copy, Some(arena)))
    };
    let ((a, _a), (b, _b), (c, copied)) = (
        listed(product.a, true)?,
        listed(product.b, true)?,
        listed(product.c, product.beta != T::nearest(0.0))?,
    );
    let listed = Product { a, b, c, ..*product };
    // SAFETY: the module's contract, and the job ends before the copies are freed.
    unsafe {
        runtime.job().run_kernel(runtime.spes(), call, &|spe| {
            timed(spe, efforts, || blocks::program(spe, simd, &listed))
        })?;
        if copied.is_some() {
            convert(simd, &c, &product.c);
        }
    }
    Ok(())
}

/// Copies a matrix to another of its shape.
pub unsafe fn convert<T: Real>(simd: Simd, from: &Matrix<T>, to: &Matrix<T>) {
    struct Task<'a, T>(&'a Matrix<T>, &'a Matrix<T>);
    impl<T: Real> WithVector<T> for Task<'_, T> {
        type Output = ();
        unsafe fn run<V: Vector<Real = T>>(self) {
            // SAFETY: the module's contract.
            unsafe { copy::convert::<V>(self.0, self.1) }
        }
    }
    simd.with_widest(Task(from, to));
}
