//! Errors and panics, as codes and messages.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use cellrt::Error;

/// How a call ended. After any failure, `cellrt_message` says why.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// It worked.
    Ok = 0,
    /// An argument is null, misaligned, out of range, or does not go with another.
    BadArgument = 1,
    /// The system refused memory.
    NoMemory = 2,
    /// The system refused a thread, or the CPU lacks what `CELLRT_SIMD` names.
    System = 3,
    /// A fault in the library. The plan can still be freed.
    Internal = 4,
}

pub struct Failure(Status, String);

impl Failure {
    #[cold]
    pub fn argument(name: &str, fault: &str) -> Self {
        Self(Status::BadArgument, format!("{name} {fault}"))
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Memory { .. } => Status::NoMemory,
            Error::Spawn { .. } | Error::Simd { .. } => Status::System,
            _ => Status::BadArgument,
        };
        Self(status, error.to_string())
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
#[inline(always)]
pub fn guard(body: impl FnOnce() -> Result<(), Failure>) -> Status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Status::Ok,
        Ok(Err(failure)) => record(failure),
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
            record(Failure(Status::Internal, format!("cellrt panicked: {text}")))
        }
    }
}

#[cold]
fn record(Failure(status, message): Failure) -> Status {
    // A thread that is ending has nowhere to keep it.
    let _ = MESSAGE.try_with(|last| last.replace(CString::new(message).unwrap_or_default()));
    status
}

/// Why the calling thread's last failed call failed, in UTF-8. It is never null, and is valid until that
/// thread's next failure or its end.
#[unsafe(no_mangle)]
pub extern "C" fn cellrt_message() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_status_with_its_message() {
        assert!(guard(|| panic!("at {}", 7)) == Status::Internal);
        assert_eq!(MESSAGE.take().to_str(), Ok("cellrt panicked: at 7"));
    }
}
