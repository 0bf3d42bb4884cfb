//! The table that steers a pass, and walking it.

use num_complex::Complex;

use crate::kernels::butterfly::unrolled;
use crate::kernels::complex::Cx;
use crate::kernels::strip::Strip;
use crate::kernels::table::bytes_of;
use crate::simd::Vector;

/// One input and one output of a butterfly, as elements of a column.
#[derive(Clone, Copy)]
pub struct Leg<T> {
    pub input: usize,
    pub output: usize,
    /// Which point the output is, if the pass is the last. The first pass's inputs are in order.
    pub point: usize,
    pub twiddle: Complex<T>,
}

/// The numbers that a pass's table has for each butterfly: one of each kind for every leg.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Elements, in units of eight bytes: the most that an address can scale by.
    Input,
    Output,
    InputPoint,
    OutputPoint,
}

const KINDS: usize = 4;
/// The numbers that [`Site::all`] reads, whatever the radix.
const PADDING: usize = 16;

pub struct Sites<V: Vector> {
    /// Butterfly by butterfly, and kind by kind.
    table: Vec<u16>,
    /// For every leg but each butterfly's first.
    twiddles: Vec<Complex<V::Real>>,
}

impl<V: Vector> Sites<V> {
    pub fn new(radix: usize, is_twiddled: bool, legs: &[Leg<V::Real>]) -> Self {
        let (mut table, mut twiddles) =
            (Vec::with_capacity(KINDS * legs.len() + PADDING), Vec::new());
        let eights = size_of::<Cx<V>>() / 8;
        let narrow = |number| u16::try_from(number).expect("a column is within a local store");
        for legs in legs.chunks(radix) {
            table.extend(legs.iter().map(|leg| narrow(leg.input * eights)));
            table.extend(legs.iter().map(|leg| narrow(leg.output * eights)));
            table.extend(legs.iter().map(|leg| narrow(leg.input)));
            table.extend(legs.iter().map(|leg| narrow(leg.point)));
            twiddles.extend(legs[1..].iter().filter(|_| is_twiddled).map(|leg| leg.twiddle));
        }
        table.extend([0; PADDING]);
        Self { table, twiddles }
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.table) + bytes_of(&self.twiddles)
    }

    /// Visits every butterfly of `radix` legs in every column. Main memory is fastest along its
    /// rows, and so `across` the columns.
    #[inline(always)]
    pub fn visit(
        &self,
        radix: usize,
        strip: Strip<V>,
        across: bool,
        mut visit: impl FnMut(Site<V>),
    ) {
        let (table, twiddles) = (self.table.as_ptr(), self.twiddles.as_ptr());
        let end = table.wrapping_add(self.table.len() - PADDING);
        let [outer, inner] = if across { [1, strip.columns] } else { [strip.columns, 1] };
        for first in 0..outer {
            let mut site = Site { column: first, start: strip.start, radix, table, twiddles };
            while site.table != end {
                for column in first..first + inner {
                    visit(Site { column, start: strip.column(column), ..site });
                }
                site.table = site.table.wrapping_add(KINDS * radix);
                site.twiddles = site.twiddles.wrapping_add(radix - 1);
            }
        }
    }
}

/// One butterfly in one column.
#[derive(Clone, Copy)]
pub struct Site<V: Vector> {
    pub column: usize,
    start: *mut Cx<V>,
    radix: usize,
    table: *const u16,
    twiddles: *const Complex<V::Real>,
}

impl<V: Vector> Site<V> {
    #[inline(always)]
    pub unsafe fn get(self, kind: Kind, leg: usize) -> usize {
        // SAFETY: the module's contract. A plain read would be made a vector, and then slowly taken apart.
        unsafe { self.table.add(kind as usize * self.radix + leg).read_volatile() }.into()
    }

    /// Reads the numbers of all legs at once, into at most four registers.
    ///
    /// Hosts that forbid speculative store bypass hold every load until the addresses of all earlier
    /// stores are known. Reading each store's address just before it would make one chain of them.
    #[inline(always)]
    pub unsafe fn all(self, kind: Kind) -> impl Fn(usize) -> usize {
        let mut words = [0; 4];
        // SAFETY: the module's contract, and the table is padded.
        unrolled!(i in 0..4 => words[i] = unsafe { self.table.add(kind as usize * self.radix + 4 * i).cast::<u64>().read_unaligned() });
        std::convert::identity(
            #[inline(always)]
            move |leg: usize| bytemuck::cast::<u64, [u16; 4]>(words[leg / 4])[leg % 4].into(),
        )
    }

    #[inline(always)]
    pub fn element(self, eights: usize) -> *mut Cx<V> {
        self.start.wrapping_byte_add(8 * eights)
    }

    /// Input `j`, times any twiddle.
    #[inline(always)]
    pub unsafe fn input(self, j: usize, is_twiddled: bool) -> Cx<V> {
        // SAFETY: the module's contract.
        unsafe {
            let x = *self.element(self.get(Kind::Input, j));
            if is_twiddled && j > 0 { x.times(Cx::splat(*self.twiddles.add(j - 1))) } else { x }
        }
    }
}
