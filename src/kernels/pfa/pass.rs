//! One pass of butterflies over a strip, steered by a table.

use super::Inlet;
use super::any_prime::AnyPrime;
use super::sites::{Kind, Leg, Site, Sites};
use crate::eib::Prefetch;
use crate::kernels::butterfly::dft;
use crate::kernels::complex::Cx;
use crate::kernels::costs::Costs;
use crate::kernels::lanes::code_for;
use crate::kernels::points::{Layout, Output};
use crate::kernels::strip::{Strip, first_of, second_half};
use crate::simd::{Real, Vector};

type InPlace<V> = unsafe fn(&Pass<V>, &Strip<V>, &mut Prefetch);
/// These run the first pass from main memory into the strip, and the last one back, for some columns.
pub type Load<V> =
    unsafe fn(&Pass<V>, &Inlet<<V as Vector>::Real>, usize, &Strip<V>, &mut Prefetch);
pub type Store<V> =
    unsafe fn(&Pass<V>, &Strip<V>, usize, &Output<<V as Vector>::Real>, &mut Prefetch);

/// The functions of one radix. Not every register has all.
struct Code<V: Vector> {
    in_place: InPlace<V>,
    /// From interleaved points, from those with twiddles, and from exchanged ones.
    loads: Option<[Load<V>; 3]>,
    /// To interleaved points, and scaled to exchanged ones.
    stores: Option<[Store<V>; 2]>,
}

pub struct Pass<V: Vector> {
    radix: usize,
    is_twiddled: bool,
    sites: Sites<V>,
    code: Code<V>,
    /// The butterfly of a radix that has no code of its own.
    any_prime: Option<AnyPrime<V::Real>>,
}

impl<V: Vector> Pass<V> {
    pub fn new(radix: usize, is_twiddled: bool, legs: &[Leg<V::Real>]) -> Self {
        let has_code = Costs::of(V::REGISTERS).has_code(radix, is_twiddled);
        let code = match (has_code, is_twiddled) {
            (false, _) => Code { in_place: Self::of_any_prime, loads: None, stores: None },
            (true, false) => Self::code::<false>(radix),
            (true, true) => Self::code::<true>(radix),
        };
        let (sites, any_prime) =
            (Sites::new(radix, is_twiddled, legs), (!has_code).then(|| AnyPrime::new(radix)));
        Self { radix, is_twiddled, sites, code, any_prime }
    }

    fn code<const TWIDDLED: bool>(radix: usize) -> Code<V> {
        code_for!(Code<V>: R = radix, [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
        if Costs::of(V::REGISTERS).has_code(R, TWIDDLED), Code {
            in_place: Self::within::<R, TWIDDLED>,
            loads: match V::IS_TUNED && !TWIDDLED {
                true => Some([Self::load::<R, false, false>, Self::load::<R, true, false>, Self::load::<R, false, true>]),
                false => None,
            },
            stores: match V::IS_TUNED {
                true => Some([Self::store::<R, TWIDDLED, false>, Self::store::<R, TWIDDLED, true>]),
                false => None,
            },
        })
    }

    pub fn table_bytes(&self) -> usize {
        self.sites.bytes() + self.any_prime.as_ref().map_or(0, AnyPrime::table_bytes)
    }

    #[inline(always)]
    pub fn loader(&self, from: &Inlet<V::Real>) -> Option<Load<V>> {
        let loads = self.code.loads.as_ref()?;
        match (from.rows.start.layout, from.twiddles) {
            (Layout::Interleaved, twiddles) => Some(loads[usize::from(twiddles.is_some())]),
            (Layout::Exchanged, None) => Some(loads[2]),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn storer(&self, to: &Output<V::Real>) -> Option<Store<V>> {
        let stores = self.code.stores.as_ref()?;
        match (to.rows.start.layout, to.scale) {
            (Layout::Interleaved, None) => Some(stores[0]),
            (Layout::Exchanged, _) => Some(stores[1]),
            _ => None,
        }
    }

    /// Runs the pass within the strip.
    #[inline(always)]
    pub unsafe fn in_place(&self, strip: &Strip<V>, ahead: &mut Prefetch) {
        // SAFETY: the module's contract.
        unsafe { (self.code.in_place)(self, strip, ahead) }
    }

    /// `store` gets each output with its number of the kind `to`.
    #[inline(always)]
    unsafe fn butterflies<const R: usize, const ACROSS: bool>(
        &self,
        &strip: &Strip<V>,
        load: impl Fn(Site<V>, usize) -> Cx<V>,
        to: Kind,
        store: impl Fn(Site<V>, usize, Cx<V>),
        ahead: &mut Prefetch,
    ) {
        self.sites.visit(
            R,
            strip,
            ACROSS,
            #[inline(always)]
            |site| {
                // A trip down columns has few passes but those that load and store, so they ask for more.
                ahead.step::<V>(R * size_of::<Cx<V>>() * if ACROSS { 3 } else { 2 } / 2);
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

    unsafe fn within<const R: usize, const TWIDDLED: bool>(
        &self,
        strip: &Strip<V>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    self.butterflies::<R, false>(
                        strip,
                        #[inline(always)]
                        |site, j| site.input(j, TWIDDLED),
                        Kind::Output,
                        #[inline(always)]
                        |site, at, y| *site.element(at) = y,
                        ahead,
                    )
                },
            );
        }
    }

    unsafe fn of_any_prime(&self, &strip: &Strip<V>, _: &mut Prefetch) {
        let prime = self.any_prime.as_ref().expect("the pass has no other code");
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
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
                                |j| site.input(j, self.is_twiddled),
                                #[inline(always)]
                                |k, y| *site.element(site.get(Kind::Output, k)) = y,
                            )
                        },
                    );
                },
            );
        }
    }

    unsafe fn load<const R: usize, const TWIDDLED: bool, const EXCHANGED: bool>(
        &self,
        from: &Inlet<V::Real>,
        width: usize,
        strip: &Strip<V>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let rows = from.rows.assume(Layout::paired(EXCHANGED));
                    let (twiddles, second) =
                        (from.twiddles.unwrap_or(std::ptr::null()), second_half::<V>(width));
                    self.butterflies::<R, true>(
                        strip,
                        #[inline(always)]
                        |site, j| {
                            let row = site.get(Kind::InputPoint, j);
                            let x = rows
                                .offset(first_of::<V>(site.column, width))
                                .row(row)
                                .load_halves::<V>(second);
                            if TWIDDLED { x.times(Cx::splat(*twiddles.add(row))) } else { x }
                        },
                        Kind::Output,
                        #[inline(always)]
                        |site, at, y| *site.element(at) = y,
                        ahead,
                    )
                },
            );
        }
    }

    unsafe fn store<const R: usize, const TWIDDLED: bool, const EXCHANGED: bool>(
        &self,
        strip: &Strip<V>,
        width: usize,
        to: &Output<V::Real>,
        ahead: &mut Prefetch,
    ) {
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let scale = EXCHANGED.then_some(to.scale.unwrap_or(Real::nearest(1.0)));
                    let to = Output { rows: to.rows.assume(Layout::paired(EXCHANGED)), scale };
                    self.butterflies::<R, true>(
                        strip,
                        #[inline(always)]
                        |site, j| site.input(j, TWIDDLED),
                        Kind::OutputPoint,
                        #[inline(always)]
                        |site, row, y| {
                            let at = to.rows.offset(first_of::<V>(site.column, width)).row(row);
                            at.store_halves(to.scaled(y), second_half::<V>(width));
                        },
                        ahead,
                    )
                },
            );
        }
    }
}
