//! The libraries that we race against. All but RustFFT are loaded at run time, from where
//! `benches/install-peers.sh` puts them.

use std::error::Error;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use num_complex::Complex32;

use crate::common::open;

/// A planned forward transform of a batch, out of place.
pub type Transform = Box<dyn FnMut(&[Complex32], &mut [Complex32])>;

/// What the input is. Real samples come as pairs, and only as one line.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Complex,
    Real,
}

/// Plans `rows` transforms of a line or an image, or says why the library is missing.
pub type Planner = fn(shape: &[usize], rows: usize, Input) -> Result<Transform, Box<dyn Error>>;

pub const PEERS: [(&str, Planner); 4] =
    [("IPP", ipp), ("FFTW", fftw), ("MKL", mkl), ("RustFFT", rustfft)];

type Pointer = *mut c_void;

/// Looks up a C function with the given signature. Its library stays loaded.
macro_rules! function {
    ($library:expr, $name:expr, fn($($argument:ty),* $(,)?) $(-> $result:ty)?) => {{
        let library = open($library)?;
        *library.get::<unsafe extern "C" fn($($argument),*) $(-> $result)?>($name)?
    }};
}

/// Memory aligned to a cache line, which lives as long as the process.
fn aligned(bytes: c_int) -> Pointer {
    let memory = vec![0u8; bytes as usize + 64].leak();
    let offset = memory.as_ptr().align_offset(64);
    memory[offset..].as_mut_ptr().cast()
}

const NO_DIVISION: c_int = 8;

fn ipp_image(height: usize, width: usize) -> Result<Transform, Box<dyn Error>> {
    const LIBRARY: &str = "libippi.so.12";
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Size(c_int, c_int);
    // SAFETY: the signatures are those of ippi.h, and each buffer has the size that IPP asks for.
    unsafe {
        let sizes = function!(
            LIBRARY,
            "ippiDFTGetSize_C_32fc",
            fn(Size, c_int, c_int, &mut c_int, &mut c_int, &mut c_int) -> c_int
        );
        let init = function!(
            LIBRARY,
            "ippiDFTInit_C_32fc",
            fn(Size, c_int, c_int, Pointer, Pointer) -> c_int
        );
        let forward = function!(
            LIBRARY,
            "ippiDFTFwd_CToC_32fc_C1R",
            fn(*const Complex32, c_int, *mut Complex32, c_int, Pointer, Pointer) -> c_int
        );
        let (size, [mut spec, mut setup, mut work]) =
            (Size(width as c_int, height as c_int), [0; 3]);
        assert_eq!(sizes(size, NO_DIVISION, 0, &mut spec, &mut setup, &mut work), 0);
        let ([spec, setup, work], step) = ([spec, setup, work].map(aligned), 8 * size.0);
        assert_eq!(init(size, NO_DIVISION, 0, spec, setup), 0);
        Ok(Box::new(move |input, output| {
            for (from, to) in
                input.chunks_exact(height * width).zip(output.chunks_exact_mut(height * width))
            {
                forward(from.as_ptr(), step, to.as_mut_ptr(), step, spec, work);
            }
        }))
    }
}

const IPP: &str = "libipps.so.12";

/// A transform of one line, by the function `name`, whose tables are of the kind `kind`.
fn ipp_line(
    n: usize,
    name: &str,
    kind: &str,
) -> Result<impl Fn(*const Complex32, *mut Complex32) + use<>, Box<dyn Error>> {
    // SAFETY: the signatures are those of ipps.h, and each buffer has the size that IPP asks for.
    unsafe {
        let sizes = function!(
            IPP,
            &*format!("ippsDFTGetSize_{kind}"),
            fn(c_int, c_int, c_int, &mut c_int, &mut c_int, &mut c_int) -> c_int
        );
        let init = function!(
            IPP,
            &*format!("ippsDFTInit_{kind}"),
            fn(c_int, c_int, c_int, Pointer, Pointer) -> c_int
        );
        let run =
            function!(IPP, name, fn(*const Complex32, *mut Complex32, Pointer, Pointer) -> c_int);
        let [mut spec, mut setup, mut work] = [0; 3];
        assert_eq!(sizes(n as c_int, NO_DIVISION, 0, &mut spec, &mut setup, &mut work), 0);
        let [spec, setup, work] = [spec, setup, work].map(aligned);
        assert_eq!(init(n as c_int, NO_DIVISION, 0, spec, setup), 0);
        Ok(move |from, to| {
            run(from, to, spec, work);
        })
    }
}

fn ipp(shape: &[usize], _rows: usize, input: Input) -> Result<Transform, Box<dyn Error>> {
    let (forward, [from, to]) = match (shape, input) {
        (&[n], Input::Complex) => (ipp_line(n, "ippsDFTFwd_CToC_32fc", "C_32fc")?, [n; 2]),
        (&[n], Input::Real) => (ipp_line(n, "ippsDFTFwd_RToCCS_32f", "R_32f")?, [n / 2, n / 2 + 1]),
        (&[height, width], _) => return ipp_image(height, width),
        _ => return Err("it has no such transform".into()),
    };
    Ok(Box::new(move |input, output| {
        for (from, to) in input.chunks_exact(from).zip(output.chunks_exact_mut(to)) {
            forward(from.as_ptr(), to.as_mut_ptr());
        }
    }))
}

/// IPP's forward, multiply and inverse, row by row. The spectrum and the gains, which take the factor
/// 1/n, are aligned.
pub fn ipp_filter(gains: &[Complex32]) -> Result<Transform, Box<dyn Error>> {
    let n = gains.len();
    let [forward, inverse] =
        ["Fwd", "Inv"].map(|way| ipp_line(n, &format!("ippsDFT{way}_CToC_32fc"), "C_32fc"));
    let (forward, inverse) = (forward?, inverse?);
    let [spectrum, scaled] = [(); 2].map(|()| aligned(8 * n as c_int).cast::<Complex32>());
    // SAFETY: the signature is that of ipps.h, and both arrays have `n` points.
    unsafe {
        let multiply =
            function!(IPP, "ippsMul_32fc_I", fn(*const Complex32, *mut Complex32, c_int) -> c_int);
        gains.iter().enumerate().for_each(|(k, gain)| *scaled.add(k) = gain / n as f32);
        Ok(Box::new(move |input, output| {
            for (from, to) in input.chunks_exact(n).zip(output.chunks_exact_mut(n)) {
                forward(from.as_ptr(), spectrum);
                multiply(scaled, spectrum, n as c_int);
                inverse(spectrum, to.as_mut_ptr());
            }
        }))
    }
}

fn fftw(shape: &[usize], rows: usize, input: Input) -> Result<Transform, Box<dyn Error>> {
    const LIBRARY: &str = "libfftw3f.so.3";
    const FORWARD: c_int = -1;
    const MEASURE: c_uint = 0;
    // SAFETY: the signatures are those of fftw3.h. A plan may run on other arrays of the same size
    // and 16-byte alignment, which the allocator gives every `Vec` here.
    unsafe {
        let plan = function!(
            LIBRARY,
            "fftwf_plan_many_dft",
            fn(
                c_int,
                *const c_int,
                c_int,
                *mut Complex32,
                *const c_int,
                c_int,
                c_int,
                *mut Complex32,
                *const c_int,
                c_int,
                c_int,
                c_int,
                c_uint,
            ) -> Pointer
        );
        let real = function!(
            LIBRARY,
            "fftwf_plan_dft_r2c_1d",
            fn(c_int, *mut Complex32, *mut Complex32, c_uint) -> Pointer
        );
        let execute =
            if input == Input::Real { "fftwf_execute_dft_r2c" } else { "fftwf_execute_dft" };
        let execute = function!(LIBRARY, execute, fn(Pointer, *const Complex32, *mut Complex32));
        let (n, lens) = (shape.iter().product::<usize>(), shape.iter().map(|&len| len as c_int));
        let (rank, lens) = (shape.len() as c_int, lens.collect::<Vec<_>>());
        let mut trial = [(); 2].map(|()| vec![Complex32::ZERO; n * rows]);
        let [from, to] = trial.each_mut().map(|array| array.as_mut_ptr());
        let (n, rows) = (n as c_int, rows as c_int);
        let plan = match input {
            Input::Real => real(n, from, to, MEASURE),
            Input::Complex => plan(
                rank,
                lens.as_ptr(),
                rows,
                from,
                null(),
                1,
                n,
                to,
                null(),
                1,
                n,
                FORWARD,
                MEASURE,
            ),
        };
        Ok(Box::new(move |input, output| execute(plan, input.as_ptr(), output.as_mut_ptr())))
    }
}

fn mkl(shape: &[usize], rows: usize, input: Input) -> Result<Transform, Box<dyn Error>> {
    const LIBRARY: &str = "libmkl_rt.so.3";
    const SEQUENTIAL: c_int = 1;
    let domain = if input == Input::Real { 33 } else { 32 };
    let n = shape.iter().product();
    // Pairs of a parameter and its value: transforms, input and output distance, out of place;
    // and a real spectrum as complex numbers.
    let settings = [(7, rows), (14, n), (15, n), (11, 44), (10, 39)];
    // SAFETY: the signatures and constants are those of mkl_dfti.h and mkl_service.h.
    unsafe {
        function!(LIBRARY, "MKL_Set_Threading_Layer", fn(c_int) -> c_int)(SEQUENTIAL);
        let create = function!(
            LIBRARY,
            "DftiCreateDescriptor_s_1d",
            fn(&mut Pointer, c_int, usize) -> isize
        );
        let set = function!(LIBRARY, "DftiSetValue", fn(Pointer, c_int, usize) -> isize);
        let commit = function!(LIBRARY, "DftiCommitDescriptor", fn(Pointer) -> isize);
        let forward = function!(
            LIBRARY,
            "DftiComputeForward",
            fn(Pointer, *const Complex32, *mut Complex32) -> isize
        );
        let mut plan = null_mut();
        let create_many = function!(
            LIBRARY,
            "DftiCreateDescriptor_s_md",
            fn(&mut Pointer, c_int, usize, *const usize) -> isize
        );
        let status = match shape.len() {
            1 => create(&mut plan, domain, n),
            rank => create_many(&mut plan, domain, rank, shape.as_ptr()),
        };
        assert_eq!(status, 0);
        for (parameter, value) in settings.into_iter().take(4 + usize::from(input == Input::Real)) {
            assert_eq!(set(plan, parameter, value), 0);
        }
        assert_eq!(commit(plan), 0);
        Ok(Box::new(move |input, output| {
            forward(plan, input.as_ptr(), output.as_mut_ptr());
        }))
    }
}

fn rustfft(shape: &[usize], _rows: usize, input: Input) -> Result<Transform, Box<dyn Error>> {
    let &[n] = shape else { return Err("it has only lines".into()) };
    if input == Input::Real {
        // It overwrites its input, so it gets a copy.
        let fft = realfft::RealFftPlanner::new().plan_fft_forward(n);
        let (mut copy, mut scratch) = (fft.make_input_vec(), fft.make_scratch_vec());
        return Ok(Box::new(move |input, output| {
            copy.copy_from_slice(bytemuck::cast_slice(input));
            fft.process_with_scratch(&mut copy, output, &mut scratch).unwrap();
        }));
    }
    let fft = rustfft::FftPlanner::new().plan_fft_forward(n);
    let mut scratch = vec![Complex32::ZERO; fft.get_immutable_scratch_len()];
    Ok(Box::new(move |input, output| {
        fft.process_immutable_with_scratch(input, output, &mut scratch);
    }))
}
