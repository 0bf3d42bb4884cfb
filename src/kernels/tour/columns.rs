//! The trip that transforms down columns, with neighbouring ones in the lanes.

use std::fmt;

use num_complex::Complex;

use super::digits::Digit;
use super::loops::{Dim, Loops};
use crate::Result;
use crate::eib::Prefetch;
use crate::kernels::costs::Costs;
use crate::kernels::cuts::Cuts;
use crate::kernels::pfa::{Inlet, LaneFft};
use crate::kernels::points::{Output, Rows};
use crate::kernels::roots::Roots;
use crate::kernels::schedule::{Batch, Host};
use crate::kernels::strip::Strip;
use crate::kernels::table::{bytes_of, table};
use crate::kernels::trips::{Piece, Trip, Window};
use crate::simd::{Real, Vector, WithVector};

/// On the DMA bus, four tiles of this size lie beside the strip.
const DMA_STRIP_BYTES: usize = 32 << 10;

/// The strips of an array, in order.
pub struct Strips {
    /// The dimension that is transformed.
    down: Dim,
    pub cuts: Cuts,
    loops: Loops,
}

impl Strips {
    pub fn new<V: Vector>(down: Dim, width: usize, loops: Loops, is_dma: bool) -> Self {
        let bytes = if is_dma { DMA_STRIP_BYTES } else { Costs::of(V::REGISTERS).strip };
        let points = bytes / (2 * size_of::<V::Real>());
        Self { down, cuts: Cuts::new(width, V::LANES, down.len, points), loops }
    }

    pub fn count(&self) -> usize {
        self.loops.rounds() * self.cuts.count
    }

    /// Strip number `index`, with its loops' place among the twiddles as the key; and its first column.
    #[inline]
    pub fn get<T: Copy>(&self, batch: &Batch<T>, index: usize) -> (Piece<T>, usize) {
        let (from, to, key) = self.loops.locate(batch, index / self.cuts.count);
        let (first, len) = self.cuts.get(index % self.cuts.count);
        let window = |start, stride| Window {
            at: Rows { start, stride }.offset(first),
            rows: self.down.len,
            len,
        };
        (
            Piece { source: window(from, self.down.from), target: window(to, self.down.to), key },
            first,
        )
    }
}

struct Columns<V: Vector> {
    strips: Strips,
    fft: LaneFft<V>,
    /// If earlier trips did other factors of this axis: for each of their frequencies, a factor for
    /// each row.
    twiddles: Vec<Complex<V::Real>>,
}

/// The trip down `digit`. The `others` are outermost first.
pub fn plan<T: Real>(digit: Digit, others: &[Digit], host: Host) -> Result<Box<dyn Trip<T>>> {
    struct Plan<T>(Dim, usize, Loops, Vec<Complex<T>>, bool);

    impl<T: Real> WithVector<T> for Plan<T> {
        type Output = Box<dyn Trip<T>>;

        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            let Self(down, width, loops, twiddles, is_dma) = self;
            // SAFETY: the caller's promise.
            let fft = unsafe { LaneFft::<V>::of(down.len) };
            Box::new(Columns {
                strips: Strips::new::<V>(down, width, loops, is_dma),
                fft,
                twiddles,
            })
        }
    }

    // A turn has applied all the twiddles of its own digit.
    let turned = digit.turned;
    let is_earlier = |it: &Digit| it.axis == digit.axis && (turned..digit.done).contains(&it.done);
    let weighed =
        |it: &Digit| Dim { twiddle: if is_earlier(it) { it.done / turned } else { 0 }, ..it.dim };
    let mut dims: Vec<_> = others.iter().map(weighed).collect();
    let across = Dim { len: 1, from: 1, to: 1, twiddle: 0 }.widened(&mut dims);
    let (len, frequencies) = (digit.dim.len, digit.done / turned);
    let roots = Roots::of_any(frequencies * len)?;
    let twiddles =
        (0..frequencies).flat_map(|k| (0..len).map(move |j| j * k)).map(|k| roots.power(k));
    let twiddles = table(if frequencies > 1 { frequencies * len } else { 0 }, twiddles)?;
    // The halves of a vector may overlap, and do so wholly rather than leave the work to half a register.
    let lanes = (2 * across.len - 1).max(if across.len == 4 { 32 / size_of::<T>() } else { 0 });
    Ok(host
        .simd
        .with_vector(lanes, Plan(digit.dim, across.len, Loops(dims), twiddles, host.is_dma())))
}

impl<V: Vector> Trip<V::Real> for Columns<V> {
    fn name(&self) -> &'static str {
        "columns"
    }

    fn pieces(&self, count: usize) -> usize {
        count * self.strips.count()
    }

    fn scratch(&self) -> usize {
        Strip::<V>::reals(self.fft.len(), self.strips.cuts.widest())
    }

    fn table_bytes(&self) -> usize {
        self.fft.table_bytes() + bytes_of(&self.twiddles)
    }

    fn piece(&self, batch: &Batch<V::Real>, index: usize) -> Piece<V::Real> {
        self.strips.get(batch, index).0
    }

    unsafe fn compute(
        &self,
        piece: &Piece<V::Real>,
        rows: Rows<V::Real>,
        to: Output<V::Real>,
        scratch: *mut V::Real,
        ahead: &mut Prefetch,
    ) {
        let (len, width) = (self.fft.len(), piece.source.len);
        // The first frequency's twiddles are all 1.
        let twiddles = (piece.key > 0).then(|| self.twiddles[piece.key * len..][..len].as_ptr());
        // SAFETY: the module's contract.
        unsafe {
            self.fft.run(
                Some(Inlet { rows, twiddles }),
                Strip::new(scratch, len, width),
                Some(to),
                width,
                ahead,
            )
        }
    }
}

impl<V: Vector> fmt::Display for Columns<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "columns of {} = {}", self.fft.len(), self.fft.recipe)
    }
}
