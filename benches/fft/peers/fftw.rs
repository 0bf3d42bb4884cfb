//! FFTW, through its guru interface. What it has measured is kept beside it, for the next run.

use std::ffi::{CString, c_char, c_int, c_uint};

use super::{Planned, Pointer, in_parts, is_held_to_avx2, strides};
use crate::case::Case;
use crate::common::folder;
use crate::race::Number;

/// The seconds that measuring one plan may take. Large transforms would take minutes.
const PLANNING: f64 = 3.0;
const MEASURE: c_uint = 0;
const UNALIGNED: c_uint = 1 << 1;
const PRESERVE_INPUT: c_uint = 1 << 4;

/// A length, and its strides in the input and in the output.
type Dim = [usize; 3];

struct Plan(Pointer, unsafe extern "C" fn(Pointer));

impl Plan {
    fn get(&self) -> Pointer {
        self.0
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: the function destroys a plan, and this is the last use of it.
        unsafe { (self.1)(self.0) }
    }
}

pub fn plan<T: Number>(case: &Case, threads: usize) -> Planned<T> {
    let precision = if case.is_double { "" } else { "f" };
    let build =
        format!("{}/libfftw3{precision}", if is_held_to_avx2() { "avx2" } else { "avx512" });
    let (library, name) =
        (&format!("{build}.so.3"), |name: &str| format!("fftw{precision}_{name}"));
    let wisdom = folder().join(format!("{build}.wisdom"));
    let wisdom = CString::new(wisdom.into_os_string().into_encoded_bytes())?;

    let ([outer, inner], [from, to]) = (case.outer_and_inner(), case.shapes());
    let (outer, units) = (outer * case.rows, [case.step * inner, inner]);
    let apart = [units[0] * from.iter().product::<usize>(), inner * to.iter().product::<usize>()];
    let (from, to) = (strides(&from, units[0]), strides(&to, units[1]));
    let dims: Vec<Dim> =
        case.lens().iter().enumerate().map(|(i, &n)| [n, from[i], to[i]]).collect();
    let loops = [[outer, apart[0], apart[1]], [inner, case.step, 1]];
    let [mut input, mut output] = [0, 1].map(|i| vec![T::from(0.0); 2 * outer * apart[i]]);
    let to = output.as_mut_ptr();
    let from = if case.in_place { to } else { input.as_mut_ptr() };
    let flags = if case.is_skewed && !case.is_double { UNALIGNED } else { MEASURE };
    let flags = flags | if case.in_place { 0 } else { PRESERVE_INPUT };
    let kind =
        ["dft", "dft_r2c", "dft_c2r"][usize::from(case.is_real) << u8::from(case.is_inverse)];
    // SAFETY: the signatures are those of fftw3.h. A plan may run on other arrays of the same size
    // and 16-byte alignment, which the allocator gives every `Vec` here.
    unsafe {
        function!(library, name("init_threads"), fn() -> c_int)();
        function!(library, name("plan_with_nthreads"), fn(c_int))(threads as c_int);
        function!(library, name("set_timelimit"), fn(f64))(PLANNING);
        let [import, export] =
            ["import_wisdom_from_filename", "export_wisdom_to_filename"].map(name);
        function!(library, import, fn(*const c_char) -> c_int)(wisdom.as_ptr());
        let (guru, rank, dims, loops) = (
            name(&format!("plan_guru64_{kind}")),
            dims.len() as c_int,
            dims.as_ptr(),
            loops.as_ptr(),
        );
        let plan = if case.is_real {
            let plan = function!(
                library,
                guru,
                fn(c_int, *const Dim, c_int, *const Dim, *mut T, *mut T, c_uint) -> Pointer
            );
            plan(rank, dims, 2, loops, from, to, flags)
        } else {
            let plan = function!(
                library,
                guru,
                fn(c_int, *const Dim, c_int, *const Dim, *mut T, *mut T, c_int, c_uint) -> Pointer
            );
            plan(rank, dims, 2, loops, from, to, if case.is_inverse { 1 } else { -1 }, flags)
        };
        if plan.is_null() {
            return Err("it has no such plan".into());
        }
        function!(library, export, fn(*const c_char) -> c_int)(wisdom.as_ptr());
        let execute =
            function!(library, name(&format!("execute_{kind}")), fn(Pointer, *const T, *mut T));
        let plan = Plan(plan, function!(library, name("destroy_plan"), fn(Pointer)));
        in_parts(case, 1, [0; 2], move |from, to| execute(plan.get(), from, to))
    }
}
