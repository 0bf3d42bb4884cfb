//! Index arithmetic. Every size is a power of two, so every index is made of the bits of another.

use std::collections::BTreeMap;

/// A function of an index: the exclusive or of a column for each bit that is set. Other bits are ignored.
#[derive(Clone, Default)]
pub struct BitMap(Vec<usize>);

impl FromIterator<usize> for BitMap {
    fn from_iter<I: IntoIterator<Item = usize>>(columns: I) -> Self {
        Self(columns.into_iter().collect())
    }
}

impl BitMap {
    pub fn of(&self, index: usize) -> usize {
        let columns = self.0.iter().enumerate().filter(|(bit, _)| index >> bit & 1 == 1);
        columns.fold(0, |value, (_, column)| value ^ column)
    }

    /// The values of all indices, in order.
    pub fn values(&self) -> impl ExactSizeIterator<Item = usize> {
        // Counting up to an index flips its lowest set bit, and those below.
        let flips: Vec<_> = (1..=self.0.len()).map(|bits| self.of((1 << bits) - 1)).collect();
        let mut value = 0;
        (0..1usize << self.0.len()).map(move |index| {
            value ^= flips.get(index.trailing_zeros() as usize).unwrap_or(&0);
            value
        })
    }

    /// An expression of the variable `index`, with one mask and shift for each distance that bits move.
    pub fn wgsl(&self, index: &str) -> String {
        let mut masks = BTreeMap::<i32, usize>::new();
        for (from, column) in (0..).zip(&self.0) {
            for to in (0..u32::BITS as i32).filter(|to| column >> to & 1 == 1) {
                *masks.entry(to - from).or_default() |= 1 << from;
            }
        }
        let term = |(distance, mask): (i32, usize)| match distance {
            0 => format!("({index} & {mask:#x})"),
            ..0 => format!("(({index} & {mask:#x}) >> {})", -distance),
            _ => format!("(({index} & {mask:#x}) << {distance})"),
        };
        let terms: Vec<_> = masks.into_iter().map(term).collect();
        if terms.is_empty() { "0u".into() } else { terms.join(" ^ ") }
    }
}
