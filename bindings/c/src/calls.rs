//! Running plans.

use cellrt::Float;
use cellrt_shared::Verb;

use crate::arguments::{array, one};
use crate::plans::Plan;
use crate::status::{Failure, Status, guard};

/// The forward transform of `count` arrays that follow each other. `input` stays untouched, unless it is
/// `output`, which only a complex transform allows. They may not overlap otherwise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_forward_f32(
    plan: *mut Plan,
    input: *const f32,
    output: *mut f32,
    count: usize,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { call(plan, |it| &mut it.single, Verb::Forward, input, output, count) }
}

/// The same in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_forward_f64(
    plan: *mut Plan,
    input: *const f64,
    output: *mut f64,
    count: usize,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { call(plan, |it| &mut it.double, Verb::Forward, input, output, count) }
}

/// The inverse transform, likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_inverse_f32(
    plan: *mut Plan,
    input: *const f32,
    output: *mut f32,
    count: usize,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { call(plan, |it| &mut it.single, Verb::Inverse, input, output, count) }
}

/// The same in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_inverse_f64(
    plan: *mut Plan,
    input: *const f64,
    output: *mut f64,
    count: usize,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { call(plan, |it| &mut it.double, Verb::Inverse, input, output, count) }
}

/// Filters `count` arrays. `input` may be `output`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_apply_f32(
    plan: *mut Plan,
    input: *const f32,
    output: *mut f32,
    count: usize,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { call(plan, |it| &mut it.single, Verb::Apply, input, output, count) }
}

/// The same in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellrt_apply_f64(
    plan: *mut Plan,
    input: *const f64,
    output: *mut f64,
    count: usize,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { call(plan, |it| &mut it.double, Verb::Apply, input, output, count) }
}

#[inline(always)]
unsafe fn call<T: Float>(
    plan: *mut Plan,
    in_precision: impl Fn(&mut Plan) -> &mut Option<cellrt_shared::Plan<T>>,
    verb: Verb,
    input: *const T,
    output: *mut T,
    count: usize,
) -> Status {
    guard(|| {
        // SAFETY: the crate's contract.
        let plan = unsafe { &mut *one("the plan", plan)? };
        let [before, after] = plan.reals.map(|reals| reals.saturating_mul(count));
        let (from, to) = if verb == Verb::Inverse { (after, before) } else { (before, after) };
        let Some(plan) = in_precision(plan) else {
            return Err(Failure::argument("the plan", "has the other precision"));
        };
        let (input, output) = (array("the input", input, from)?, array("the output", output, to)?);
        let is_in_place = input.addr() == output.addr() && count > 0;
        let first = if input.addr() < output.addr() { from } else { to };
        if !is_in_place && input.addr().abs_diff(output.addr()) < first * size_of::<T>() {
            return Err(Failure::argument("the output", "overlaps the input"));
        }
        // SAFETY: the crate's contract, and the arrays are apart unless only one is borrowed.
        Ok(unsafe { plan.call(verb, (!is_in_place).then(|| &*input), &mut *output) }?)
    })
}
