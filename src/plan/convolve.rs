//! Linear convolution and correlation of whole arrays.

use std::iter::repeat;
use std::ops::Range;

use super::{Convolver, Filter, Sample};
use crate::kernels::table;
use crate::{Error, MAX_LEN, Result, next_fast_len};

/// Up to this many taps are summed directly, which for small integers is exact.
const DIRECT: usize = 16;

/// Which part of a convolution or correlation is returned, as in numpy.
///
/// ```
/// use cellrt::{Mode, convolve};
///
/// let of = |mode| convolve(&[1.0, 2.0, 3.0], &[1.0, 10.0], mode);
/// assert_eq!(of(Mode::Full)?, [1.0, 12.0, 23.0, 30.0]);
/// assert_eq!(of(Mode::Same)?, [1.0, 12.0, 23.0]);
/// assert_eq!(of(Mode::Valid)?, [12.0, 23.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Wherever the two overlap.
    #[default]
    Full,
    /// The middle of that, as long as the longer array.
    Same,
    /// Wherever the shorter lies wholly within the longer.
    Valid,
}

/// `y[t] = Σ a[j]·b[t − j]`, as `numpy.convolve`. [`Mode`] has an example.
///
/// Each call makes a plan. To use the same taps again, keep a [`Filter`] or a [`Convolver`].
/// A NaN or an infinity in the shorter array spoils all of the result. Unless that array has at most 16
/// elements, one in the longer spoils one or two windows, each of 1,024 elements or up to eight times the shorter.
///
/// # Errors
///
/// If an array is empty, there is no memory, or [`Simd::detect`](crate::Simd::detect) fails.
pub fn convolve<S: Sample>(a: &[S], b: &[S], mode: Mode) -> Result<Vec<S>> {
    linear(a, b, mode, false)
}

/// `y[t] = Σ a[j + t]·conj(b[j])`, as `numpy.correlate`, with the errors of [`convolve`]. In
/// [`Mode::Full`], `t` starts at `1 − b.len()`.
///
/// ```
/// let lags = cellrt::correlate(&[0.0, 1.0, 2.0, 0.0], &[1.0, 2.0], cellrt::Mode::Valid)?;
/// assert_eq!(lags, [2.0, 5.0, 2.0]);
/// # Ok::<(), cellrt::Error>(())
/// ```
pub fn correlate<S: Sample>(a: &[S], b: &[S], mode: Mode) -> Result<Vec<S>> {
    // numpy would exchange the arrays and reverse the result, which rounds the middle the other way.
    linear(a, &table(b.len(), b.iter().rev().map(|x| x.conjugate()))?, mode, b.len() > a.len())
}

fn linear<S: Sample>(a: &[S], b: &[S], mode: Mode, rounds_up: bool) -> Result<Vec<S>> {
    let (signal, taps) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    Error::check_range("the length of an array to convolve", 1, MAX_LEN, taps.len())?;
    let (len, tail) = (signal.len(), taps.len() - 1);
    let middle = (tail + usize::from(rounds_up)) / 2;
    let wanted = match mode {
        Mode::Full => 0..len + tail,
        Mode::Same => middle..middle + len,
        Mode::Valid => tail..len,
    };
    if taps.len() > DIRECT {
        return overlap_save(signal, taps, wanted);
    }
    let mut output = table(wanted.end, signal.iter().copied().chain(repeat(S::zeroed())))?;
    Convolver::new(taps)?.process_in_place(&mut output);
    output.drain(..wanted.start);
    Ok(output)
}

/// Filters windows of the signal, and keeps of each the part that has not wrapped around.
fn overlap_save<S: Sample>(signal: &[S], taps: &[S], wanted: Range<usize>) -> Result<Vec<S>> {
    let tail = taps.len() - 1;
    let whole = 2 * next_fast_len((wanted.len() + tail).div_ceil(2));
    let len = whole.min((4 * taps.len()).next_power_of_two().max(1024));
    let mut filter = Filter::<S::Real, S>::from_taps(len, taps)?;
    let mut window = table(len, repeat(S::zeroed()))?;
    let mut output = table(wanted.len(), std::iter::empty())?;
    for first in wanted.clone().step_by(len - tail) {
        // The window starts `tail` samples before `first`.
        let (before, start) = (tail.saturating_sub(first), first.saturating_sub(tail));
        let known = &signal[start..signal.len().min(start + len - before)];
        window[..before].fill(S::zeroed());
        window[before..][..known.len()].copy_from_slice(known);
        window[before + known.len()..].fill(S::zeroed());
        filter.apply_in_place(&mut window)?;
        output.extend_from_slice(&window[tail..len.min(tail + wanted.end - first)]);
    }
    Ok(output)
}
