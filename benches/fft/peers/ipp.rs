//! Intel IPP: lines, and complex images in `f32`.

use std::error::Error;
use std::ffi::c_int;

use num_complex::Complex32;

use super::{Planned, Pointer, in_parts, is_held_to_avx2};
use crate::case::Case;
use crate::race::Number;

const SIGNALS: &str = "libipps.so.12";
const IMAGES: &str = "libippi.so.12";
const NO_DIVISION: c_int = 8;

/// Memory aligned to a cache line, which lives as long as its owner.
struct Aligned(Vec<u8>);

impl Aligned {
    fn new(bytes: c_int) -> Self {
        Self(vec![0; bytes as usize + 64])
    }

    fn start(&self) -> Pointer {
        self.0.as_ptr().map_addr(|address| address.next_multiple_of(64)).cast_mut().cast()
    }
}

fn choose_instructions() -> Result<(), Box<dyn Error>> {
    /// `ippCPUID_MMX` to `ippCPUID_PREFETCHW`: the features that came before AVX-512.
    const UP_TO_AVX2: u64 = 0x7_ffff;
    if is_held_to_avx2() {
        // SAFETY: the signature is that of ippcore.h. A status above 0 is a warning.
        unsafe {
            let set = function!("libippcore.so.12", "ippSetCpuFeatures", fn(u64) -> c_int);
            assert!(set(UP_TO_AVX2) >= 0);
        }
    }
    Ok(())
}

fn image<T: Number>(case: &Case, [height, width]: [usize; 2]) -> Planned<T> {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Size(c_int, c_int);
    let way = if case.is_inverse { "Inv" } else { "Fwd" };
    // SAFETY: the signatures are those of ippi.h, and each buffer has the size that IPP asks for.
    unsafe {
        let sizes = function!(
            IMAGES,
            "ippiDFTGetSize_C_32fc",
            fn(Size, c_int, c_int, &mut c_int, &mut c_int, &mut c_int) -> c_int
        );
        let init = function!(
            IMAGES,
            "ippiDFTInit_C_32fc",
            fn(Size, c_int, c_int, Pointer, Pointer) -> c_int
        );
        let run = function!(
            IMAGES,
            format!("ippiDFT{way}_CToC_32fc_C1R"),
            fn(*const T, c_int, *mut T, c_int, Pointer, Pointer) -> c_int
        );
        let (size, [mut spec, mut setup, mut work]) =
            (Size(width as c_int, height as c_int), [0; 3]);
        assert_eq!(sizes(size, NO_DIVISION, 0, &mut spec, &mut setup, &mut work), 0);
        let ([spec, setup, work], step) = ([spec, setup, work].map(Aligned::new), 8 * size.0);
        assert_eq!(init(size, NO_DIVISION, 0, spec.start(), setup.start()), 0);
        in_parts(case, case.packed()?, case.reals(), move |from, to| {
            run(from, step, to, step, spec.start(), work.start());
        })
    }
}

fn line<T: Number>(
    case: &Case,
    n: usize,
) -> Result<impl Fn(*const T, *mut T) + use<T>, Box<dyn Error>> {
    let bits = 8 * size_of::<T>();
    let (kind, name) = match (case.is_real, case.is_inverse) {
        (false, false) => (format!("C_{bits}fc"), format!("Fwd_CToC_{bits}fc")),
        (false, true) => (format!("C_{bits}fc"), format!("Inv_CToC_{bits}fc")),
        (true, false) => (format!("R_{bits}f"), format!("Fwd_RToCCS_{bits}f")),
        (true, true) => (format!("R_{bits}f"), format!("Inv_CCSToR_{bits}f")),
    };
    // SAFETY: the signatures are those of ipps.h, and each buffer has the size that IPP asks for.
    unsafe {
        let sizes = function!(
            SIGNALS,
            format!("ippsDFTGetSize_{kind}"),
            fn(c_int, c_int, c_int, &mut c_int, &mut c_int, &mut c_int) -> c_int
        );
        let init = function!(
            SIGNALS,
            format!("ippsDFTInit_{kind}"),
            fn(c_int, c_int, c_int, Pointer, Pointer) -> c_int
        );
        let run = function!(
            SIGNALS,
            format!("ippsDFT{name}"),
            fn(*const T, *mut T, Pointer, Pointer) -> c_int
        );
        let [mut spec, mut setup, mut work] = [0; 3];
        if sizes(n as c_int, NO_DIVISION, 0, &mut spec, &mut setup, &mut work) != 0 {
            return Err("it refuses the length".into());
        }
        let [spec, setup, work] = [spec, setup, work].map(Aligned::new);
        assert_eq!(init(n as c_int, NO_DIVISION, 0, spec.start(), setup.start()), 0);
        Ok(move |from, to| {
            run(from, to, spec.start(), work.start());
        })
    }
}

pub fn plan<T: Number>(case: &Case) -> Planned<T> {
    choose_instructions()?;
    match case.lens()[..] {
        [n] => in_parts(case, case.packed()?, case.reals(), line(case, n)?),
        [height, width] if !case.is_real && !case.is_double => image(case, [height, width]),
        _ => Err("it has no such transform".into()),
    }
}

/// Forward, multiply and inverse, row by row. The spectrum and the gains, which take the factor 1/n,
/// are aligned.
pub fn filter(case: &Case, gains: &[Complex32]) -> Planned<f32> {
    choose_instructions()?;
    let n = gains.len();
    let (forward, inverse) = (line(case, n)?, line(&Case { is_inverse: true, ..case.clone() }, n)?);
    let [spectrum, scaled] = [8 * n as c_int; 2].map(Aligned::new);
    // SAFETY: the signature is that of ipps.h, and both arrays have `n` points.
    unsafe {
        let multiply = function!(SIGNALS, "ippsMul_32fc_I", fn(Pointer, Pointer, c_int) -> c_int);
        for (k, gain) in gains.iter().enumerate() {
            *scaled.start().cast::<Complex32>().add(k) = gain / n as f32;
        }
        in_parts(case, case.rows, case.reals(), move |from, to| {
            forward(from, spectrum.start().cast());
            multiply(scaled.start(), spectrum.start(), n as c_int);
            inverse(spectrum.start().cast(), to);
        })
    }
}
