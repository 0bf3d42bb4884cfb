//! Transforms and filters.

use cellrt::Norm;
use cellrt_shared::{Request, Response, Verb};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::array::{Array, Precision, empty, overlap};
use crate::pool::Pool;
use crate::{LONG, Runtime, work};

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen)]
pub struct Plan(Box<dyn Run>);

#[pymethods]
impl Plan {
    /// With `gains` or `taps` it is a filter. They must be packed, and of the plan's precision.
    #[new]
    #[pyo3(signature = (shape, is_real, is_double, runtime, *, axes=None, norm="backward", gains=None, taps=None))]
    #[allow(clippy::too_many_arguments, reason = "Python names them")]
    fn new(
        py: Python,
        shape: Vec<usize>,
        is_real: bool,
        is_double: bool,
        runtime: Option<PyRef<Runtime>>,
        axes: Option<Vec<usize>>,
        norm: &str,
        gains: Option<&Object>,
        taps: Option<&Object>,
    ) -> PyResult<Self> {
        let norm = match norm {
            "backward" => Norm::Backward,
            "ortho" => Norm::Ortho,
            "forward" => Norm::Forward,
            _ => {
                return Err(PyValueError::new_err(format!(
                    r#"norm must be "backward", "ortho" or "forward", not {norm:?}"#
                )));
            }
        };
        let request =
            Request { shape, axes, is_real, norm, runtime: runtime.map(|it| it.0.clone()) };
        Ok(Self(match is_double {
            true => Box::new(Typed::<f64>::new(py, request, gains, taps)?),
            false => Box::new(Typed::<f32>::new(py, request, gains, taps)?),
        }))
    }

    /// The result, in `out` or a new array, or `None` if the kernels cannot take these arrays as they are.
    #[pyo3(signature = (x, out, is_inverse, /))]
    fn run<'py>(
        &self,
        x: &Object<'py>,
        out: Option<Object<'py>>,
        is_inverse: bool,
    ) -> PyResult<Option<Object<'py>>> {
        self.0.run(x, out, is_inverse)
    }

    fn __repr__(&self) -> String {
        self.0.recipe()
    }
}

/// A plan in either precision.
trait Run: Send + Sync {
    fn run<'py>(
        &self,
        x: &Object<'py>,
        out: Option<Object<'py>>,
        is_inverse: bool,
    ) -> PyResult<Option<Object<'py>>>;
    fn recipe(&self) -> String;
}

/// The shape and strides of an input that is not packed.
type View = Option<(Vec<usize>, Vec<isize>)>;

struct Typed<T: Precision> {
    request: Request,
    /// Never called, so its working memory stays untouched. Its clones share its tables.
    original: cellrt_shared::Plan<T>,
    /// What a call does that is no inverse.
    verb: Verb,
    pool: Pool<(View, cellrt_shared::Plan<T>)>,
}

impl<T: Precision> Typed<T> {
    fn new(
        py: Python,
        request: Request,
        gains: Option<&Object>,
        taps: Option<&Object>,
    ) -> PyResult<Self> {
        let response = match (gains, taps) {
            (None, None) => None,
            (Some(gains), _) => {
                Some(Array::<T>::of(gains, 2).and_then(|it| it.reals()).map(Response::Gains))
            }
            (_, Some(taps)) => {
                let taps = Array::of(taps, if request.is_real { 1 } else { 2 });
                Some(taps.and_then(|it| Some(Response::Taps(it.shape(), it.reals()?))))
            }
        };
        let response = response
            .map(|it| it.ok_or_else(|| PyTypeError::new_err("the response does not suit the plan")))
            .transpose()?;
        let verb = if response.is_some() { Verb::Apply } else { Verb::Forward };
        let original = work(py, LONG, || {
            response.map_or_else(|| request.transform(), |it| request.filter(it))
        })?;
        Ok(Self { request, original, verb, pool: Pool::new() })
    }

    /// A plan for one view as a whole, its `batch` axes included.
    fn plan_for(&self, view: &View) -> cellrt::Result<cellrt_shared::Plan<T>> {
        let Some((shape, strides)) = view else { return Ok(self.original.clone()) };
        let batch = shape.len() - self.request.shape.len();
        let axes = Some(self.request.axes().iter().map(|axis| batch + axis).collect());
        Request { shape: shape.clone(), axes, ..self.request.clone() }.strided(strides)
    }
}

impl<T: Precision> Run for Typed<T> {
    fn run<'py>(
        &self,
        x: &Object<'py>,
        out: Option<Object<'py>>,
        is_inverse: bool,
    ) -> PyResult<Option<Object<'py>>> {
        let (py, [before, after]) = (x.py(), self.original.arrays());
        let (verb, from, to) =
            if is_inverse { (Verb::Inverse, after, before) } else { (self.verb, before, after) };
        let takes_strides = matches!(self.original, cellrt_shared::Plan::Fft(_));
        let input = Array::<T>::of(x, from.1).filter(|it| it.is_packed() || takes_strides);
        let Some((batch, input)) =
            input.and_then(|it| Some((it.shape().strip_suffix(from.0)?, it)))
        else {
            return Ok(None);
        };
        let out = out.map_or_else(|| empty(T::dtype(py, to.1), batch, to.0), Ok)?;
        let output = Array::<T>::of(&out, to.1)
            .filter(|it| it.is_target() && it.shape().strip_suffix(to.0) == Some(batch));
        let Some((source, target)) = output.map(|it| (input.span(), it.span())) else {
            return Ok(None);
        };
        let is_in_place = overlap(source, target);
        if is_in_place
            && !(std::ptr::eq(source, target)
                && input.is_packed()
                && self.original.works_in_place())
        {
            return Ok(None);
        }
        let view =
            (!input.is_packed()).then(|| (input.shape().to_vec(), input.strides().collect()));
        // SAFETY: both arrays are alive, and are apart unless only one is borrowed.
        let (source, target) = unsafe { ((!is_in_place).then(|| &*source), &mut *target) };
        self.pool.lend(
            |(its, _)| *its == view,
            || work(py, LONG, || Ok((view.clone(), self.plan_for(&view)?))),
            |(_, plan)| work(py, target.len(), || plan.call(verb, source, target)),
        )?;
        Ok(Some(out))
    }

    fn recipe(&self) -> String {
        format!("{:?}", self.original)
    }
}
