//! Real transforms of an even length. Neighbouring samples are the two parts of one point, so a complex
//! transform of half the length gives the spectra of the even and of the odd samples, *tangled*. One
//! pass over each bin and its mirror image tells them apart and joins them.

use std::fmt;
use std::sync::Arc;

use num_complex::Complex;

use super::complex::Cx;
use super::compound::dealt;
use super::line::Line;
use super::planner::{by_count, packed, plan};
use super::points::Points;
use super::roots::Roots;
use super::schedule::{Batch, Host, Schedule};
use super::table::{Memory, bytes_of, table};
use super::tour::{fits, fitting, of_line};
use crate::Result;
use crate::eib::Prefetch;
use crate::simd::{Portable, Real, Simd, Vector, WithVector};
use crate::spe::Runtime;

/// The pass between `half` tangled points and `half + 1` bins. They may be the same memory.
trait Tangle<T>: Send + Sync {
    fn half(&self) -> usize;
    fn bytes(&self) -> usize;
    unsafe fn run(&self, is_inverse: bool, from: *mut T, to: *mut T, scale: T);
}

/// −i·exp(−2πi·k/n) for `k` from 1 to `half / 2`: as many as fill vectors, and the rest.
struct Twiddles<V: Vector> {
    half: usize,
    vectors: Vec<Cx<V>>,
    rest: Vec<Cx<Portable<V::Real, 1>>>,
}

fn tangle<T: Real>(half: usize, simd: Simd) -> Result<Arc<dyn Tangle<T>>> {
    struct Plan(usize);
    impl<T: Real> WithVector<T> for Plan {
        type Output = Result<Arc<dyn Tangle<T>>>;
        unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output {
            let (half, roots) = (self.0, Roots::of_any(4 * self.0)?);
            let (count, rest) = (half / 2 / V::LANES, half / 2 % V::LANES);
            let (vectors, others) = ((1..).step_by(V::LANES), 1 + count * V::LANES..);
            // SAFETY: the caller's promise.
            unsafe {
                let vectors = table(count, vectors.map(|k| roots.vector::<V>(2 * k + half, 2)))?;
                let rest = table(rest, others.map(|k| roots.vector(2 * k + half, 2)))?;
                Ok(Arc::new(Twiddles { half, vectors, rest }))
            }
        }
    }
    simd.with_widest(Plan(half))
}

impl<V: Vector> Tangle<V::Real> for Twiddles<V> {
    fn half(&self) -> usize {
        self.half
    }

    fn bytes(&self) -> usize {
        bytes_of(&self.vectors) + bytes_of(&self.rest)
    }

    unsafe fn run(&self, is_inverse: bool, from: *mut V::Real, to: *mut V::Real, scale: V::Real) {
        let (half, first) = (self.half, 1 + self.vectors.len() * V::LANES);
        // SAFETY: the module's contract.
        unsafe {
            V::enter(
                #[inline(always)]
                move || {
                    let [from, to] = [from, to].map(|it| Points::interleaved(it));
                    let Complex { re, im } = from.get();
                    if is_inverse {
                        let top = from.offset(half).get().re;
                        to.set(Complex::new((re + top) * scale, (re - top) * scale));
                        mirror::<_, true>(&self.vectors, [1, half], [from, to], scale);
                        mirror::<_, true>(&self.rest, [first, half], [from, to], scale);
                    } else {
                        let (zero, halved) = (Real::nearest(0.0), scale * Real::nearest(0.5));
                        to.set(Complex::new((re + im) * scale, zero));
                        to.offset(half).set(Complex::new((re - im) * scale, zero));
                        mirror::<_, false>(&self.vectors, [1, half], [from, to], halved);
                        mirror::<_, false>(&self.rest, [first, half], [from, to], halved);
                    }
                },
            );
        }
    }
}

/// The butterflies of each bin `k` from `first` on with bin `half - k`.
#[inline(always)]
unsafe fn mirror<V: Vector, const INVERSE: bool>(
    twiddles: &[Cx<V>],
    [first, half]: [usize; 2],
    [from, to]: [Points<V::Real>; 2],
    scale: V::Real,
) {
    for (i, w) in twiddles.iter().enumerate() {
        let low = first + i * V::LANES;
        let high = half - low - (V::LANES - 1);
        // SAFETY: the module's contract.
        unsafe {
            let (a, b) = (from.offset(low).load::<V>(), from.offset(high).load::<V>().reversed());
            // The sum and the difference of one and the other's conjugate.
            let (sum, difference) =
                (Cx { re: a.re + b.re, im: a.im - b.im }, Cx { re: a.re - b.re, im: a.im + b.im });
            let turned = if INVERSE {
                difference.exchanged().times(*w).exchanged()
            } else {
                difference.times(*w)
            };
            let (scale, sum) = (V::splat(scale), sum.scaled(V::splat(scale)));
            let mirrored = Cx {
                re: turned.re.neg_mul_add(scale, sum.re),
                im: turned.im.mul_sub(scale, sum.im),
            };
            to.offset(high).store(mirrored.reversed());
            to.offset(low).store(turned.mul_add(scale, sum));
        }
    }
}

/// One direction of a real transform, around a complex one.
#[derive(Clone)]
pub struct Halved<T, Inner> {
    tangle: Arc<dyn Tangle<T>>,
    is_inverse: bool,
    inner: Inner,
}

/// Transforms a batch of interleaved rows, a few at a time. The output is not the input.
#[inline(always)]
unsafe fn run<T: Real>(
    (tangle, is_inverse): (&dyn Tangle<T>, bool),
    batch: &Batch<T>,
    together: usize,
    mut inner: impl FnMut(&Batch<T>) -> Result<()>,
) -> Result<()> {
    let (one, mut first) = (T::nearest(1.0), 0);
    while first < batch.count {
        let some = batch.part(first, together);
        let pass = |from: Batch<T>| {
            for row in 0..some.count {
                let [from, to] =
                    [from.inputs(), some.outputs().rows].map(|it| it.row(row).planes[0]);
                // SAFETY: the module's contract.
                unsafe { tangle.run(is_inverse, from, to, batch.scale.unwrap_or(one)) };
            }
        };
        if is_inverse {
            pass(some);
            // A line has its fastest code for an inverse that is scaled.
            let in_place = Batch::in_place(some.output.exchanged(), some.count, some.strides[1]);
            inner(&Batch { scale: Some(one), ..in_place })?;
        } else {
            inner(&Batch { scale: None, ..some })?;
            pass(Batch::in_place(some.output, some.count, some.strides[1]));
        }
        first += some.count;
    }
    Ok(())
}

impl<T: Real> Line<T> for Halved<T, Arc<dyn Line<T>>> {
    fn len(&self) -> usize {
        self.tangle.half()
    }

    fn lens(&self) -> [usize; 2] {
        [self.is_inverse, !self.is_inverse].map(|are_bins| self.len() + usize::from(are_bins))
    }

    fn scratch(&self) -> usize {
        self.inner.scratch()
    }

    fn table_bytes(&self) -> usize {
        self.inner.table_bytes() + self.tangle.bytes()
    }

    fn abreast(&self) -> usize {
        self.inner.abreast()
    }

    unsafe fn transform(&self, batch: &Batch<T>, scratch: *mut T, ahead: &mut Prefetch) {
        let together = if batch.count > 1 { self.abreast() } else { 1 };
        // SAFETY: the module's contract.
        let done = unsafe {
            run((&*self.tangle, self.is_inverse), batch, together, |some| {
                self.inner.transform(some, scratch, ahead);
                Ok(())
            })
        };
        done.expect("a line cannot fail");
    }
}

/// Beyond a local store, the SPEs share the complex transform and the calling thread does the rest.
impl<T: Real> Schedule<T> for Halved<T, Box<dyn Schedule<T>>> {
    unsafe fn run(&mut self, batch: &Batch<T>) -> Result<()> {
        // SAFETY: the module's contract.
        unsafe { run((&*self.tangle, self.is_inverse), batch, 1, |one| self.inner.run(one)) }
    }

    fn fork(&self, runtime: Option<&Runtime>) -> Result<Box<dyn Schedule<T>>> {
        let (tangle, inner) = (self.tangle.clone(), self.inner.fork(runtime)?);
        Ok(Box::new(Self { tangle, is_inverse: self.is_inverse, inner }))
    }

    fn reserve(&mut self, _in_place: bool) -> Result<()> {
        self.inner.reserve(self.is_inverse)
    }

    fn memory(&self) -> Memory {
        Memory { tables: self.tangle.bytes(), ..Memory::default() } + self.inner.memory()
    }
}

impl<T, Inner: fmt::Display> fmt::Display for Halved<T, Inner> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pairs of samples ({})", self.inner)
    }
}

/// The forward and the inverse transform of `2 · half` samples, if a local store holds them.
pub fn lines<T: Real>(half: usize, host: Host) -> Result<Option<[Arc<dyn Line<T>>; 2]>> {
    let Some(inner) = fitting::<T>(half, host.count, host)? else { return Ok(None) };
    let tangle = tangle(half, host.simd)?;
    let both = [false, true].map(|is_inverse| {
        Arc::new(Halved { tangle: tangle.clone(), is_inverse, inner: inner.clone() })
            as Arc<dyn Line<T>>
    });
    Ok(both.iter().all(|line| fits(&**line, host)).then_some(both))
}

/// Plans both directions for rows of `2 · half` samples. A batch counts those as `half` points.
pub fn plan_real<T: Real>(half: usize, host: Host) -> Result<[Box<dyn Schedule<T>>; 2]> {
    by_count(half, host, |host| {
        if let Some(lines) = lines(half, host)? {
            let [forward, inverse] = lines.map(|line| of_line(line, host));
            return Ok([forward?, inverse?]);
        }
        let (forward, tangle) = (plan(&packed(&[half]), host)?, tangle(half, host.simd)?);
        let both = [(true, forward.fork(host.runtime)?), (false, forward)];
        let [inverse, forward] = both.map(|(is_inverse, inner)| {
            let one = Halved { tangle: tangle.clone(), is_inverse, inner };
            dealt(Box::new(one), half, host.runtime)
        });
        Ok([forward?, inverse?])
    })
}
