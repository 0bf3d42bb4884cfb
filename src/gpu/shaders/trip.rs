//! The shader of one trip. It has no loop, and each index is a thread's part joined to a register's constant.

use super::REGISTER_BITS;
use super::bits::BitMap;
use super::layout::{Layout, Layouts};
use super::route::{Digit, Places, Trip, unmoved};
use crate::gpu::Point;
use crate::kernels::roots::Roots;

const REGISTERS: usize = 1 << REGISTER_BITS;

/// The twiddles of every digit, one table after another. Digits of the same sizes share theirs.
#[derive(Default)]
pub struct Twiddles {
    pub table: Vec<Point>,
    /// A digit's radix and the points of the sub-problems that it leaves, and where their table starts.
    starts: Vec<([usize; 2], usize)>,
}

impl Twiddles {
    /// Where a table starts whose index is the digit's wires and those below: its output k, above the point j
    /// of the next sub-problem. Neighbouring threads then read neighbouring twiddles, or the same.
    fn start(&mut self, Digit { wires, axis }: &Digit) -> usize {
        let sizes @ [radix, rest] = [1 << wires.len(), 1 << (wires.start - axis.start)];
        if let Some(&(_, start)) = self.starts.iter().find(|it| it.0 == sizes) {
            return start;
        }
        let (roots, start) = (Roots::new(radix * rest), self.table.len());
        self.table.extend((0..radix * rest).map(|i| roots.power::<f32>(i / rest * (i % rest))));
        self.starts.push((sizes, start));
        start
    }
}

/// Writes the body of a trip's shader, in which the variables `x0` to `x15` are a thread's points.
pub struct Writer<'a> {
    trip: &'a Trip,
    layouts: &'a Layouts,
    twiddles: &'a mut Twiddles,
    /// The one that the points are in.
    layout: &'a Layout,
    pub text: String,
}

impl<'a> Writer<'a> {
    pub fn new(trip: &'a Trip, layouts: &'a Layouts, twiddles: &'a mut Twiddles) -> Self {
        let text = (0..REGISTERS).map(|r| format!("var x{r}: vec2f;\n")).collect();
        Self { trip, layouts, twiddles, layout: &layouts.load, text }
    }

    /// A block with a `line` for each register, given its number and its part of an index. `at` is the thread's
    /// part, and each wire's is its `column`.
    fn each(&mut self, column: impl Fn(u32) -> usize, line: impl Fn(usize, usize) -> String) {
        let at = self.layout.id().map(&column).collect::<BitMap>().wgsl("id");
        let offsets: BitMap = self.layout.registers.iter().copied().map(column).collect();
        let lines: String = offsets.values().enumerate().map(|(r, it)| line(r, it)).collect();
        self.text += &format!("{{\n    let at = {at};\n{lines}}}\n");
    }

    pub fn load(&mut self, layout: &'a Layout) {
        self.layout = layout;
        for (branch, input) in [("if call.in_place == 1 ", "sink"), ("else ", "source")] {
            self.text += branch;
            self.each(|wire| 1 << wire, |r, k| format!("    x{r} = {input}[at + {k}];\n"));
        }
        // Outside the branches, so that the first twiddles can be on their way meanwhile.
        self.text.extend((0..REGISTERS).map(|r| format!("x{r} *= call.before;\n")));
    }

    pub fn store(&mut self, layout: &'a Layout, places: &Places) {
        self.exchange(layout);
        let line = |r, k| format!("    sink[at + {k}] = x{r} * call.after;\n");
        self.each(|wire| 1 << places[wire as usize], line);
    }

    /// One barrier is enough: a point keeps its place in the tile, so a thread writes only where it has read.
    fn exchange(&mut self, layout: &'a Layout) {
        if layout != self.layout {
            let swizzle = self.layouts.swizzle();
            let column = |wire: u32| swizzle[wire as usize];
            self.each(column, |r, k| format!("    tile[at ^ {k}] = x{r};\n"));
            self.text += "workgroupBarrier();\n";
            self.layout = layout;
            self.each(column, |r, k| format!("    x{r} = tile[at ^ {k}];\n"));
        }
    }

    /// Decimation in frequency.
    pub fn forward(&mut self) {
        for (digit, layout) in self.trip.digits.iter().zip(&self.layouts.digits) {
            self.exchange(layout);
            self.butterflies(digit);
            self.twiddle(digit);
        }
    }

    /// The same steps in the opposite order. The DFT's matrix is symmetric, so they make a DFT too, which takes
    /// its input as `forward` leaves it.
    pub fn back(&mut self) {
        // A compiler that recognised the addresses and twiddles of the way there would keep them all in
        // registers, and leave room for half as many threads.
        self.text += "id += call.zero;\n";
        for (digit, layout) in self.trip.digits.iter().zip(&self.layouts.digits).rev() {
            self.exchange(layout);
            self.twiddle(digit);
            self.butterflies(digit);
        }
        self.store(&self.layouts.load, &unmoved());
    }

    /// Has `respond` change each bin. Its index is made of these `wires`.
    pub fn respond(&mut self, wires: &[u32]) {
        let column = |wire| wires.iter().position(|&it| it == wire).map_or(0, |bit| 1 << bit);
        self.each(column, |r, k| format!("    x{r} = respond(at + {k}, x{r});\n"));
    }

    /// The bits of a register's number that are the digit.
    fn mask(&self, digit: &Digit) -> usize {
        let bits = (0..).zip(&self.layout.registers).filter(|(_, wire)| digit.wires.contains(wire));
        bits.map(|(bit, _)| 1 << bit).sum()
    }

    fn butterflies(&mut self, digit: &Digit) {
        let mask = self.mask(digit);
        for first in (0..REGISTERS).filter(|r| r & mask == 0) {
            let xs: Vec<_> =
                (0..REGISTERS).filter(|r| r & !mask == first).map(|r| format!("x{r}")).collect();
            let outputs: String =
                xs.iter().enumerate().map(|(k, x)| format!(" {x} = y[{k}];")).collect();
            self.text += &format!("{{ let y = dft{}({});{outputs} }}\n", xs.len(), xs.join(", "));
        }
    }

    fn twiddle(&mut self, digit: &Digit) {
        let wires = digit.axis.start..digit.wires.end;
        if wires != digit.wires {
            let (start, mask) = (self.twiddles.start(digit), self.mask(digit));
            let column = |wire| if wires.contains(&wire) { 1 << (wire - wires.start) } else { 0 };
            self.each(column, |r, k| match r & mask {
                0 => String::new(),
                _ => format!("    x{r} = times(x{r}, twiddles[at + {}]);\n", start + k),
            });
        }
    }
}
