//! Intel MKL.

use std::ffi::c_int;
use std::ptr::null_mut;

use super::{Planned, Pointer, in_parts, is_held_to_avx2, strides};
use crate::case::Case;
use crate::race::Number;

const LIBRARY: &str = "libmkl_rt.so.3";

// From mkl_service.h and mkl_dfti.h.
const GNU_THREADS: c_int = 3;
const AVX2: c_int = 2;
const TRANSFORMS: c_int = 7;
const CONJUGATE_EVEN_STORAGE: c_int = 10;
const PLACEMENT: c_int = 11;
const STRIDES: [c_int; 2] = [12, 13];
const DISTANCES: [c_int; 2] = [14, 15];
const THREAD_LIMIT: c_int = 27;
const COMPLEX: c_int = 32;
const COMPLEX_COMPLEX: usize = 39;
const IN_PLACE: usize = 43;

struct Descriptor(Pointer, unsafe extern "C" fn(&mut Pointer) -> isize);

impl Descriptor {
    fn get(&self) -> Pointer {
        self.0
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the function frees a descriptor, and this is the last use of it.
        unsafe { (self.1)(&mut self.0) };
    }
}

pub fn plan<T: Number>(case: &Case, threads: usize) -> Planned<T> {
    let ([outer, inner], shapes, lens) = (case.outer_and_inner(), case.shapes(), case.lens());
    let (outer, units) = (outer * case.rows, [case.step * inner, inner]);
    let apart = [0, 1].map(|i| units[i] * shapes[i].iter().product::<usize>());
    let strides = [0, 1].map(|i| [vec![0], strides(&shapes[i], units[i])].concat());
    // It has one loop of its own, which is best spent on neighbours.
    let (parts, count, distances) =
        if inner > 1 { (outer, inner, [case.step, 1]) } else { (1, outer, apart) };
    let mut settings = vec![
        (TRANSFORMS, count),
        (THREAD_LIMIT, threads),
        (PLACEMENT, IN_PLACE + usize::from(!case.in_place)),
    ];
    settings.extend([0, 1].map(|i| (DISTANCES[i], distances[i])));
    settings.extend([0, 1].map(|i| (STRIDES[i], strides[i].as_ptr().expose_provenance())));
    settings.extend(case.is_real.then_some((CONJUGATE_EVEN_STORAGE, COMPLEX_COMPLEX)));
    let create = format!("DftiCreateDescriptor_{}", if case.is_double { "d" } else { "s" });
    let (domain, mut plan) = (COMPLEX + c_int::from(case.is_real), null_mut());
    // SAFETY: the signatures are those of the headers, and the strides outlive the commit.
    unsafe {
        function!(LIBRARY, "MKL_Set_Threading_Layer", fn(c_int) -> c_int)(GNU_THREADS);
        if is_held_to_avx2() {
            function!(LIBRARY, "MKL_Enable_Instructions", fn(c_int) -> c_int)(AVX2);
        }
        let status = match lens[..] {
            [n] => {
                function!(LIBRARY, format!("{create}_1d"), fn(&mut Pointer, c_int, usize) -> isize)(
                    &mut plan, domain, n,
                )
            }
            _ => function!(
                LIBRARY,
                format!("{create}_md"),
                fn(&mut Pointer, c_int, usize, *const usize) -> isize
            )(&mut plan, domain, lens.len(), lens.as_ptr()),
        };
        assert_eq!(status, 0);
        let set = function!(LIBRARY, "DftiSetValue", fn(Pointer, c_int, usize) -> isize);
        for (parameter, value) in settings {
            assert_eq!(set(plan, parameter, value), 0);
        }
        assert_eq!(function!(LIBRARY, "DftiCommitDescriptor", fn(Pointer) -> isize)(plan), 0);
        let plan =
            Descriptor(plan, function!(LIBRARY, "DftiFreeDescriptor", fn(&mut Pointer) -> isize));
        let way = if case.is_inverse { "Backward" } else { "Forward" };
        let compute =
            function!(LIBRARY, format!("DftiCompute{way}"), fn(Pointer, *const T, *mut T) -> isize);
        in_parts(case, parts, apart.map(|points| 2 * points), move |from, to| {
            compute(plan.get(), from, to);
        })
    }
}
