//! Matrices in any layout.

use cellrt::{MatMut, MatRef, blocked_len};
use fastrand::Rng;

use super::Sample;

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Strided([isize; 2]),
    Blocked,
    BlockedTranspose,
}

impl Layout {
    pub fn view<T: Sample>(self, data: &[T], [rows, columns]: [usize; 2]) -> MatRef<'_, T> {
        match self {
            Self::Strided(strides) => MatRef::strided(data, rows, columns, strides),
            Self::Blocked => MatRef::blocked(data, rows, columns),
            Self::BlockedTranspose => MatRef::blocked(data, columns, rows).map(MatRef::transposed),
        }
        .unwrap()
    }

    pub fn view_mut<T: Sample>(self, data: &mut [T], [rows, columns]: [usize; 2]) -> MatMut<'_, T> {
        match self {
            Self::Strided(strides) => MatMut::strided(data, rows, columns, strides),
            Self::Blocked => MatMut::blocked(data, rows, columns),
            Self::BlockedTranspose => MatMut::blocked(data, columns, rows).map(MatMut::transposed),
        }
        .unwrap()
    }
}

/// A matrix in a slice whose other elements are NaN.
#[derive(Clone)]
pub struct Stored<T> {
    pub data: Vec<T>,
    pub shape: [usize; 2],
    pub layout: Layout,
}

impl<T: Sample> Stored<T> {
    pub fn new(
        shape @ [rows, columns]: [usize; 2],
        layout: Layout,
        mut value: impl FnMut() -> f64,
    ) -> Self {
        let mut stored = Self { data: Vec::new(), shape, layout };
        let len = match layout {
            Layout::Strided(_) => stored.places().max().map_or(0, |last| last + 1),
            _ => blocked_len(rows, columns),
        };
        let mut data = vec![T::of(f64::NAN); len];
        stored.places().for_each(|at| data[at] = T::of(value()));
        stored.data = data;
        stored
    }

    /// Where the elements lie, row by row.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        let ([rows, columns], layout) = (self.shape, self.layout);
        let blocked = |i: usize, j: usize, width: usize| {
            (i / 64 * width.div_ceil(64) + j / 64) * 4096 + i % 64 * 64 + j % 64
        };
        let along = |i: usize, len: usize, step: isize| {
            step.unsigned_abs() * if step < 0 { len - 1 - i } else { i }
        };
        (0..rows * columns).map(move |at| match (layout, at / columns, at % columns) {
            (Layout::Strided([down, across]), i, j) => {
                along(i, rows, down) + along(j, columns, across)
            }
            (Layout::Blocked, i, j) => blocked(i, j, columns),
            (Layout::BlockedTranspose, i, j) => blocked(j, i, rows),
        })
    }

    pub fn values(&self) -> Vec<f64> {
        self.places().map(|at| self.data[at].into()).collect()
    }

    pub fn view(&self) -> MatRef<'_, T> {
        self.layout.view(&self.data, self.shape)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        self.layout.view_mut(&mut self.data, self.shape)
    }

    pub fn has_only_its_elements(&self) -> bool {
        self.data.iter().filter(|&&x| !x.into().is_nan()).count() == self.shape[0] * self.shape[1]
    }
}

pub fn any_layout(random: &mut Rng, shape: [usize; 2], is_read: bool) -> Layout {
    let ([rows, columns], gap) = (shape.map(|len| len as isize), random.isize(0..20));
    Layout::Strided(match random.u8(..if is_read { 14 } else { 12 }) {
        0..3 => [columns, 1],
        3..5 => [1, rows],
        5 => [columns + gap, 1],
        6 => [1, rows + gap],
        7 => [-columns, 1],
        8 => [2 * columns + gap, -2],
        9 => [3, 3 * rows],
        10 => return Layout::Blocked,
        11 => return Layout::BlockedTranspose,
        12 => [[0, 1], [1, 0], [0, 0]][random.usize(..3)],
        _ => [1, 1],
    })
}
