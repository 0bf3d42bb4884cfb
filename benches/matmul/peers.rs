//! The libraries that we race against. All but the gemm crate are loaded at run time.

use std::error::Error;
use std::ffi::{c_int, c_void};

use crate::common::open;
use crate::{Case, Number};

/// `c = a·b`, where `c` is row-major.
pub type Multiply<T> = Box<dyn Fn(Case, &[T], &[T], &mut [T])>;

pub struct Peer<T> {
    pub multiply: Multiply<T>,
    pub set_threads: Box<dyn Fn(usize)>,
}

pub const NAMES: [&str; 4] = ["OpenBLAS", "BLIS", "MKL", "gemm"];

/// Each peer, or why it is missing.
pub fn load<T: Number>() -> [Result<Peer<T>, Box<dyn Error>>; 4] {
    [
        blas("../blas/lib/libopenblas.so.0", "openblas_set_num_threads"),
        blas("../blas/lib/libblis.so.4", "bli_thread_set_num_threads"),
        blas("libmkl_rt.so.3", "MKL_Set_Num_Threads"),
        Ok(gemm()),
    ]
}

fn blas<T: Number>(path: &str, threads: &str) -> Result<Peer<T>, Box<dyn Error>> {
    const ROW_MAJOR: c_int = 101;
    const PLAIN: c_int = 111;
    type Matrix = *const c_void;
    #[rustfmt::skip]
    type Gemm<T> = unsafe extern "C" fn(
        c_int, c_int, c_int, c_int, c_int, c_int, T, Matrix, c_int, Matrix, c_int, T, *mut T, c_int,
    );
    let name = if size_of::<T>() == 4 { "cblas_sgemm" } else { "cblas_dgemm" };
    // SAFETY: the signatures are those of cblas.h, and a thread count is an integer in a register.
    let (gemm, set_threads) = unsafe {
        let library = open(path)?;
        (*library.get::<Gemm<T>>(name)?, *library.get::<extern "C" fn(usize)>(threads)?)
    };
    let multiply = move |case: Case, a: &[T], b: &[T], c: &mut [T]| {
        let [m, n, k] = case.shape.map(|len| len as c_int);
        let [turn_a, turn_b] = case.turned.map(|turned| PLAIN + c_int::from(turned));
        let [lda, ldb] = [if case.turned[0] { m } else { k }, if case.turned[1] { k } else { n }];
        let ([a, b], [one, zero]) = ([a, b].map(|it| it.as_ptr().cast()), [1.0, 0.0].map(T::from));
        // SAFETY: the slices have the case's sizes.
        unsafe {
            gemm(ROW_MAJOR, turn_a, turn_b, m, n, k, one, a, lda, b, ldb, zero, c.as_mut_ptr(), n);
        }
    };
    Ok(Peer {
        multiply: Box::new(multiply),
        set_threads: Box::new(move |threads| set_threads(threads)),
    })
}

fn gemm<T: Number>() -> Peer<T> {
    let threads = &*Box::leak(Box::new(std::cell::Cell::new(gemm::Parallelism::None)));
    let multiply = move |case: Case, a: &[T], b: &[T], c: &mut [T]| {
        let ([m, n, k], [a_steps, b_steps]) = (case.shape, case.strides());
        let [one, zero] = [1.0, 0.0].map(T::from);
        // SAFETY: the slices have the case's sizes.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm(
                m, n, k,
                c.as_mut_ptr(), 1, n as isize, false,
                a.as_ptr(), a_steps[1], a_steps[0],
                b.as_ptr(), b_steps[1], b_steps[0],
                zero, one, false, false, false, threads.get(),
            );
        };
    };
    let set_threads = move |count| {
        threads.set(if count > 1 {
            gemm::Parallelism::Rayon(count)
        } else {
            gemm::Parallelism::None
        });
    };
    Peer { multiply: Box::new(multiply), set_threads: Box::new(set_threads) }
}
