//! The two OpenMP runtimes, each called as its own compiler calls it.

use std::error::Error;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;

/// What each thread of a parallel region does, given its runtime's barrier.
pub type Body<'a> = &'a (dyn Fn(&dyn Fn()) + Sync);

/// Runs a parallel region of two threads, or an empty one.
pub type Parallel = Box<dyn Fn(Option<Body>)>;

fn open(path: impl AsRef<Path>) -> Result<&'static Library, Box<dyn Error>> {
    // SAFETY: an OpenMP runtime may be loaded at any time, and is never unloaded.
    Ok(Box::leak(Box::new(unsafe { Library::new(path.as_ref()) }?)))
}

fn erased(body: &Option<Body>) -> *mut c_void {
    body.as_ref().map_or(null_mut(), |body| std::ptr::from_ref(body).cast_mut().cast())
}

pub fn gnu() -> Result<Parallel, Box<dyn Error>> {
    type Region = unsafe extern "C" fn(*mut c_void);
    static BARRIER: OnceLock<extern "C" fn()> = OnceLock::new();
    unsafe extern "C" fn region(body: *mut c_void) {
        // SAFETY: the pointer is from `erased`, whose argument outlives the region.
        if let Some(body) = unsafe { body.cast::<Body>().as_ref() } {
            let barrier = BARRIER.wait();
            body(&|| barrier());
        }
    }
    let library = open("libgomp.so.1")?;
    // SAFETY: the signatures are those of libgomp's ABI.
    let (barrier, parallel) = unsafe {
        type Start = extern "C" fn(Region, *mut c_void, c_uint, c_uint);
        (*library.get("GOMP_barrier")?, *library.get::<Start>("GOMP_parallel")?)
    };
    BARRIER.get_or_init(|| barrier);
    Ok(Box::new(move |body| parallel(region, erased(&body), 2, 0)))
}

pub fn intel() -> Result<Parallel, Box<dyn Error>> {
    /// kmp.h's `ident_t`: where in the source a call is from.
    #[repr(C)]
    struct Location([c_int; 4], *const c_char);
    // SAFETY: it is never written.
    unsafe impl Sync for Location {}
    static HERE: Location = Location([0, 2, 0, 0], null());
    static BARRIER: OnceLock<extern "C" fn(&Location, c_int)> = OnceLock::new();
    type Region = unsafe extern "C" fn(&c_int, *const c_int, *mut c_void);
    unsafe extern "C" fn region(thread: &c_int, _: *const c_int, body: *mut c_void) {
        // SAFETY: as above.
        if let Some(body) = unsafe { body.cast::<Body>().as_ref() } {
            let barrier = BARRIER.wait();
            body(&|| barrier(&HERE, *thread));
        }
    }
    let library = open(concat!(env!("CARGO_MANIFEST_DIR"), "/target/peers/lib/libiomp5.so"))?;
    // SAFETY: the signatures are those of kmp.h and omp.h.
    unsafe {
        let barrier = *library.get("__kmpc_barrier")?;
        BARRIER.get_or_init(|| barrier);
        library.get::<extern "C" fn(c_int)>("omp_set_num_threads")?(2);
        // Idle threads spin for 200 ms by default, which would be into the next contestant's turn.
        library.get::<extern "C" fn(c_int)>("kmp_set_blocktime")?(2);
        let fork = *library
            .get::<unsafe extern "C" fn(&Location, c_int, Region, ...)>("__kmpc_fork_call")?;
        Ok(Box::new(move |body| fork(&HERE, 1, region, erased(&body))))
    }
}
