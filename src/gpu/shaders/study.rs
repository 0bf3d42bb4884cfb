//! The schedule of the GPU study (section 2.3): radix 2, decimation in time, one pass for each stage.
//!
//! Every stage reads points 2i and 2i + 1 of an array, and writes points i and i + n/2. That rotates the
//! index by one bit, so the next stage's pairs are neighbours again. When an axis is done the next one has
//! reached the lowest bits, and when all are done every bit is back in its place.

use super::bits::BitMap;
use super::{Array, Pass, Recipe, Response, WIRES};
use crate::Result;
use crate::kernels::roots::Roots;

const THREADS: usize = 128;

pub fn recipe(array: &Array, response: Option<&Response>) -> Result<Recipe> {
    let mut recipe = Recipe::default();
    let longest = array.shape().iter().copied().fold(1, usize::max);
    let roots = Roots::new(longest);
    // Stage s has its 2^s twiddles from index 2^s.
    let twiddle =
        |i: usize| i.checked_ilog2().map_or(0.0.into(), |s| roots.get(i - (1 << s), 2 << s));
    recipe.twiddles = (0..longest).map(twiddle).collect();

    let mut reversals = vec![recipe.program("", [THREADS; 2], &reversal(array, "x * call.before"))];
    if let Some(response) = response {
        let head = recipe.respond(response, &(0..array.bits()).map(|bit| 1 << bit).collect())?;
        let changed = format!("respond(at & {}, x)", array.len() - 1);
        reversals.push(recipe.program(&head, [THREADS; 2], &reversal(array, &changed)));
    }
    let butterfly =
        (array.len() > 1).then(|| recipe.program("", [THREADS, 2 * THREADS], &stage(array)));
    let stages = || {
        butterfly.into_iter().flat_map(|program| {
            array
                .axes()
                .flat_map(move |axis| (0..axis.len() as u32).map(move |stage| (program, stage)))
        })
    };
    let passes: Vec<_> =
        reversals.iter().flat_map(|&it| [(it, 0)].into_iter().chain(stages())).collect();
    for (i, &(program, stage)) in passes.iter().enumerate() {
        recipe.passes.push(Pass {
            program,
            stage,
            scratch: (i + 1 < passes.len()).then_some(i % 2),
        });
    }
    let back = if response.is_some() { ", and the same back" } else { "" };
    recipe.summary = format!("bit reversal and {} passes of radix 2{back}", array.bits());
    Ok(recipe)
}

/// Reverses the bits of each axis, and stores `value`. It is in place only for arrays of one point.
fn reversal(array: &Array, value: &str) -> String {
    let bits = array.axes().flat_map(Iterator::rev).chain(array.bits()..WIRES);
    let at = bits.map(|bit| 1 << bit).collect::<BitMap>().wgsl("id");
    format!(
        "let at = {at};
var x: vec2f;
if call.in_place == 1 {{ x = sink[at]; }} else {{ x = source[at]; }}
sink[id] = {value} * call.after;\n"
    )
}

fn stage(array: &Array) -> String {
    let (half, top) = (array.len() / 2, array.bits() - 1);
    // The earlier stages of this axis have left their frequency in the top bits of i.
    format!(
        "let i = id % {half};
let twiddle = twiddles[(1u << call.stage) + (i >> ({top} - call.stage))];
let y = dft2(source[2 * id], times(source[2 * id + 1], twiddle));
sink[2 * id - i] = y[0] * call.after;
sink[2 * id - i + {half}] = y[1] * call.after;\n"
    )
}
