//! One pass of butterflies over a strip, steered by a table.

use num_complex::Complex;

use super::Inlet;
use super::any_prime::AnyPrime;
use crate::eib::Prefetch;
use crate::kernels::butterfly::{dft, unrolled};
use crate::kernels::complex::Cx;
use crate::kernels::lanes::with_radix;
use crate::kernels::points::{Layout, Output};
use crate::kernels::strip::{Strip, first_of};
use crate::kernels::table::bytes_of;
use crate::simd::Vector;

/// Evaluates `$body` inside the instruction set, with `$R` set to the pass's radix. Only the
/// radices that can follow another of the same prime have twiddled code.
macro_rules! entered {
    (plain $R:ident = $radix:expr, $body:expr) => {
        entered!($R = $radix, [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 16], $body)
    };
    (twiddled $R:ident = $radix:expr, $body:expr) => {
        entered!($R = $radix, [3, 4, 5, 7, 8], $body)
    };
    ($R:ident = $radix:expr, $radices:tt, $body:expr) => {
        with_radix!(
            $R = $radix,
            $radices,
            V::enter(
                #[inline(always)]
                move || $body
            )
        )
    };
}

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
enum Kind {
    /// Elements, in units of eight bytes: the most that an address can scale by.
    Input,
    Output,
    InputPoint,
    OutputPoint,
}

const KINDS: usize = 4;
/// The numbers that [`Site::all`] reads, whatever the radix.
const PADDING: usize = 16;

pub struct Pass<V: Vector> {
    radix: usize,
    is_twiddled: bool,
    /// Butterfly by butterfly, and kind by kind.
    table: Vec<u16>,
    /// For every leg but each butterfly's first.
    twiddles: Vec<Complex<V::Real>>,
    /// The butterfly of a radix that has no code of its own.
    any_prime: Option<AnyPrime<V::Real>>,
}

/// One butterfly in one column.
#[derive(Clone, Copy)]
struct Site<V: Vector> {
    column: usize,
    start: *mut Cx<V>,
    radix: usize,
    table: *const u16,
    twiddles: *const Complex<V::Real>,
}

impl<V: Vector> Site<V> {
    #[inline(always)]
    unsafe fn get(self, kind: Kind, leg: usize) -> usize {
        // SAFETY: the module's contract. A plain read would be made a vector, and then slowly taken apart.
        unsafe { self.table.add(kind as usize * self.radix + leg).read_volatile() }.into()
    }

    /// Reads the numbers of all legs at once, into at most four registers.
    ///
    /// Hosts that forbid speculative store bypass hold every load until the addresses of all earlier
    /// stores are known. Reading each store's address just before it would make one chain of them.
    #[inline(always)]
    unsafe fn all(self, kind: Kind) -> impl Fn(usize) -> usize {
        let mut words = [0; 4];
        // SAFETY: the module's contract, and the table is padded.
        unrolled!(i in 0..4 => words[i] = unsafe { self.table.add(kind as usize * self.radix + 4 * i).cast::<u64>().read_unaligned() });
        std::convert::identity(
            #[inline(always)]
            move |leg: usize| bytemuck::cast::<u64, [u16; 4]>(words[leg / 4])[leg % 4].into(),
        )
    }

    #[inline(always)]
    fn element(self, eights: usize) -> *mut Cx<V> {
        self.start.wrapping_byte_add(8 * eights)
    }

    #[inline(always)]
    unsafe fn plain(self, j: usize) -> Cx<V> {
        // SAFETY: the module's contract.
        unsafe { *self.element(self.get(Kind::Input, j)) }
    }

    #[inline(always)]
    unsafe fn twiddled(self, j: usize) -> Cx<V> {
        // SAFETY: the module's contract.
        unsafe {
            if j == 0 {
                self.plain(0)
            } else {
                self.plain(j).times(Cx::splat(*self.twiddles.add(j - 1)))
            }
        }
    }
}

impl<V: Vector> Pass<V> {
    pub fn new(radix: usize, is_twiddled: bool, legs: &[Leg<V::Real>]) -> Self {
        let any_prime = (radix > if is_twiddled { 8 } else { 16 }).then(|| AnyPrime::new(radix));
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
        Self { radix, is_twiddled, table, twiddles, any_prime }
    }

    pub fn table_bytes(&self) -> usize {
        bytes_of(&self.table)
            + bytes_of(&self.twiddles)
            + self.any_prime.as_ref().map_or(0, AnyPrime::table_bytes)
    }

    pub fn can_load(&self, from: Inlet<V::Real>) -> bool {
        let kind = (from.rows.start.layout, from.twiddles);
        self.any_prime.is_none()
            && matches!(kind, (Layout::Interleaved, _) | (Layout::Exchanged, None))
    }

    pub fn can_store(&self, to: Output<V::Real>) -> bool {
        let kind = (to.rows.start.layout, to.scale);
        self.any_prime.is_none()
            && matches!(kind, (Layout::Interleaved, None) | (Layout::Exchanged, Some(_)))
    }

    /// Visits every butterfly of `radix` legs in every column. Main memory is fastest along its
    /// rows, and so `across` the columns.
    #[inline(always)]
    fn sites(&self, radix: usize, strip: Strip<V>, across: bool, mut visit: impl FnMut(Site<V>)) {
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

    /// `store` gets each output with its number of the kind `to`.
    #[inline(always)]
    unsafe fn butterflies<const R: usize>(
        &self,
        strip: Strip<V>,
        across: bool,
        load: impl Fn(Site<V>, usize) -> Cx<V>,
        to: Kind,
        store: impl Fn(Site<V>, usize, Cx<V>),
        ahead: &mut Prefetch,
    ) {
        self.sites(
            R,
            strip,
            across,
            #[inline(always)]
            |site| {
                // A trip down columns has few passes but those that load and store, so they ask for more.
                ahead.step::<V>(R * size_of::<Cx<V>>() * if across { 3 } else { 2 } / 2);
                // SAFETY: the module's contract.
                let places = unsafe { site.all(to) };
                dft::<V, R>(
                    #[inline(always)]
                    |j| load(site, j),
                    #[inline(always)]
                    |k, y| store(site, places(k), y),
                );
            },
        );
    }

    /// Runs the pass within the strip.
    pub unsafe fn in_place(&self, strip: Strip<V>, ahead: &mut Prefetch) {
        macro_rules! in_place {
            ($kind:ident) => {
                entered!($kind R = self.radix, self.butterflies::<R>(
                    strip,
                    false,
                    #[inline(always)] |site, j| site.$kind(j),
                    Kind::Output, #[inline(always)] |site, at, y| *site.element(at) = y,
                    ahead,
                ))
            };
        }
        // SAFETY: the module's contract.
        unsafe {
            match (&self.any_prime, self.is_twiddled) {
                (None, false) => in_place!(plain),
                (None, true) => in_place!(twiddled),
                (Some(prime), is_twiddled) => V::enter(
                    #[inline(always)]
                    move || {
                        self.sites(
                            self.radix,
                            strip,
                            false,
                            #[inline(always)]
                            |site| {
                                prime.dft(
                                    #[inline(always)]
                                    |j| if is_twiddled { site.twiddled(j) } else { site.plain(j) },
                                    #[inline(always)]
                                    |k, y| *site.element(site.get(Kind::Output, k)) = y,
                                )
                            },
                        );
                    },
                ),
            }
        }
    }

    /// Runs the pass, which is the first, from main memory into the strip.
    pub unsafe fn load(
        &self,
        from: Inlet<V::Real>,
        width: usize,
        strip: Strip<V>,
        ahead: &mut Prefetch,
    ) {
        macro_rules! load {
            ($layout:ident, |$x:ident, $row:ident| $input:expr) => {
                entered!(plain R = self.radix, self.butterflies::<R>(
                    strip,
                    true,
                    #[inline(always)]
                    |site, j| {
                        let $row = site.get(Kind::InputPoint, j);
                        let at = from.rows.assume(Layout::$layout).offset(first_of::<V>(site.column, width));
                        let $x = at.row($row).load::<V>();
                        $input
                    },
                    Kind::Output, #[inline(always)] |site, at, y| *site.element(at) = y,
                    ahead,
                ))
            };
        }
        // SAFETY: the module's contract.
        unsafe {
            match (from.rows.start.layout, from.twiddles) {
                (_, Some(twiddles)) => {
                    load!(Interleaved, |x, row| x.times(Cx::splat(*twiddles.add(row))))
                }
                (Layout::Interleaved, _) => load!(Interleaved, |x, row| x),
                _ => load!(Exchanged, |x, row| x),
            }
        }
    }

    /// Runs the pass, which is the last, from the strip into main memory.
    pub unsafe fn store(
        &self,
        strip: Strip<V>,
        width: usize,
        to: Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        macro_rules! store {
            ($kind:ident, $layout:ident, $scale:expr) => {
                entered!($kind R = self.radix, self.butterflies::<R>(
                    strip,
                    true,
                    #[inline(always)] |site, j| site.$kind(j),
                    Kind::OutputPoint,
#[inline(always)]
                    |site, row, y| {
                        let at = to.rows.assume(Layout::$layout).offset(first_of::<V>(site.column, width));
                        Output { rows: at, scale: $scale }.store(at.row(row), y);
                    },
                    ahead,
                ))
            };
        }
        // SAFETY: the module's contract.
        unsafe {
            match (self.is_twiddled, to.scale) {
                (false, None) => store!(plain, Interleaved, None),
                (false, Some(scale)) => store!(plain, Exchanged, Some(scale)),
                (true, None) => store!(twiddled, Interleaved, None),
                (true, Some(scale)) => store!(twiddled, Exchanged, Some(scale)),
            }
        }
    }
}
