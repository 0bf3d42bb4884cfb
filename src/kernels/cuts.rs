//! Cutting many columns into strips.

/// Cuts `width` columns into runs of `run`, a multiple of `lanes`. A rest that fills no vector joins
/// the run before it, to overlap that.
#[derive(Clone, Copy)]
pub struct Cuts {
    width: usize,
    run: usize,
    pub count: usize,
}

impl Cuts {
    /// Even runs of `len` rows, of about `points` at most.
    pub fn new(width: usize, lanes: usize, len: usize, points: usize) -> Self {
        let (vectors, most) = (width.div_ceil(lanes), (points / (len * lanes)).max(1));
        let run = vectors.div_ceil(vectors.div_ceil(most)) * lanes;
        Self { width, run, count: width.saturating_sub(lanes) / run + 1 }
    }

    /// One run.
    #[inline(always)]
    pub fn whole(width: usize) -> Self {
        Self { width, run: width, count: 1 }
    }

    /// The first column of a run, and its width.
    #[inline(always)]
    pub fn get(self, index: usize) -> (usize, usize) {
        let first = index * self.run;
        (first, if index + 1 == self.count { self.width - first } else { self.run })
    }

    #[inline(always)]
    pub fn all(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.count).map(move |index| self.get(index))
    }

    pub fn widest(self) -> usize {
        self.get(0).1.max(self.get(self.count - 1).1)
    }
}
