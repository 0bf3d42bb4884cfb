//! cuFFT on the first CUDA device, and the kernel that its users write for a filter.

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use libloading::os::unix::Library;

use crate::Point;

type Pointer = *mut c_void;
pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

// From cuda.h and cufft.h.
const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
const C2C: c_int = 0x29;
pub const FORWARD: c_int = -1;
pub const INVERSE: c_int = 1;

const THREADS: usize = 256;

/// Two points to a thread, for the widest loads. The gains have the inverse's 1/n in them.
const MULTIPLY: &CStr = cr#"extern "C" __global__
void multiply(float4 *__restrict__ bins, const float4 *__restrict__ gains, unsigned mask) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 a = bins[i], b = gains[i & mask];
    bins[i] = make_float4(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x,
                          a.z * b.z - a.w * b.w, a.z * b.w + a.w * b.z);
}"#;

/// Calls a C function that returns 0 for success, with arguments of the given types.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        let function = $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(name)?;
        match function($($argument),*) {
            0 => {}
            status => return Err(format!("{name} returned {status}").into()),
        }
    }};
}

/// Loads one of NVIDIA's libraries for good.
fn open(name: &str) -> Result<&'static Library> {
    // SAFETY: each of them may be loaded at any time.
    Ok(Box::leak(Box::new(unsafe { Library::new(name) }?)))
}

fn named_by(variable: &str) -> Result<&'static Library> {
    open(
        &std::env::var(variable)
            .map_err(|_| format!("{variable} is not set; use benches/gpu/run"))?,
    )
}

pub struct Cuda {
    driver: &'static Library,
    cufft: &'static Library,
    multiply: Pointer,
    pub name: String,
}

/// An address on the device, with the points there. The program's end frees it.
#[derive(Clone, Copy)]
pub struct Memory(u64, usize);

/// A plan's handle, with the points of its batch.
#[derive(Clone, Copy)]
pub struct Plan(c_int, usize);

impl Cuda {
    /// `None` if there is no driver.
    pub fn new() -> Result<Option<Self>> {
        let Ok(driver) = open("libcuda.so.1") else { return Ok(None) };
        let (mut device, mut context, mut name, mut version) = (0, null_mut(), [0u8; 256], [0; 2]);
        let (mut module, mut multiply) = (null_mut(), null_mut());
        // SAFETY: the signatures are those of cuda.h, and each pointer is to a variable of the size that the
        // call is told.
        unsafe {
            call!(driver, cuInit(0 => c_uint));
            call!(driver, cuDeviceGet(&mut device => &mut c_int, 0 => c_int));
            call!(driver, cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => c_int, device => c_int));
            for (part, key) in version.iter_mut().zip(COMPUTE_CAPABILITY) {
                call!(driver, cuDeviceGetAttribute(part => &mut c_int, key => c_int, device => c_int));
            }
            call!(driver, cuDevicePrimaryCtxRetain(&mut context => &mut Pointer, device => c_int));
            call!(driver, cuCtxSetCurrent(context => Pointer));
            let code = compile(version)?;
            call!(driver, cuModuleLoadData(&mut module => &mut Pointer, code.as_ptr() => *const u8));
            call!(driver, cuModuleGetFunction(
                &mut multiply => &mut Pointer, module => Pointer, c"multiply".as_ptr() => *const c_char
            ));
            let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy().into();
            Ok(Some(Self { driver, cufft: named_by("CUFFT")?, multiply, name }))
        }
    }

    pub fn upload(&self, points: &[Point]) -> Result<Memory> {
        let (mut address, bytes) = (0, size_of_val(points));
        // SAFETY: the signatures are those of cuda.h, and both sides have that many bytes.
        unsafe {
            call!(self.driver, cuMemAlloc_v2(&mut address => &mut u64, bytes => usize));
            call!(self.driver, cuMemcpyHtoD_v2(address => u64, points.as_ptr() => *const Point, bytes => usize));
        }
        Ok(Memory(address, points.len()))
    }

    pub fn download(&self, Memory(address, len): Memory, points: &mut [Point]) -> Result<()> {
        assert_eq!(points.len(), len);
        let (host, bytes) = (points.as_mut_ptr(), size_of_val(points));
        // SAFETY: as in `upload`.
        unsafe {
            call!(self.driver, cuMemcpyDtoH_v2(host => *mut Point, address => u64, bytes => usize))
        };
        Ok(())
    }

    /// For `points` in arrays of `shape`.
    pub fn plan(&self, shape: &[usize], points: usize) -> Result<Plan> {
        let mut lens: Vec<_> = shape.iter().map(|&len| len as c_int).collect();
        let (mut plan, batch) = (0, (points / shape.iter().product::<usize>()) as c_int);
        // SAFETY: the signature is that of cufft.h. Null layouts mean packed arrays.
        unsafe {
            call!(self.cufft, cufftPlanMany(
                &mut plan => &mut c_int, lens.len() as c_int => c_int, lens.as_mut_ptr() => *mut c_int,
                null_mut() => *mut c_int, 1 => c_int, 0 => c_int,
                null_mut() => *mut c_int, 1 => c_int, 0 => c_int,
                C2C => c_int, batch => c_int
            ));
        }
        Ok(Plan(plan, points))
    }

    pub fn transform(&self, plan: Plan, from: Memory, to: Memory, direction: c_int) -> Result<()> {
        assert!(from.1 == plan.1 && to.1 == plan.1);
        // SAFETY: the signature is that of cufft.h, and both have the plan's points.
        unsafe {
            call!(self.cufft, cufftExecC2C(plan.0 => c_int, from.0 => u64, to.0 => u64, direction => c_int));
        }
        Ok(())
    }

    pub fn multiply(&self, mut bins: Memory, mut gains: Memory) -> Result<()> {
        assert!(bins.1.is_multiple_of(2 * THREADS) && gains.1.is_power_of_two() && gains.1 > 1);
        let (blocks, mut mask) = ((bins.1 / 2 / THREADS) as c_uint, (gains.1 / 2 - 1) as c_uint);
        let mut arguments: [Pointer; 3] =
            [(&raw mut bins.0).cast(), (&raw mut gains.0).cast(), (&raw mut mask).cast()];
        // SAFETY: the signature is that of cuda.h, the arguments are the kernel's, and it stays within both.
        unsafe {
            call!(self.driver, cuLaunchKernel(
                self.multiply => Pointer, blocks => c_uint, 1 => c_uint, 1 => c_uint,
                THREADS as c_uint => c_uint, 1 => c_uint, 1 => c_uint, 0 => c_uint,
                null_mut() => Pointer, arguments.as_mut_ptr() => *mut Pointer, null_mut() => *mut Pointer
            ));
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the signature is that of cuda.h.
        unsafe { call!(self.driver, cuCtxSynchronize()) };
        Ok(())
    }
}

/// The kernel as machine code, which an older driver loads too.
fn compile([major, minor]: [c_int; 2]) -> Result<Vec<u8>> {
    let nvrtc = named_by("NVRTC")?;
    let target = CString::new(format!("--gpu-architecture=sm_{major}{minor}"))?;
    let (mut program, mut size) = (null_mut(), 0);
    // SAFETY: the signatures are those of nvrtc.h, and the code gets the size that it asks for.
    unsafe {
        call!(nvrtc, nvrtcCreateProgram(
            &mut program => &mut Pointer, MULTIPLY.as_ptr() => *const c_char, null() => *const c_char,
            0 => c_int, null() => *const *const c_char, null() => *const *const c_char
        ));
        call!(nvrtc, nvrtcCompileProgram(program => Pointer, 1 => c_int, &target.as_ptr() => &*const c_char));
        call!(nvrtc, nvrtcGetCUBINSize(program => Pointer, &mut size => &mut usize));
        let mut code = vec![0; size];
        call!(nvrtc, nvrtcGetCUBIN(program => Pointer, code.as_mut_ptr() => *mut u8));
        Ok(code)
    }
}
