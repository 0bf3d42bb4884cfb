//! One pass of butterflies over a strip, steered by tables.

use num_complex::Complex;

use super::Inlet;
use super::any_prime::AnyPrime;
use crate::eib::Prefetch;
use crate::kernels::butterfly::dft;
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

/// Each table has an entry for every leg of every butterfly.
pub struct Pass<V: Vector> {
    radix: usize,
    /// Bytes from the start of a column.
    inputs: Vec<u32>,
    outputs: Vec<u32>,
    /// Empty if the pass has none. If it has, its outputs are its inputs.
    twiddles: Vec<Complex<V::Real>>,
    /// The butterfly of a radix that has no code of its own.
    any_prime: Option<AnyPrime<V::Real>>,
}

impl<V: Vector> Pass<V> {
    pub fn new(radix: usize) -> Self {
        Self {
            radix,
            inputs: Vec::new(),
            outputs: Vec::new(),
            twiddles: Vec::new(),
            any_prime: None,
        }
    }

    /// Adds a leg that reads one element and writes another.
    pub fn push(&mut self, input: u32, output: u32, twiddle: Option<Complex<V::Real>>) {
        if self.inputs.is_empty() && self.radix > if twiddle.is_some() { 8 } else { 16 } {
            self.any_prime = Some(AnyPrime::new(self.radix));
        }
        self.inputs.push(input * size_of::<Cx<V>>() as u32);
        self.outputs.push(output * size_of::<Cx<V>>() as u32);
        self.twiddles.extend(twiddle);
    }

    pub fn table_bytes(&self) -> usize {
        let circle = self.any_prime.as_ref().map_or(0, AnyPrime::table_bytes);
        2 * bytes_of(&self.inputs) + bytes_of(&self.twiddles) + circle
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

    /// Runs the pass within the strip.
    pub unsafe fn in_place(&self, strip: Strip<V>, ahead: &mut Prefetch) {
        let legs = self.legs(strip);
        // SAFETY: the module's contract.
        unsafe {
            match (&self.any_prime, self.twiddles.is_empty()) {
                (Some(prime), is_plain) => V::enter(
                    #[inline(always)]
                    move || {
                        for (first, column) in (0..legs.count)
                            .step_by(self.radix)
                            .flat_map(|first| (0..strip.columns).map(move |c| (first, c)))
                        {
                            prime.dft(
                                #[inline(always)]
                                |j| {
                                    if is_plain {
                                        legs.plain()(column, first, j)
                                    } else {
                                        legs.twiddled()(column, first, j)
                                    }
                                },
                                #[inline(always)]
                                |k, y| legs.into_strip()(column, first + k, y),
                            );
                        }
                    },
                ),
                (None, true) => {
                    entered!(plain R = self.radix, legs.run::<R>(legs.plain(), legs.into_strip(), ahead))
                }
                (None, false) => entered!(twiddled R = self.radix, {
                    let legs = Legs { outputs: legs.inputs, ..legs };
                    legs.run::<R>(legs.twiddled(), legs.into_strip(), ahead)
                }),
            }
        }
    }

    /// Runs the pass, which is the first, from `rows` of main memory into the strip.
    pub unsafe fn load(
        &self,
        from: Inlet<V::Real>,
        rows: &[u32],
        width: usize,
        strip: Strip<V>,
        ahead: &mut Prefetch,
    ) {
        let (legs, rows) = (self.legs(strip), rows.as_ptr());
        macro_rules! load {
            ($layout:ident, |$x:ident, $row:ident| $input:expr) => {
                entered!(plain R = self.radix, legs.run::<R>(
                    #[inline(always)]
                    |column, first, j| {
                        let $row = *rows.add(first + j) as usize;
                        let at = from.rows.assume(Layout::$layout).offset(first_of::<V>(column, width));
                        let $x = at.row($row).load::<V>();
                        $input
                    },
                    legs.into_strip(),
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

    /// Runs the pass, which is the last, from the strip into `rows` of main memory.
    pub unsafe fn store(
        &self,
        strip: Strip<V>,
        rows: &[u32],
        width: usize,
        to: Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        let (legs, rows) = (self.legs(strip), rows.as_ptr());
        macro_rules! store {
            ($kind:ident, $layout:ident, $scale:expr) => {
                entered!($kind R = self.radix, legs.run::<R>(
                    legs.$kind(),
                    #[inline(always)]
                    |column, leg, y| {
                        let at = to.rows.assume(Layout::$layout).offset(first_of::<V>(column, width));
                        Output { rows: at, scale: $scale }.store(at.row(*rows.add(leg) as usize), y);
                    },
                    ahead,
                ))
            };
        }
        // SAFETY: the module's contract.
        unsafe {
            match (self.twiddles.is_empty(), to.scale) {
                (true, None) => store!(plain, Interleaved, None),
                (true, Some(scale)) => store!(plain, Exchanged, Some(scale)),
                (false, None) => store!(twiddled, Interleaved, None),
                (false, Some(scale)) => store!(twiddled, Exchanged, Some(scale)),
            }
        }
    }

    #[inline(always)]
    fn legs(&self, strip: Strip<V>) -> Legs<V> {
        let (inputs, outputs) = (self.inputs.as_ptr(), self.outputs.as_ptr());
        Legs { strip, count: self.inputs.len(), inputs, outputs, twiddles: self.twiddles.as_ptr() }
    }
}

/// A pass's tables on one strip. They are raw so that a leg's offset is read where it is used:
/// there are too few registers to keep them.
#[derive(Clone, Copy)]
struct Legs<V: Vector> {
    strip: Strip<V>,
    count: usize,
    inputs: *const u32,
    outputs: *const u32,
    twiddles: *const Complex<V::Real>,
}

impl<V: Vector> Legs<V> {
    /// `load(column, first, j)` gives input `j` of the butterfly whose first leg is `first`.
    #[inline(always)]
    fn run<const R: usize>(
        self,
        load: impl Fn(usize, usize, usize) -> Cx<V>,
        store: impl Fn(usize, usize, Cx<V>),
        ahead: &mut Prefetch,
    ) {
        let mut first = 0;
        while first < self.count {
            for column in 0..self.strip.columns {
                ahead.step::<V>(R * size_of::<Cx<V>>());
                dft::<V, R>(
                    #[inline(always)]
                    |j| load(column, first, j),
                    #[inline(always)]
                    |k, y| store(column, first + k, y),
                );
            }
            first += R;
        }
    }

    #[inline(always)]
    unsafe fn plain(self) -> impl Fn(usize, usize, usize) -> Cx<V> {
        std::convert::identity(
            #[inline(always)]
            // SAFETY: the module's contract.
            move |column, first, j| unsafe {
                *self.strip.column(column).byte_add(*self.inputs.add(first + j) as usize)
            },
        )
    }

    #[inline(always)]
    unsafe fn twiddled(self) -> impl Fn(usize, usize, usize) -> Cx<V> {
        std::convert::identity(
            #[inline(always)]
            // SAFETY: the module's contract.
            move |column, first, j| unsafe {
                let x = self.plain()(column, first, j);
                if j == 0 { x } else { x.times(Cx::splat(*self.twiddles.add(first + j))) }
            },
        )
    }

    #[inline(always)]
    unsafe fn into_strip(self) -> impl Fn(usize, usize, Cx<V>) {
        std::convert::identity(
            #[inline(always)]
            // SAFETY: the module's contract.
            move |column, leg, y| unsafe {
                *self.strip.column(column).byte_add(*self.outputs.add(leg) as usize) = y;
            },
        )
    }
}
