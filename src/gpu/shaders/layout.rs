//! Which thread holds which points of a tile, and where they lie in workgroup memory between two such layouts.

use std::cmp::Reverse;

use super::bits::BitMap;
use super::route::{LINE_BITS, Places, Route, SECTOR_BITS, Trip, run, unmoved};
use super::{Array, REGISTER_BITS, WIRES};

/// The wires that the number of a register and of a thread stand for, each from the lowest bit. The
/// workgroup's number stands for the rest.
#[derive(Clone, PartialEq)]
pub struct Layout {
    pub registers: Vec<u32>,
    pub threads: Vec<u32>,
}

impl Layout {
    /// Has the `held` wires in registers. Neighbouring threads get points whose `places` are as near as can be.
    fn new(tile: &[u32], held: impl Iterator<Item = u32>, places: &Places) -> Self {
        let mut registers: Vec<_> = held.collect();
        let mut threads: Vec<_> =
            tile.iter().copied().filter(|it| !registers.contains(it)).collect();
        threads.sort_by_key(|&wire| places[wire as usize]);
        registers.extend(threads.split_off(tile.len() - REGISTER_BITS as usize));
        registers.sort();
        Self { registers, threads }
    }

    /// The wires of sixteen neighbouring threads, whose accesses are served together.
    fn lanes(&self) -> &[u32] {
        &self.threads[..LINE_BITS as usize]
    }

    /// The wires of a thread's `id`.
    pub fn id(&self) -> impl Iterator<Item = u32> {
        let is_outside =
            |wire: &u32| !self.threads.contains(wire) && !self.registers.contains(wire);
        self.threads.iter().copied().chain((0..WIRES).filter(is_outside))
    }
}

/// Of the shortest routes, that with the longest runs of neighbouring threads, then the fewest exchanges, then the
/// smallest tiles.
pub fn best_route(array: &Array, sorts: bool, tile_bits: u32) -> Route {
    let cost = |route: &Route| {
        let (mut shortest, mut exchanges, mut tile) = (LINE_BITS, 0, 0);
        for trip in &route.trips {
            let layouts = Layouts::new(trip);
            let ends = [(&layouts.load, &unmoved()), (&layouts.store, &trip.to)];
            shortest = ends
                .map(|(it, places)| run(it.lanes(), places))
                .into_iter()
                .fold(shortest, u32::min);
            exchanges += layouts.all().zip(layouts.all().skip(1)).filter(|(a, b)| a != b).count();
            tile = trip.tile.len().max(tile);
        }
        (Reverse(shortest), exchanges, tile)
    };
    Route::shortest(array, sorts, tile_bits).into_iter().min_by_key(cost).expect("there is one")
}

/// The layouts that a trip's tile passes through.
pub struct Layouts {
    pub load: Layout,
    pub digits: Vec<Layout>,
    pub store: Layout,
}

impl Layouts {
    pub fn new(Trip { digits, tile, to }: &Trip) -> Self {
        let (from, count) = (&unmoved(), digits.len());
        let digits: Vec<_> = (1..)
            .zip(digits)
            .map(|(i, it)| Layout::new(tile, it.wires.clone(), if i == count { to } else { from }))
            .collect();
        // A digit's own layout saves an exchange, unless it would waste parts of sectors.
        let end = |own: Option<&Layout>, places| {
            let own = own.filter(|it| run(it.lanes(), places) >= SECTOR_BITS);
            own.cloned().unwrap_or_else(|| Layout::new(tile, 0..0, places))
        };
        Self { load: end(digits.first(), from), store: end(digits.last(), to), digits }
    }

    pub fn all(&self) -> impl Iterator<Item = &Layout> {
        [&self.load].into_iter().chain(&self.digits).chain([&self.store])
    }

    /// What each wire adds to an index in workgroup memory, by exclusive or.
    ///
    /// The low four bits of the index choose the bank. Each wire flips some of them, such that in every layout
    /// sixteen lanes meet sixteen banks. Padding would do the same, but a full tile leaves no room for it.
    pub fn swizzle(&self) -> [usize; WIRES as usize] {
        let (mut columns, line) = ([0; WIRES as usize], 1 << LINE_BITS);
        let wires = self.load.threads.iter().chain(&self.load.registers);
        for (bit, &wire) in wires.enumerate() {
            let clashes = |bank: &usize| {
                let has_it = self.all().map(Layout::lanes).filter(|lanes| lanes.contains(&wire));
                let banks =
                    |lanes: &[u32]| lanes.iter().map(|&it| columns[it as usize] % line).collect();
                has_it.map(banks).filter(|it: &BitMap| it.values().any(|it| it == *bank)).count()
            };
            let bank = if 1 << bit < line { None } else { (0..line).min_by_key(clashes) };
            columns[wire as usize] = 1 << bit | bank.unwrap_or(0);
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::super::TILE_BITS;
    use super::*;

    /// The indices of sixteen neighbouring threads.
    fn indices(layout: &Layout, column: impl Fn(usize) -> usize) -> Vec<usize> {
        let lanes: BitMap = layout.lanes().iter().map(|&wire| column(wire as usize)).collect();
        (0..16).map(|thread| lanes.of(thread)).collect()
    }

    fn distinct(values: impl Iterator<Item = usize>) -> usize {
        values.collect::<HashSet<_>>().len()
    }

    /// The sectors of the trip's load and of its store.
    fn sectors(trip: &Trip) -> [usize; 2] {
        let Layouts { load, store, .. } = Layouts::new(trip);
        [(load, unmoved()), (store, trip.to)].map(|(layout, places)| {
            distinct(indices(&layout, |wire| 1 << places[wire]).iter().map(|it| it / 4))
        })
    }

    #[test]
    fn no_image_wastes_a_sector_or_has_a_bank_conflict() {
        let sides = || (0..=16).map(|bits| 1usize << bits);
        let shapes = sides().flat_map(|rows| sides().map(move |columns| [rows, columns]));
        for array in shapes.filter_map(|shape| Array::new(&shape, 1 << WIRES).ok()) {
            for (sorts, tile_bits) in (10..=TILE_BITS).flat_map(|it| [(false, it), (true, it)]) {
                for trip in best_route(&array, sorts, tile_bits).trips {
                    let case = (array.shape(), sorts, tile_bits);
                    assert_eq!(sectors(&trip), [4, 4], "{case:?}");
                    let layouts = Layouts::new(&trip);
                    let swizzle = layouts.swizzle();
                    for layout in layouts.all() {
                        let banks =
                            indices(layout, |wire| swizzle[wire]).into_iter().map(|it| it % 16);
                        assert_eq!(distinct(banks), 16, "{case:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn trips_are_as_few_as_the_manual_says() {
        let trips = |shape: &[usize], sorts| {
            best_route(&Array::new(shape, 1 << WIRES).unwrap(), sorts, TILE_BITS).trips.len()
        };
        for sorts in [false, true] {
            for bits in 0..=16 {
                assert_eq!(trips(&[1 << bits], sorts), if bits <= 12 { 1 } else { 2 });
            }
            for [rows, columns] in (0..12 * 12).map(|i| [1 << (i / 12), 1 << (i % 12)]) {
                assert_eq!(
                    trips(&[rows, columns], sorts),
                    if rows * columns <= 4096 { 1 } else { 2 }
                );
            }
        }
    }

    #[test]
    fn lines_from_256_points_are_read_and_written_in_whole_cache_lines() {
        for bits in 8..=16 {
            let array = Array::new(&[1 << bits], 1 << WIRES).unwrap();
            for trip in best_route(&array, true, TILE_BITS).trips {
                let Layouts { load, store, .. } = Layouts::new(&trip);
                for (layout, places) in [(load, unmoved()), (store, trip.to)] {
                    assert_eq!(
                        indices(&layout, |it| 1 << places[it]),
                        Vec::from_iter(0..16),
                        "{bits}"
                    );
                }
            }
        }
    }
}
