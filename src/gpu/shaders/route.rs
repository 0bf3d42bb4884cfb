//! Which bits of the index each trip through the device's memory transforms.
//!
//! A *wire* is a bit of a point's index in the input. Decimation in frequency takes the wires from the top,
//! a *digit* of up to four at a time, and its butterflies turn them into bits of the frequency without moving
//! a point. A *tile* is the points that differ only in some wires, and is the work of one workgroup. So
//! images, long lines and batches of short ones differ only in which wires a trip has.

use std::ops::Range;

use super::{Array, REGISTER_BITS, WIRES};

/// Memory is read in sectors of 32 bytes, which are 4 points, and lines of 16 points.
pub const SECTOR_BITS: u32 = 2;
pub const LINE_BITS: u32 = 4;

/// The smallest tile gives a workgroup 64 threads, which is the widest that run in step.
const MIN_TILE_BITS: usize = 10;

/// The bit of an index in memory that each wire is.
pub type Places = [u32; WIRES as usize];

/// Those of the input.
pub fn unmoved() -> Places {
    std::array::from_fn(|wire| wire as u32)
}

/// The logarithm of the neighbouring points that `wires` reach, up to a line.
pub fn run(wires: &[u32], places: &Places) -> u32 {
    let has = |place: &u32| wires.iter().any(|&wire| places[wire as usize] == *place);
    (0..LINE_BITS).take_while(has).count() as u32
}

/// The wires of one butterfly, and those of its axis.
#[derive(Clone)]
pub struct Digit {
    pub wires: Range<u32>,
    pub axis: Range<u32>,
}

pub struct Trip {
    pub digits: Vec<Digit>,
    pub tile: Vec<u32>,
    /// Where it stores. It loads from the places of the input.
    pub to: Places,
}

pub struct Route {
    pub trips: Vec<Trip>,
    /// The wires' places in the spectrum.
    pub frequencies: Places,
}

impl Route {
    /// Those with the fewest trips that waste no part of a sector. If one `sorts`, its last trip stores in
    /// natural order.
    pub fn shortest(array: &Array, sorts: bool, tile_bits: u32) -> Vec<Self> {
        let (bits, room) = (array.bits(), tile_bits as usize);
        let routes = |count: u32| {
            let lasts = (0..=bits.min(tile_bits)).filter(|&last| (last == bits) == (count == 1));
            let wires = lasts.map(|last| evenly(last..bits, count - 1).chain(Some(0..last)));
            let routes = wires.map(|wires| Self::through(array, wires, sorts, room));
            routes.filter(|route| route.trips.iter().all(|trip| trip.fits(room))).collect()
        };
        let routes = (1..=WIRES).map(routes).find(|routes: &Vec<_>| !routes.is_empty());
        routes.expect("a tile has room for one wire and two sectors")
    }

    fn through(
        array: &Array,
        trips: impl Iterator<Item = Range<u32>>,
        sorts: bool,
        room: usize,
    ) -> Self {
        let trips: Vec<_> = trips.map(|wires| digits(array, wires)).collect();
        let mut frequencies = unmoved();
        for Digit { wires, axis } in trips.iter().flatten() {
            // The first digit is the lowest of the frequency.
            for (wire, place) in wires.clone().zip(axis.start + axis.end - wires.end..) {
                frequencies[wire as usize] = place;
            }
        }
        let count = trips.len();
        let trip = |(number, digits)| {
            Trip::new(digits, if sorts && number == count { frequencies } else { unmoved() }, room)
        };
        Self { trips: (1..).zip(trips).map(trip).collect(), frequencies }
    }
}

impl Trip {
    /// The tile has the digits' wires, and as far as there is `room`, those of a line of the input and the output.
    fn new(digits: Vec<Digit>, to: Places, room: usize) -> Self {
        let mut tile: Vec<_> = digits.iter().flat_map(|digit| digit.wires.clone()).collect();
        let stored = |place| (0..WIRES).find(|&wire| to[wire as usize] == place);
        let lines = (0..LINE_BITS).flat_map(|place| [Some(place), stored(place)]).flatten();
        let wanted =
            lines.map(|wire| (wire, room)).chain((0..WIRES).map(|wire| (wire, MIN_TILE_BITS)));
        for (wire, most) in wanted {
            if tile.len() < most && !tile.contains(&wire) {
                tile.push(wire);
            }
        }
        Self { digits, tile, to }
    }

    fn fits(&self, room: usize) -> bool {
        let runs = [&unmoved(), &self.to].map(|places| run(&self.tile, places));
        self.tile.len() <= room && runs.iter().all(|&run| run >= SECTOR_BITS)
    }
}

/// The digits of some `wires`, from the top. None has wires of two axes.
fn digits(array: &Array, wires: Range<u32>) -> Vec<Digit> {
    let mut digits = Vec::new();
    for axis in array.axes() {
        let shared = axis.start.max(wires.start)..axis.end.min(wires.end);
        let parts = evenly(shared.clone(), (shared.len() as u32).div_ceil(REGISTER_BITS));
        digits.splice(..0, parts.map(|wires| Digit { wires, axis: axis.clone() }));
    }
    digits
}

/// `count` parts of some `wires`, from the top.
fn evenly(wires: Range<u32>, count: u32) -> impl Iterator<Item = Range<u32>> {
    let cut = move |part: u32| wires.start + wires.len() as u32 * part / count;
    (0..count).rev().map(move |part| cut(part)..cut(part + 1))
}
