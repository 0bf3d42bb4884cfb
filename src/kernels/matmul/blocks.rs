//! The program of D. Hackenberg's *Fast matrix multiplication on Cell (SMP) systems*, for the DMA bus.
//!
//! An SPE has two buffers for blocks of `a`, two for `b`, and four for `c`. Those four hold a square of
//! blocks while all its terms are summed, so each block of `a` or `b` that arrives is used twice. In
//! `f64` only two fit. Then, or if there are too few squares to go round, blocks take the buffers in turn.

use std::ops::Range;

use super::matrix::{Area, BLOCK, Grid, Matrix, Product, runs};
use super::multiply_alone;
use crate::Result;
use crate::eib::{LOCAL_STORE_BYTES, Region, RegionMut, Tag};
use crate::simd::{Real, Simd};
use crate::spe::{Buffer, Spe, Transfer};

/// What the buffers leave of a local store in `f64`.
pub const SCRATCH_BYTES: usize = LOCAL_STORE_BYTES - 6 * BLOCK * BLOCK * size_of::<f64>();

/// Whether each block of the matrix is a DMA list: rows or columns without gaps, in rising order.
pub fn has_lists<T: Real>(matrix: &Matrix<T>) -> bool {
    List::of(matrix, &matrix.whole().map(|side| 0..side.end.min(BLOCK))).is_some()
}

/// A block in main memory, as `lines` of `len` elements that are `stride` apart.
#[derive(Clone, Copy)]
struct List<T> {
    start: *mut T,
    lines: usize,
    len: usize,
    stride: usize,
    are_rows: bool,
}

impl<T: Real> List<T> {
    fn of(matrix: &Matrix<T>, [rows, columns]: &Area) -> Option<Self> {
        let Grid { start, steps } = matrix.from(rows.start, columns.start);
        let list = |are_rows, lines, len, [stride, step]: [isize; 2]| {
            let stride = if lines == 1 { len } else { usize::try_from(stride).ok()? };
            (step == 1 || len == 1).then_some(Self { start, lines, len, stride, are_rows })
        };
        list(true, rows.len(), columns.len(), steps)
            .or_else(|| list(false, columns.len(), rows.len(), [steps[1], steps[0]]))
    }

    /// The block once it is in the buffer at `start`.
    fn at(self, start: *mut T) -> Matrix<T> {
        let lines = Matrix::new(Grid::row_major(start, self.len), [self.lines, self.len]);
        if self.are_rows { lines } else { lines.transposed() }
    }
}

/// A buffer, with its tag and the block that it holds or awaits.
struct Place<'spe, T> {
    tag: Tag,
    /// Absent only while a command is added.
    buffer: Option<Transfer<'spe, Buffer<'spe, T>>>,
    block: Option<Area>,
    /// The step that last asked for it.
    wanted: usize,
}

/// The buffers for the blocks of one matrix.
struct Shelf<'spe, 'job, 'env, T> {
    spe: &'spe Spe<'job, 'env>,
    matrix: Matrix<T>,
    places: [Option<Place<'spe, T>>; 4],
}

impl<'spe, 'job, 'env, T: Real> Shelf<'spe, 'job, 'env, T> {
    fn new(spe: &'spe Spe<'job, 'env>, matrix: Matrix<T>, tags: Range<usize>) -> Result<Self> {
        let mut places = [const { None }; 4];
        for (place, tag) in places.iter_mut().zip(tags.map(Tag::new)) {
            let buffer = Some(spe.alloc(BLOCK * BLOCK)?.into());
            *place = Some(Place { tag, buffer, block: None, wanted: 0 });
        }
        Ok(Self { spe, matrix, places })
    }

    /// The place that has `block`, or else the one that has been idle for longest.
    fn place(&mut self, block: &Area) -> (&mut Place<'spe, T>, List<T>) {
        let list = List::of(&self.matrix, block).expect("the matrix has lists");
        let places = self.places.iter_mut().flatten();
        let place = places.min_by_key(|place| (place.block.as_ref() != Some(block), place.wanted));
        (place.expect("a shelf has places"), list)
    }

    /// Gives `block` a place for step number `step`, and starts to fetch it if it `is_read`.
    unsafe fn request(&mut self, block: &Area, step: usize, is_read: bool) -> Result<()> {
        let (spe, (place, List { start, lines, len, stride, .. })) = (self.spe, self.place(block));
        place.wanted = step + 1;
        if place.block.replace(block.clone()).as_ref() != Some(block) && is_read {
            // SAFETY: the module's contract. The get is fenced behind any put of the buffer.
            let from = unsafe { Region::from_raw(start, lines, len, stride) };
            place.buffer =
                place.buffer.take().map(|it| spe.get(place.tag, it, from)).transpose()?;
        }
        Ok(())
    }

    /// Waits for a block that was requested.
    fn wait(&mut self, block: &Area) -> Matrix<T> {
        let (place, list) = self.place(block);
        let buffer = place.buffer.take().expect("no command failed").wait();
        let block = list.at(buffer.start());
        place.buffer = Some(buffer.into());
        block
    }

    /// Starts to write a block back.
    unsafe fn put(&mut self, block: &Area) -> Result<()> {
        let (spe, (place, List { start, lines, len, stride, .. })) = (self.spe, self.place(block));
        // SAFETY: the module's contract.
        let to = unsafe { RegionMut::from_raw(start, lines, len, stride) };
        place.buffer = place.buffer.take().map(|it| spe.put(place.tag, it, to)).transpose()?;
        Ok(())
    }
}

/// One product of blocks.
struct Step {
    a: Area,
    b: Area,
    c: Area,
}

/// The steps of every `count`th square of `c` from number `first` on. Within a square they go there
/// and back, so that one step and the next differ in a single block of `a` or `b` where they can.
fn steps(
    [m, n, k]: [usize; 3],
    side: usize,
    first: usize,
    count: usize,
) -> impl Iterator<Item = Step> {
    let squares =
        runs(0..m, side).flat_map(move |rows| runs(0..n, side).map(move |it| (rows.clone(), it)));
    squares.skip(first).step_by(count).flat_map(move |(rows, columns)| {
        runs(0..k, BLOCK).flat_map(move |terms| {
            let (rows, columns) = (runs(rows.clone(), BLOCK), runs(columns.clone(), BLOCK));
            [(0, 0), (0, 1), (1, 1), (1, 0)].into_iter().filter_map(move |(i, j)| {
                let (rows, columns) = (rows.clone().nth(i)?, columns.clone().nth(j)?);
                let (a, b) = ([rows.clone(), terms.clone()], [terms.clone(), columns.clone()]);
                Some(Step { a, b, c: [rows, columns] })
            })
        })
    })
}

/// This SPE's share of a product whose matrices have lists. Returns its multiply-adds.
pub unsafe fn program<T: Real>(spe: &Spe, simd: Simd, product: &Product<T>) -> Result<u64> {
    let c_buffers = if size_of::<T>() == 4 { 4 } else { 2 };
    let squares: usize = product.c.shape.map(|len| len.div_ceil(2 * BLOCK)).iter().product();
    let side = if c_buffers == 4 && squares >= spe.count() { 2 * BLOCK } else { BLOCK };
    let (mut a, mut b) = (Shelf::new(spe, product.a, 0..2)?, Shelf::new(spe, product.b, 2..4)?);
    let mut c = Shelf::new(spe, product.c, 4..4 + c_buffers)?;
    let mut scratch = spe.alloc::<T>(SCRATCH_BYTES / size_of::<T>())?;
    let (zero, shape) = (T::nearest(0.0), product.shape());
    let mut steps = steps(shape, side, spe.id(), spe.count()).enumerate();
    let (mut current, mut done) = (None::<Step>, 0);
    // SAFETY: the module's contract, and no other SPE has a step in the same block of `c`.
    unsafe {
        loop {
            let next = steps.next();
            if let Some((number, step)) = &next {
                a.request(&step.a, *number, true)?;
                b.request(&step.b, *number, true)?;
                c.request(&step.c, *number, product.beta != zero)?;
            }
            if let Some(step) = &current {
                let terms = &step.a[1];
                let beta = product.beta_from(terms.start);
                let (a, b) = (a.wait(&step.a), b.wait(&step.b));
                let blocks = Product { a, b, beta, c: c.wait(&step.c), ..*product };
                let size = blocks.shape().iter().product();
                let kind = (blocks.shape(), terms.start == 0);
                spe.compute::<T>(("multiply", size), kind, |recorded| {
                    multiply_alone(recorded.unwrap_or(simd), &blocks, &raw mut *scratch)
                });
                done += size as u64;
                if terms.end == shape[2] {
                    c.put(&step.c)?;
                }
            }
            let Some((_, step)) = next else { return Ok(done) };
            current = Some(step);
        }
    }
}
