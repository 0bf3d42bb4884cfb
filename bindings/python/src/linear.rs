//! Matrix products, and linear convolution.

use cellrt::{Complex, MatMut, MatRef, Matmul, Mode, Sample};
use numpy::{Element, PyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::array::{Array, Precision, overlap};
use crate::pool::Pool;
use crate::{Runtime, exception, work};

type Object<'py> = Bound<'py, PyAny>;

/// Multiplies on a runtime, or on the calling thread.
#[pyclass(frozen)]
pub struct Multiplier {
    runtime: Option<cellrt::Runtime>,
    single: Pool<Matmul<f32>>,
    double: Pool<Matmul<f64>>,
}

#[pymethods]
impl Multiplier {
    #[new]
    fn new(runtime: Option<PyRef<Runtime>>) -> Self {
        Self { runtime: runtime.map(|it| it.0.clone()), single: Pool::new(), double: Pool::new() }
    }

    /// Sets `c` to `a @ b`, and says whether the kernels could take these matrices as they are.
    fn run(&self, a: &Object, b: &Object, c: &Object) -> PyResult<bool> {
        Ok(self.multiply(&self.single, [a, b, c])? || self.multiply(&self.double, [a, b, c])?)
    }
}

impl Multiplier {
    fn multiply<T: Precision>(
        &self,
        pool: &Pool<Matmul<T>>,
        objects: [&Object; 3],
    ) -> PyResult<bool> {
        let matrices = objects.map(|it| Array::<T>::of(it, 1).filter(|it| it.shape().len() == 2));
        let [Some(a), Some(b), Some(c)] = &matrices else { return Ok(false) };
        if !c.is_target() || overlap(a.span(), c.span()) || overlap(b.span(), c.span()) {
            return Ok(false);
        }
        let [a, b, c] = [a, b, c].map(|it| {
            let mut strides = it.strides();
            (
                it.origin(),
                [it.shape()[0], it.shape()[1]],
                [(); 2].map(|()| strides.next().unwrap_or(0)),
            )
        });
        // A product takes as long as a transform of about a sixty-fourth as many reals.
        let size = a.1[0].saturating_mul(a.1[1]).saturating_mul(b.1[1].div_ceil(64));
        // SAFETY: the arrays are alive, and `c` is apart from the others.
        let views = unsafe {
            (
                MatRef::from_raw(a.0, a.1, a.2),
                MatRef::from_raw(b.0, b.1, b.2),
                MatMut::from_raw(c.0, c.1, c.2),
            )
        };
        let (a, b, c) =
            (views.0.map_err(exception)?, views.1.map_err(exception)?, views.2.map_err(exception)?);
        let make = || Ok(self.runtime.iter().fold(Matmul::new(), Matmul::on));
        let run = |matmul: &mut Matmul<T>| {
            work(objects[0].py(), size, move || matmul.run(1.0.into(), a, b, T::default(), c))
        };
        pool.lend(|_| true, make, run).map(|()| true)
    }
}

/// The whole convolution of two packed vectors of one type.
#[pyfunction]
pub fn convolve<'py>(a: &Object<'py>, b: &Object<'py>) -> PyResult<Object<'py>> {
    fn of<'py, S: Sample<Real: Precision> + Element>(
        a: &Object<'py>,
        b: &Object<'py>,
    ) -> Option<PyResult<Object<'py>>> {
        let samples = |it| {
            Some(bytemuck::cast_slice(
                Array::<S::Real>::of(it, size_of::<S>() / size_of::<S::Real>())?.reals()?,
            ))
        };
        let (py, a, b): (_, &[S], &[S]) = (a.py(), samples(a)?, samples(b)?);
        let result = work(py, a.len() + b.len(), || cellrt::convolve(a, b, Mode::Full));
        Some(result.map(|it| PyArray1::from_vec(py, it).into_any()))
    }
    let each = [of::<f32>, of::<f64>, of::<Complex<f32>>, of::<Complex<f64>>];
    each.iter()
        .find_map(|it| it(a, b))
        .unwrap_or_else(|| Err(PyTypeError::new_err("the vectors do not suit each other")))
}
