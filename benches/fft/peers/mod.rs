//! The libraries that we race against. All but RustFFT are loaded at run time, from where
//! `benches/install-peers.sh` puts them. With `CELLRT_SIMD=avx2` they are held to AVX2 as well.

/// Looks up a C function with the given signature. Its library stays loaded.
macro_rules! function {
    ($library:expr, $name:expr, fn($($argument:ty),* $(,)?) $(-> $result:ty)?) => {{
        let library = crate::common::open($library)?;
        *library.get::<unsafe extern "C" fn($($argument),*) $(-> $result)?>(&*$name.to_string())?
    }};
}

mod fftw;
pub mod ipp;
mod mkl;
mod rust;

use std::error::Error;
use std::ffi::c_void;

use cellrt::Simd;

use crate::case::Case;
use crate::race::{Number, Transform};

type Pointer = *mut c_void;

/// A transform, or why the library has none.
pub type Planned<T> = Result<Transform<T>, Box<dyn Error>>;

pub const NAMES: [&str; 4] = ["IPP", "FFTW", "MKL", "RustFFT"];

/// Each peer's plan. Only FFTW and MKL have threads of their own. No peer scales its inverse.
pub fn plans<T: Number>(case: &Case, threads: usize) -> [Planned<T>; 4] {
    let alone = |plan: fn(&Case) -> Planned<T>| match threads {
        1 => plan(case),
        _ => Err("it has no threads".into()),
    };
    [alone(ipp::plan), fftw::plan(case, threads), mkl::plan(case, threads), alone(rust::plan)]
}

fn is_held_to_avx2() -> bool {
    Simd::detect().unwrap() == Simd::Avx2
}

/// Calls `run` with the input and the output of each of `count` parts, which are `reals` apart.
fn in_parts<T: Number>(
    case: &Case,
    count: usize,
    reals: [usize; 2],
    run: impl Fn(*const T, *mut T) + 'static,
) -> Planned<T> {
    let in_place = case.in_place;
    Ok(Box::new(move |input, output| {
        let to = output.as_mut_ptr();
        let from = if in_place { to.cast_const() } else { input.as_ptr() };
        (0..count)
            .for_each(|i| run(from.wrapping_add(i * reals[0]), to.wrapping_add(i * reals[1])));
    }))
}

/// The elements from one index to the next along each axis, if the last has `unit`.
pub fn strides(shape: &[usize], unit: usize) -> Vec<usize> {
    (1..=shape.len()).map(|axis| unit * shape[axis..].iter().product::<usize>()).collect()
}
