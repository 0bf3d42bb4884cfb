//! One type for every kind of plan, for languages that choose the kind at run time.

use bytemuck::{cast_slice, cast_slice_mut};
use cellrt::{Complex, Error, Fft, Filter, Float, Norm, RealFft, RealFilter, Result, Runtime};

/// What a plan is for.
#[derive(Clone)]
pub struct Request {
    /// Of one array of samples.
    pub shape: Vec<usize>,
    /// The axes to transform, unless it is all. A filter takes all.
    pub axes: Option<Vec<usize>>,
    /// Whether the samples are real.
    pub is_real: bool,
    /// A filter is not affected.
    pub norm: Norm,
    /// Without one, the plan runs on the calling thread.
    pub runtime: Option<Runtime>,
}

/// What a filter does. Complex numbers are pairs of reals.
#[derive(Clone, Copy)]
pub enum Response<'a, T> {
    /// A factor for each bin.
    Gains(&'a [T]),
    /// The shape of the taps, and the taps.
    Taps(&'a [usize], &'a [T]),
}

/// What a call does.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the plans' methods")]
pub enum Verb {
    Forward,
    Inverse,
    Apply,
}

/// A plan whose arrays are slices of reals.
#[derive(Clone, Debug)]
#[allow(missing_docs, clippy::large_enum_variant, reason = "they are the library's plans")]
pub enum Plan<T: Float> {
    Fft(Fft<T>),
    RealFft(RealFft<T>),
    Filter(Filter<T>),
    RealFilter(RealFilter<T>),
}

impl Request {
    /// The axes to transform.
    pub fn axes(&self) -> Vec<usize> {
        self.axes.clone().unwrap_or_else(|| (0..self.shape.len()).collect())
    }

    /// Plans a transform.
    pub fn transform<T: Float>(&self) -> Result<Plan<T>> {
        Ok(self.placed(match self.is_real {
            true => Plan::RealFft(RealFft::along(&self.shape, &self.axes())?.norm(self.norm)),
            false => Plan::Fft(Fft::along(&self.shape, &self.axes())?.norm(self.norm)),
        }))
    }

    /// Plans a complex transform from an input with these strides to a packed output.
    pub fn strided<T: Float>(&self, strides: &[isize]) -> Result<Plan<T>> {
        let packed =
            (1..=self.shape.len()).map(|i| self.shape[i..].iter().product::<usize>() as isize);
        // Until it has an axis to transform, a plan has no tables to throw away.
        let fft = Fft::along(&self.shape, &[])?.strides(strides, &packed.collect::<Vec<_>>())?;
        Ok(self.placed(Plan::Fft(fft.axes(&self.axes())?.norm(self.norm))))
    }

    /// Plans a filter.
    pub fn filter<T: Float>(&self, response: Response<T>) -> Result<Plan<T>> {
        if self.axes.is_some() {
            return Err(Error::Unsupported { what: "a filter works along all its axes" });
        }
        let shape = &self.shape;
        Ok(self.placed(match (response, self.is_real) {
            (Response::Gains(gains), true) => Plan::RealFilter(Filter::new(shape, pairs(gains))?),
            (Response::Gains(gains), false) => Plan::Filter(Filter::new(shape, pairs(gains))?),
            (Response::Taps(lens, taps), true) => {
                Plan::RealFilter(Filter::from_kernel(shape, lens, taps)?)
            }
            (Response::Taps(lens, taps), false) => {
                Plan::Filter(Filter::from_kernel(shape, lens, pairs(taps))?)
            }
        }))
    }

    fn placed<T: Float>(&self, plan: Plan<T>) -> Plan<T> {
        let Some(runtime) = &self.runtime else { return plan };
        match plan {
            Plan::Fft(plan) => Plan::Fft(plan.on(runtime)),
            Plan::RealFft(plan) => Plan::RealFft(plan.on(runtime)),
            Plan::Filter(plan) => Plan::Filter(plan.on(runtime)),
            Plan::RealFilter(plan) => Plan::RealFilter(plan.on(runtime)),
        }
    }
}

fn pairs<T: Float>(reals: &[T]) -> &[Complex<T>] {
    cast_slice(reals)
}

impl<T: Float> Plan<T> {
    /// The shape of one array before a forward transform or a filter and after it, each with the reals of an element.
    #[inline]
    pub fn arrays(&self) -> [(&[usize], usize); 2] {
        match self {
            Self::Fft(plan) => [(plan.shape(), 2); 2],
            Self::RealFft(plan) => [(plan.shape(), 1), (plan.bins_shape(), 2)],
            Self::Filter(plan) => [(plan.shape(), 2); 2],
            Self::RealFilter(plan) => [(plan.shape(), 1); 2],
        }
    }

    /// Whether input and output may be the same array.
    pub fn works_in_place(&self) -> bool {
        !matches!(self, Self::RealFft(_))
    }

    /// Makes a call on whole elements. Without an input it is in place.
    #[inline(always)]
    pub fn call(&mut self, verb: Verb, input: Option<&[T]>, output: &mut [T]) -> Result<()> {
        use Verb::{Apply, Forward, Inverse};
        let refuse = |what| Err(Error::Unsupported { what });
        match (self, verb, input) {
            (Self::Fft(it), Forward, Some(x)) => it.forward(pairs(x), cast_slice_mut(output)),
            (Self::Fft(it), Inverse, Some(x)) => it.inverse(pairs(x), cast_slice_mut(output)),
            (Self::Fft(it), Forward, None) => it.forward_in_place(cast_slice_mut(output)),
            (Self::Fft(it), Inverse, None) => it.inverse_in_place(cast_slice_mut(output)),
            (Self::RealFft(it), Forward, Some(x)) => it.forward(x, cast_slice_mut(output)),
            (Self::RealFft(it), Inverse, Some(x)) => it.inverse(pairs(x), output),
            (Self::RealFft(_), Forward | Inverse, None) => {
                refuse("a real transform cannot work in place")
            }
            (Self::Filter(it), Apply, Some(x)) => it.apply(pairs(x), cast_slice_mut(output)),
            (Self::Filter(it), Apply, None) => it.apply_in_place(cast_slice_mut(output)),
            (Self::RealFilter(it), Apply, Some(x)) => it.apply(x, output),
            (Self::RealFilter(it), Apply, None) => it.apply_in_place(output),
            (_, Apply, _) => refuse("the plan is a transform, and no filter"),
            _ => refuse("the plan is a filter, and no transform"),
        }
    }
}
