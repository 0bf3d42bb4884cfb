//! What a call through the shared C library adds, at three lengths and at seeded ones.
//! First run `make -C bindings/c`.

#[allow(dead_code, reason = "there are no peers here")]
mod common;

use std::ffi::c_void;
use std::hint::black_box;
use std::ptr::{null, null_mut};

use cellrt::{Complex, Fft};
use libloading::Library;

type New = unsafe extern "C" fn(i32, usize, *const usize, *const c_void, *mut *mut c_void) -> i32;
type Forward = unsafe extern "C" fn(*mut c_void, *const f32, *mut f32, usize) -> i32;

const COMPLEX_F32: i32 = 3;

fn main() {
    // SAFETY: it is our library, and these are the types of its functions.
    let (_library, new, forward) = unsafe {
        let library =
            Library::new(concat!(env!("CARGO_MANIFEST_DIR"), "/target/release/libcellrt.so"))
                .unwrap();
        let functions = (
            *library.get::<New>("cellrt_fft_new").unwrap(),
            *library.get::<Forward>("cellrt_forward_f32").unwrap(),
        );
        (library, functions.0, functions.1)
    };
    common::header(&["Points", "Rust, ns", "C, ns"]);
    let mut random = fastrand::Rng::with_seed(common::setting("SEED", 1));
    let drawn =
        (0..common::setting("DRAWS", 12)).map(|_| 2f64.powf(1.0 + 19.0 * random.f64()) as usize);
    for n in [16, 64, 1024].into_iter().chain(drawn) {
        let input: Vec<_> =
            (0..n).map(|_| Complex::new(fastrand::f32(), fastrand::f32())).collect();
        let (mut fft, mut plan, mut output) = (Fft::new(n).unwrap(), null_mut(), input.clone());
        // SAFETY: the shape has one length.
        assert_eq!(unsafe { new(COMPLEX_F32, 1, &n, null(), &mut plan) }, 0);
        let call = |contestant| match contestant {
            0 => fft.forward(black_box(&input), &mut output).unwrap(),
            _ => {
                let (from, to) = (input.as_ptr().cast(), output.as_mut_ptr().cast());
                // SAFETY: both arrays have the plan's length.
                assert_eq!(unsafe { forward(plan, from, to, 1) }, 0);
            }
        };
        let times = common::rounds(2, drop, call);
        println!(
            "| {n} | {:.1} | {:.1} |",
            common::best(&times[0]) * 1e3,
            common::best(&times[1]) * 1e3
        );
    }
}
