//! Allocation within a local store: first fit over a bitmap of lines, which needs no heap.

use std::cell::Cell;
use std::ops::Range;

use crate::eib::{LINE, LOCAL_STORE_BYTES};

const WORDS: usize = LOCAL_STORE_BYTES / LINE / 64;

/// Which lines of a local store are in use.
pub struct Lines {
    used: [Cell<u64>; WORDS],
    /// The lines that may be handed out. Slots lie below them.
    range: Range<usize>,
}

impl Lines {
    /// Manages the lines within `bytes`.
    #[inline]
    pub fn new(bytes: Range<usize>) -> Self {
        Self { used: Default::default(), range: bytes.start.div_ceil(LINE)..bytes.end / LINE }
    }

    /// Reserves the first run of lines that holds `bytes`.
    pub fn reserve(&self, bytes: usize) -> Option<Range<usize>> {
        let count = bytes.div_ceil(LINE);
        let mut start = self.range.start;
        loop {
            start = self.next(start..self.range.end, false);
            let lines = start..start + count;
            if lines.end > self.range.end {
                return None;
            }
            start = self.next(lines.clone(), true);
            if start == lines.end {
                self.toggle(lines.clone());
                return Some(lines);
            }
        }
    }

    /// Frees what [`reserve`](Self::reserve) returned.
    pub fn release(&self, lines: Range<usize>) {
        self.toggle(lines);
    }

    pub fn free_bytes(&self) -> usize {
        let used: u32 = self.used.iter().map(|word| word.get().count_ones()).sum();
        (self.range.len() - used as usize) * LINE
    }

    /// The first of `lines` that is `used`, or their end.
    fn next(&self, lines: Range<usize>, used: bool) -> usize {
        for (word, mask) in masks(lines.clone()) {
            let found = mask & if used { self.used[word].get() } else { !self.used[word].get() };
            if found != 0 {
                return word * 64 + found.trailing_zeros() as usize;
            }
        }
        lines.end
    }

    fn toggle(&self, lines: Range<usize>) {
        masks(lines).for_each(|(word, mask)| self.used[word].set(self.used[word].get() ^ mask));
    }
}

/// Each word of the bitmap that `lines` touch, with their bits in it.
fn masks(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (start / 64..end.div_ceil(64)).map(move |word| {
        let from_start = u64::MAX << start.saturating_sub(word * 64);
        let before_end = u64::MAX >> (word * 64 + 64).saturating_sub(end);
        (word, from_start & before_end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_first_fit() {
        let mut random = fastrand::Rng::with_seed(1);
        let lines = Lines::new(300..LOCAL_STORE_BYTES);
        let (mut used, mut live) = ([false; WORDS * 64], Vec::<Range<usize>>::new());
        used[..3].fill(true);
        for _ in 0..3000 {
            if !live.is_empty() && random.bool() {
                let block = live.swap_remove(random.usize(..live.len()));
                used[block.clone()].fill(false);
                lines.release(block);
                continue;
            }
            let bytes = random.usize(1..40_000);
            let count = bytes.div_ceil(LINE);
            let expected = used.windows(count).position(|run| !run.contains(&true));
            let block = lines.reserve(bytes);
            assert_eq!(block, expected.map(|start| start..start + count));
            live.extend(block.inspect(|block| used[block.clone()].fill(true)));
            assert_eq!(lines.free_bytes(), used.iter().filter(|&&used| !used).count() * LINE);
        }
    }
}
