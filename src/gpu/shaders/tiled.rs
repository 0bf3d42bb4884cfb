//! The schedule that the GPU study wished for, with a writable cache: each trip loads a tile into registers,
//! transforms some of its wires through workgroup memory, and stores it.
//!
//! A transform's last trip also sorts the spectrum. A filter needs no order: its last trip changes the bins and
//! turns round, and the others are then run backwards, all in place.

use super::layout::{Layouts, best_route};
use super::route::{Route, Trip};
use super::trip::{Twiddles, Writer};
use super::{Array, Pass, REGISTER_BITS, Recipe, Response};
use crate::Result;

pub fn recipe(array: &Array, response: Option<&Response>, tile_bits: u32) -> Result<Recipe> {
    let Route { trips, frequencies } = best_route(array, response.is_none(), tile_bits);
    let layouts: Vec<_> = trips.iter().map(Layouts::new).collect();
    let (mut recipe, mut twiddles) = (Recipe::default(), Twiddles::default());
    let (last, mut summaries) = (trips.len() - 1, Vec::new());
    let way_back = (0..last).rev().filter(|_| response.is_some());
    for (number, index) in (0..=last).chain(way_back).enumerate() {
        let (trip, layouts) = (&trips[index], &layouts[index]);
        let (mut writer, mut head) = (Writer::new(trip, layouts, &mut twiddles), String::new());
        let (there, back) = (radices(trip, false), radices(trip, true));
        if number > last {
            writer.load(&layouts.store);
            writer.back();
            summaries.push(back);
        } else {
            writer.load(&layouts.load);
            writer.forward();
            if let Some(response) = response.filter(|_| index == last) {
                // In this order, neighbouring threads read neighbouring gains.
                let layout = layouts.digits.last().unwrap_or(&layouts.load);
                let wires = layout.id().chain(layout.registers.iter().copied());
                let wires: Vec<_> = wires.filter(|&wire| wire < array.bits()).collect();
                let order = wires.iter().map(|&wire| 1 << frequencies[wire as usize]).collect();
                head = recipe.respond(response, &order)?;
                writer.respond(&wires);
                writer.back();
                summaries.push(format!("{there}, response, {back}"));
            } else {
                writer.store(&layouts.store, &trip.to);
                summaries.push(there);
            }
        }
        let points = 1 << trip.tile.len();
        head += &format!("var<workgroup> tile: array<vec2f, {points}>;\n");
        let program = recipe.program(&head, [points >> REGISTER_BITS, points], &writer.text);
        // Sorting moves points between tiles, so it cannot be in place.
        let scratch = (response.is_none() && index < last).then_some(0);
        recipe.passes.push(Pass { program, stage: 0, scratch });
    }
    Ok(Recipe { twiddles: twiddles.table, summary: summaries.join("; "), ..recipe })
}

fn radices(trip: &Trip, is_reversed: bool) -> String {
    let mut radices: Vec<_> =
        trip.digits.iter().map(|it| (1 << it.wires.len()).to_string()).collect();
    if is_reversed {
        radices.reverse();
    }
    if radices.is_empty() { "1".into() } else { radices.join("·") }
}
