//! One pass of butterflies over a strip, steered by a table.

use super::Inlet;
use super::any_prime::AnyPrime;
use super::sites::{Kind, Leg, Site, Sites};
use crate::eib::Prefetch;
use crate::kernels::butterfly::dft;
use crate::kernels::complex::Cx;
use crate::kernels::costs::Costs;
use crate::kernels::lanes::with_radix;
use crate::kernels::points::{Layout, Output};
use crate::kernels::strip::{Strip, first_of, second_half};
use crate::simd::{Real, Vector};

/// Evaluates `$body` inside the instruction set, with `$R` set to the pass's radix.
macro_rules! entered {
    (plain $R:ident = $radix:expr, $body:expr) => {
        entered!($R = $radix, false, $body)
    };
    (twiddled $R:ident = $radix:expr, $body:expr) => {
        entered!($R = $radix, true, $body)
    };
    ($R:ident = $radix:expr, $is_twiddled:literal, $body:expr) => {
        with_radix!(
            $R = $radix,
            [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] if Costs::of(V::REGISTERS).has_code($R, $is_twiddled),
            V::enter(
                #[inline(always)]
                move || $body
            )
        )
    };
}

pub struct Pass<V: Vector> {
    radix: usize,
    is_twiddled: bool,
    sites: Sites<V>,
    /// The butterfly of a radix that has no code of its own.
    any_prime: Option<AnyPrime<V::Real>>,
}

impl<V: Vector> Pass<V> {
    pub fn new(radix: usize, is_twiddled: bool, legs: &[Leg<V::Real>]) -> Self {
        let any_prime =
            (!Costs::of(V::REGISTERS).has_code(radix, is_twiddled)).then(|| AnyPrime::new(radix));
        Self { radix, is_twiddled, sites: Sites::new(radix, is_twiddled, legs), any_prime }
    }

    pub fn table_bytes(&self) -> usize {
        self.sites.bytes() + self.any_prime.as_ref().map_or(0, AnyPrime::table_bytes)
    }

    pub fn can_load(&self, from: Inlet<V::Real>) -> bool {
        let kind = (from.rows.start.layout, from.twiddles);
        self.any_prime.is_none()
            && matches!(kind, (Layout::Interleaved, _) | (Layout::Exchanged, None))
    }

    pub fn can_store(&self, to: Output<V::Real>) -> bool {
        let kind = (to.rows.start.layout, to.scale);
        self.any_prime.is_none()
            && matches!(kind, (Layout::Interleaved, None) | (Layout::Exchanged, _))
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
        self.sites.visit(
            R,
            strip,
            across,
            #[inline(always)]
            |site| {
                // A trip down columns has few passes but those that load and store, so they ask for more.
                ahead.step::<V>(R * size_of::<Cx<V>>() * if across { 3 } else { 2 } / 2);
                // SAFETY: the module's contract.
                let places = unsafe { site.all(to) };
                dft::<_, R>(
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
                        self.sites.visit(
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
                        let $x = at.row($row).load_halves::<V>(second_half::<V>(width));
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
                        at.row(row).store_halves(Output { rows: at, scale: $scale }.scaled(y), second_half::<V>(width));
                    },
                    ahead,
                ))
            };
        }
        // SAFETY: the module's contract.
        unsafe {
            let scale = to.scale.unwrap_or(Real::nearest(1.0));
            match (self.is_twiddled, to.rows.start.layout) {
                (false, Layout::Interleaved) => store!(plain, Interleaved, None),
                (false, _) => store!(plain, Exchanged, Some(scale)),
                (true, Layout::Interleaved) => store!(twiddled, Interleaved, None),
                (true, _) => store!(twiddled, Exchanged, Some(scale)),
            }
        }
    }
}
