//! The default schedule of any array: a tour of all that can be streamed, and then the rest.

use std::cmp::Reverse;
use std::sync::Arc;

use super::bluestein::Long;
use super::compound::{ByCount, MANY, Sequence, dealt};
use super::gathered::Gathered;
use super::line::convolution_len;
use super::listed::Listed;
use super::schedule::{Host, Schedule};
use super::table::ask_for;
use super::tour::{Axis, Itinerary, SHARE_BYTES, Tour, fits, of_line};
use crate::Result;
use crate::simd::Real;

/// The most points of an array that has a second plan for batches.
const SHORT: usize = 127;

/// The most columns that count as few.
const THIN: usize = 4;

/// Plans the transform of the marked axes. No two indices share a point of the output.
pub fn plan<T: Real>(axes: &[Axis<isize>], host: Host) -> Result<Box<dyn Schedule<T>>> {
    if let Some(listed) = Listed::plan(&sorted(axes), host)?.filter(|listed| fits(listed, host)) {
        return of_line(Arc::new(listed), host);
    }
    let points = axes.iter().map(|axis| axis.len).product();
    by_count(points, host, |host| Ok([plan_for(axes, host)?])).map(|[schedule]| schedule)
}

/// The axes that are longer than 1, with the output's outermost first.
fn sorted(axes: &[Axis<isize>]) -> Vec<Axis<isize>> {
    let mut axes: Vec<_> = axes.iter().copied().filter(|axis| axis.len > 1).collect();
    axes.sort_by_key(|axis| Reverse(axis.to.abs()));
    axes
}

/// The schedules that `plan` makes for arrays of `points`. A short line alone cannot fill the lanes by
/// one method, and many of them can by another, so it is planned for both.
pub fn by_count<T: Real, const N: usize>(
    points: usize,
    host: Host,
    plan: impl Fn(Host) -> Result<[Box<dyn Schedule<T>>; N]>,
) -> Result<[Box<dyn Schedule<T>>; N]> {
    let few = plan(host)?;
    if points > SHORT {
        return Ok(few);
    }
    let mut many = plan(Host { count: 4 * MANY, ..host })?.into_iter();
    Ok(few.map(|few| match many.next() {
        Some(many) if many.to_string() != few.to_string() => Box::new(ByCount { few, many }),
        _ => few,
    }))
}

fn plan_for<T: Real>(axes: &[Axis<isize>], host: Host) -> Result<Box<dyn Schedule<T>>> {
    let mut axes = sorted(axes);
    if !axes.iter().any(|axis| axis.is_transformed) {
        // What is left is a copy.
        axes.push(Axis { len: 1, from: 1, to: 1, is_transformed: true });
    }
    let Some(mut streamed) = streamable(&axes) else { return gathered(&axes, host) };
    // Long columns that are too few to fill the lanes are faster as lines, and the tour leaves them. The
    // calling thread gathers those, so SPEs must be able to share each slab, or the arrays of a batch.
    let points: usize = axes.iter().map(|axis| axis.len).product();
    let is_thin = |index: usize| {
        let width: usize = axes[index + 1..].iter().map(|axis| axis.len).product();
        let slab = axes[index].len * width;
        let least = if slab == points { SHARE_BYTES / 4 } else { SHARE_BYTES };
        let is_long = slab * size_of::<[T; 2]>() >= least && !host.is_dma();
        axes[index].is_transformed && (2..=THIN).contains(&width) && is_long
    };
    streamed
        .iter_mut()
        .enumerate()
        .for_each(|(index, axis)| axis.is_transformed &= !is_thin(index));
    let itinerary = Itinerary::new(&mut streamed, host)?;
    // In place, a tour's buffer has the gaps of the array, and so a very sparse one is packed instead.
    if axes.iter().all(|axis| axis.from == axis.to)
        && itinerary.memory().in_place > 2 * itinerary.bytes()
    {
        drop(itinerary);
        return gathered(&axes, host);
    }
    let mut stages: Vec<Box<dyn Schedule<T>>> = Vec::new();
    if !itinerary.trips.is_empty() {
        stages.push(Tour::boxed(Arc::new(itinerary), host.runtime)?);
    }
    for index in
        (0..axes.len()).rev().filter(|&index| streamed[index].is_transformed || is_thin(index))
    {
        let only = |(i, axis): (usize, &Axis<isize>)| Axis {
            from: if stages.is_empty() { axis.from } else { axis.to },
            is_transformed: i == index,
            ..*axis
        };
        let alone: Vec<_> = axes.iter().enumerate().map(only).collect();
        stages.push(if let [line] = alone[..] {
            bluestein(line.len, host)
        } else if is_thin(index) {
            dealt(gathered(&alone, host)?, points, host.runtime)
        } else {
            gathered(&alone, host)
        }?);
    }
    Ok(if stages.len() == 1 { stages.remove(0) } else { Box::new(Sequence(stages)) })
}

/// The axes of a packed array in row-major order, all transformed.
pub fn packed(shape: &[usize]) -> Vec<Axis<isize>> {
    let axis = |(i, &len)| {
        let stride = shape[i + 1..].iter().product::<usize>() as isize;
        Axis { len, from: stride, to: stride, is_transformed: true }
    };
    shape.iter().enumerate().map(axis).collect()
}

/// Trips need rows of neighbours that follow each other, in the same order in both arrays.
fn streamable(axes: &[Axis<isize>]) -> Option<Vec<Axis>> {
    let ascend = |pair: &[Axis<isize>]| {
        pair[0].from >= pair[1].from * pair[1].len as isize && pair[0].to > 0
    };
    let unsigned = |&Axis { len, from, to, is_transformed }: &Axis<isize>| Axis {
        len,
        from: from as usize,
        to: to as usize,
        is_transformed,
    };
    let is_dense = axes.last().is_some_and(|last| (last.from, last.to) == (1, 1));
    (is_dense && axes.windows(2).all(ascend)).then(|| axes.iter().map(unsigned).collect())
}

fn gathered<T: Real>(axes: &[Axis<isize>], host: Host) -> Result<Box<dyn Schedule<T>>> {
    let shape: Vec<_> =
        axes.iter().filter(|axis| axis.is_transformed).map(|axis| axis.len).collect();
    let count = axes.iter().rfind(|axis| !axis.is_transformed).map_or(1, |axis| axis.len);
    Ok(Box::new(Gathered::new(
        axes,
        plan_for(&packed(&shape), Host { count, ..host })?,
        host.runtime,
    )?))
}

fn bluestein<T: Real>(n: usize, host: Host) -> Result<Box<dyn Schedule<T>>> {
    let len = convolution_len::<T>(n, host.simd);
    // The tables, the work arrays and the data.
    ask_for::<[T; 2]>(n.saturating_mul(4).saturating_add(len.saturating_mul(5)))?;
    let inner = plan(&packed(&[len]), host)?;
    let alone = if host.is_dma() {
        plan(&packed(&[len]), Host { runtime: None, ..host })
    } else {
        inner.fork(None)
    };
    dealt(Box::new(Long::new(n, len, [alone?, inner], host.simd)?), len, host.runtime)
}
