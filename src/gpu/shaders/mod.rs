//! Recipes: the WGSL and the tables of a plan. Nothing here needs a device.

mod array;
mod bits;
mod butterflies;
mod layout;
mod route;
mod study;
mod tiled;
mod trip;

use super::Point;
use crate::Result;
use crate::kernels::table;
pub use array::{Array, MAX_SIDE};
use bits::BitMap;

/// The bits of an index in one binding.
pub const WIRES: u32 = 28;
/// A thread holds 16 points.
pub const REGISTER_BITS: u32 = 4;
/// The most points of a workgroup. They take 32 KiB, which is all that Metal and DX12 have.
pub const TILE: usize = 1 << TILE_BITS;
pub const TILE_BITS: u32 = 12;

/// How a transform is laid out in passes over the device's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// Workgroup memory is the local store: up to 4,096 points are read once and written once.
    #[default]
    Tiled,
    /// That of Owens, Sengupta and Horn, whose GPU had no such memory: a bit reversal, and then a pass for
    /// each radix-2 stage, all with one shader and one access pattern.
    Study,
}

/// What a filter does to a spectrum.
pub enum Response {
    Gains(Vec<Point>),
    /// Defines `change`.
    Wgsl(String),
}

pub struct Program {
    pub source: String,
    /// Of one workgroup.
    pub points: usize,
}

/// One run of a program. It reads what the last one wrote.
pub struct Pass {
    pub program: usize,
    pub stage: u32,
    /// Which of two scratch buffers it writes, if not the output.
    pub scratch: Option<usize>,
}

/// A filter's passes leave the conjugate of its result.
#[derive(Default)]
pub struct Recipe {
    pub programs: Vec<Program>,
    pub passes: Vec<Pass>,
    pub twiddles: Vec<Point>,
    pub gains: Option<Vec<Point>>,
    pub summary: String,
}

impl Recipe {
    /// For workgroups that can hold `1 << tile_bits` points.
    pub fn new(
        array: &Array,
        schedule: Schedule,
        response: Option<&Response>,
        tile_bits: u32,
    ) -> Result<Self> {
        match schedule {
            Schedule::Tiled => tiled::recipe(array, response, tile_bits),
            Schedule::Study => study::recipe(array, response),
        }
    }

    /// Adds a shader whose `threads` each run `body` with an `id` of their own, and returns its number.
    /// The `head` comes first, so that a user's lines keep their numbers.
    fn program(&mut self, head: &str, [threads, points]: [usize; 2], body: &str) -> usize {
        let (prelude, functions) = (include_str!("prelude.wgsl"), butterflies::called_in(body));
        let source = format!(
            "{head}\n{prelude}{functions}
@compute @workgroup_size({threads})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {{
var id = (call.first + group.x) * {threads} + thread;
{body}}}\n"
        );
        self.programs.push(Program { source, points });
        self.programs.len() - 1
    }

    /// WGSL that defines `respond(index, bin)`: the changed bin, scaled and conjugated for the way back.
    /// `order` takes that index to the frequency, and is the order in which gains are stored.
    fn respond(&mut self, response: &Response, order: &BitMap) -> Result<String> {
        let (head, changed) = match response {
            Response::Gains(gains) => {
                self.gains = Some(table(gains.len(), order.values().map(|it| gains[it]))?);
                ("", "times(bin, gain_table[index])".into())
            }
            Response::Wgsl(source) => (&**source, format!("change({}, bin)", order.wgsl("index"))),
        };
        let scale = 1.0 / order.values().len() as f32;
        Ok(format!(
            "{head}
fn respond(index: u32, bin: vec2f) -> vec2f {{
    return {changed} * vec2f({scale:e}f, -{scale:e}f);
}}\n"
        ))
    }
}
