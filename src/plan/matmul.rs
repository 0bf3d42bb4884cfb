//! The matrix product.

use std::fmt;
use std::marker::PhantomData;

use parking_lot::Mutex;

use super::{Float, MatMut, MatRef};
use crate::kernels::matmul::{Effort, Efforts, Multiplier, Product};
use crate::{Error, Result, Runtime, Simd};

/// A plan for matrix products of any shape: `c = alpha·a·b + beta·c`.
///
/// It owns a local store, so on the direct bus a call allocates nothing. As in BLAS, `c` is not read
/// if `beta` is 0, and `a` and `b` are not read if `alpha` is 0.
///
/// ```
/// use cellrt::{MatMut, MatRef, Matmul};
///
/// let (a, b, mut c) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [1.0, 10.0, 100.0], [0.0; 2]);
/// let (a, b) = (MatRef::row_major(&a, 2, 3)?, MatRef::row_major(&b, 3, 1)?);
/// Matmul::<f32>::new().run(1.0, a, b, 0.0, MatMut::row_major(&mut c, 2, 1)?)?;
/// assert_eq!(c, [321.0, 654.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
pub struct Matmul<T> {
    /// An error if `CELLRT_SIMD` is wrong, or there was no memory for the local store.
    multiplier: Result<Multiplier>,
    real: PhantomData<T>,
}

impl<T: Float> Matmul<T> {
    /// Plans products on the calling thread. If [`Simd::detect`] fails, or there is no memory for a local
    /// store, every product fails.
    pub fn new() -> Self {
        Self::planned(Simd::detect(), None)
    }

    /// As [`new`](Self::new), on a given back end.
    ///
    /// # Errors
    ///
    /// If this CPU lacks it.
    pub fn with_simd(simd: Simd) -> Result<Self> {
        simd.check().map(|()| Self::planned(Ok(simd), None))
    }

    fn planned(simd: Result<Simd>, runtime: Option<Runtime>) -> Self {
        Self { multiplier: simd.and_then(|simd| Multiplier::new(simd, runtime)), real: PhantomData }
    }

    /// Runs on the SPEs of `runtime`. Results have the same bits however many there are.
    ///
    /// On the direct bus it uses them only where that pays, and the calling thread works too. On the
    /// DMA bus they share the 64×64 blocks of `c`.
    #[must_use]
    pub fn on(self, runtime: &Runtime) -> Self {
        Self::planned(self.multiplier.map(|it| it.simd), Some(runtime.clone()))
    }

    /// Sets `c` to `alpha·a·b + beta·c`.
    ///
    /// # Errors
    ///
    /// With `c` untouched, if the shapes do not match. The DMA bus needs its SPEs, so there it also
    /// fails inside a job of the same runtime, and in a forked child; or if there is no memory to
    /// copy a matrix that has neither rows nor columns of neighbours in rising order.
    #[inline]
    pub fn run(
        &mut self,
        alpha: T,
        a: MatRef<T>,
        b: MatRef<T>,
        beta: T,
        c: MatMut<T>,
    ) -> Result<()> {
        self.multiply(alpha, a, b, beta, c, &[])
    }

    /// As [`run`](Self::run), and returns what each SPE did. Without a runtime there is one.
    ///
    /// ```
    /// use cellrt::{MatMut, MatRef, Matmul, Runtime};
    ///
    /// let (a, mut c) = (vec![1.0f32; 512 * 512], vec![0.0; 512 * 512]);
    /// let (a, c) = (MatRef::row_major(&a, 512, 512)?, MatMut::row_major(&mut c, 512, 512)?);
    /// let efforts = Matmul::new().on(&Runtime::new()?).run_timed(1.0, a, a, 0.0, c)?;
    /// assert_eq!(efforts.iter().map(|effort| effort.flops).sum::<u64>(), 2 << 27);
    /// # Ok::<(), cellrt::Error>(())
    /// ```
    pub fn run_timed(
        &mut self,
        alpha: T,
        a: MatRef<T>,
        b: MatRef<T>,
        beta: T,
        c: MatMut<T>,
    ) -> Result<Vec<Effort>> {
        let spes = self.runtime().map_or(1, Runtime::spes);
        let efforts: Vec<_> = (0..spes).map(|_| Mutex::default()).collect();
        self.multiply(alpha, a, b, beta, c, &efforts)?;
        Ok(efforts.into_iter().map(Mutex::into_inner).collect())
    }

    #[inline(always)]
    fn multiply(
        &mut self,
        alpha: T,
        a: MatRef<T>,
        b: MatRef<T>,
        beta: T,
        c: MatMut<T>,
        efforts: Efforts,
    ) -> Result<()> {
        let ([rows, terms], [others, columns]) = (a.shape(), b.shape());
        if terms != others {
            return Err(Error::Factors { a: a.shape(), b: b.shape() });
        }
        Error::check_shapes("A·B", [rows, columns], "C", c.shape())?;
        let multiplier = self.multiplier.as_mut().map_err(|error| error.clone())?;
        let product = Product { alpha, a: a.0, b: b.0, beta, c: c.0 };
        // SAFETY: the shapes agree, and the views borrow their elements, `c` each once and exclusively.
        unsafe { T::multiply(multiplier, &product, efforts) }
    }

    fn runtime(&self) -> Option<&Runtime> {
        self.multiplier.as_ref().ok()?.runtime.as_ref()
    }
}

impl<T: Float> Default for Matmul<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Float> Clone for Matmul<T> {
    fn clone(&self) -> Self {
        let simd = self.multiplier.as_ref().map(|it| it.simd).map_err(Error::clone);
        Self::planned(simd, self.runtime().cloned())
    }
}

impl<T: Float> fmt::Debug for Matmul<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let simd = self.multiplier.as_ref().map(|it| it.simd);
        f.debug_struct("Matmul").field("simd", &simd).field("runtime", &self.runtime()).finish()
    }
}
