//! The matrix product, under CBLAS's names.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};
use std::io::Write;
use std::thread::LocalKey;

use cellrt::{Float, MatMut, MatRef, Matmul};

use crate::status::{Status, cellrt_message, guard};

const ROW_MAJOR: c_int = 101;
const COLUMN_MAJOR: c_int = 102;
const PLAIN: c_int = 111;
const CONJUGATE_TRANSPOSE: c_int = 113;

thread_local! {
    static SINGLE: RefCell<Matmul<f32>> = RefCell::default();
    static DOUBLE: RefCell<Matmul<f64>> = RefCell::default();
}

/// `c = alpha * op(a) * op(b) + beta * c`, on the calling thread. A bad argument leaves `c` untouched, and goes to
/// `cblas_xerbla` if the program exports that, or else to standard error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cblas_sgemm(
    layout: c_int,
    transpose_a: c_int,
    transpose_b: c_int,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: f32,
    a: *const f32,
    lda: c_int,
    b: *const f32,
    ldb: c_int,
    beta: f32,
    c: *mut f32,
    ldc: c_int,
) {
    let matrices = [(a, lda, transpose_a), (b, ldb, transpose_b), (c, ldc, PLAIN)];
    // SAFETY: the crate's contract.
    unsafe { gemm(c"cblas_sgemm", &SINGLE, layout, [m, n, k], [alpha, beta], matrices) }
}

/// The same in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cblas_dgemm(
    layout: c_int,
    transpose_a: c_int,
    transpose_b: c_int,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: f64,
    a: *const f64,
    lda: c_int,
    b: *const f64,
    ldb: c_int,
    beta: f64,
    c: *mut f64,
    ldc: c_int,
) {
    let matrices = [(a, lda, transpose_a), (b, ldb, transpose_b), (c, ldc, PLAIN)];
    // SAFETY: the crate's contract.
    unsafe { gemm(c"cblas_dgemm", &DOUBLE, layout, [m, n, k], [alpha, beta], matrices) }
}

/// A matrix's start, its leading dimension, and whether it is transposed.
type Stored<T> = (*const T, c_int, c_int);

#[inline(always)]
unsafe fn gemm<T: Float + Default>(
    name: &CStr,
    kept: &'static LocalKey<RefCell<Matmul<T>>>,
    layout: c_int,
    sizes: [c_int; 3],
    [alpha, beta]: [T; 2],
    matrices: [Stored<T>; 3],
) {
    let views = match views(layout, sizes, alpha == T::default(), matrices) {
        Ok(views) => views,
        Err(position) => return complain(name, position),
    };
    let status = guard(|| {
        let [(a, a_shape, a_steps), (b, b_shape, b_steps), (c, c_shape, c_steps)] = views;
        let run = |matmul: &mut Matmul<T>| {
            // SAFETY: the crate's contract. As in BLAS, `c` shares no element with the others.
            unsafe {
                let (a, b) = (
                    MatRef::from_raw(a, a_shape, a_steps)?,
                    MatRef::from_raw(b, b_shape, b_steps)?,
                );
                matmul.run(alpha, a, b, beta, MatMut::from_raw(c, c_shape, c_steps)?)
            }
        };
        // A thread that is ending no longer has its plan.
        Ok(kept
            .try_with(|it| run(&mut it.borrow_mut()))
            .unwrap_or_else(|_| run(&mut Matmul::new()))?)
    });
    if status != Status::Ok {
        // BLAS cannot return a failure, and the caller would go on with a wrong product.
        // SAFETY: the message is valid until the next failure.
        say(name, unsafe { CStr::from_ptr(cellrt_message()) }.to_string_lossy());
        std::process::abort();
    }
}

/// The start, shape and strides of a matrix.
type View<T> = (*mut T, [usize; 2], [isize; 2]);

/// Those of A, B and C, or the position of the first bad argument.
#[inline(always)]
fn views<T>(
    layout: c_int,
    [m, n, k]: [c_int; 3],
    is_alpha_zero: bool,
    [a, b, c]: [Stored<T>; 3],
) -> Result<[View<T>; 3], c_int> {
    let check = |is_good: bool, position| if is_good { Ok(()) } else { Err(position) };
    check(matches!(layout, ROW_MAJOR | COLUMN_MAJOR), 1)?;
    check(matches!(a.2, PLAIN..=CONJUGATE_TRANSPOSE), 2)?;
    check(matches!(b.2, PLAIN..=CONJUGATE_TRANSPOSE), 3)?;
    [m, n, k].into_iter().zip(4..).try_for_each(|(size, position)| check(size >= 0, position))?;
    let view =
        |(start, leading, transpose): Stored<T>, shape: [c_int; 2], is_used: bool, position| {
            check(!is_used || !start.is_null() && start.is_aligned(), position)?;
            let has_rows = (layout == ROW_MAJOR) == (transpose == PLAIN);
            check(leading >= shape[usize::from(has_rows)].max(1), position + 1)?;
            let strides = if has_rows { [leading as isize, 1] } else { [1, leading as isize] };
            Ok::<_, c_int>((start.cast_mut(), shape.map(|len| len as usize), strides))
        };
    let is_written = m > 0 && n > 0;
    let are_read = is_written && k > 0 && !is_alpha_zero;
    Ok([
        view(a, [m, k], are_read, 8)?,
        view(b, [k, n], are_read, 10)?,
        view(c, [m, n], is_written, 13)?,
    ])
}

#[cold]
fn complain(name: &CStr, position: c_int) {
    #[cfg(unix)]
    // SAFETY: where a program has these symbols, they are Netlib's.
    unsafe {
        let find = |symbol: &CStr| libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr());
        type Handler = unsafe extern "C" fn(c_int, *const libc::c_char, *const libc::c_char, ...);
        if let Some(handler) =
            std::mem::transmute::<*mut libc::c_void, Option<Handler>>(find(c"cblas_xerbla"))
        {
            // With this flag set, Netlib's handlers expect the positions of the transposed product.
            let is_turned =
                find(c"RowMajorStrg").cast::<c_int>().as_ref().is_some_and(|&flag| flag != 0);
            let turned = [(4, 5), (5, 4), (9, 11), (11, 9)]
                .into_iter()
                .find(|pair| is_turned && pair.0 == position);
            return handler(turned.map_or(position, |pair| pair.1), name.as_ptr(), c"".as_ptr());
        }
    }
    say(name, format_args!("argument {position} is wrong"));
}

fn say(name: &CStr, text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}: {text}", name.to_string_lossy());
}
