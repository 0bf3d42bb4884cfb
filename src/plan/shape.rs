//! The shape of a plan's arrays, and how they lie in memory.

use crate::kernels::{Axis, packed};
use crate::{Error, Result};

/// The most points in one transform. Memory is the nearer limit.
pub const MAX_LEN: usize = 1 << if usize::BITS < 64 { 26 } else { 40 };

/// The most axes of an array.
pub const MAX_RANK: usize = 64;

/// A length, or the lengths of a row-major array's axes.
///
/// ```
/// use cellrt::Fft;
///
/// assert_eq!(Fft::<f32>::new(12)?.shape(), [12]);
/// assert_eq!(Fft::<f32>::new([3, 4])?.len(), Fft::<f32>::new(vec![2, 3, 2])?.len());
/// # Ok::<(), cellrt::Error>(())
/// ```
pub trait Shape {
    /// The lengths, outermost first.
    fn lens(&self) -> &[usize];
}

impl Shape for usize {
    fn lens(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

impl<const RANK: usize> Shape for [usize; RANK] {
    fn lens(&self) -> &[usize] {
        self
    }
}

impl Shape for [usize] {
    fn lens(&self) -> &[usize] {
        self
    }
}

impl Shape for Vec<usize> {
    fn lens(&self) -> &[usize] {
        self
    }
}

impl<S: Shape + ?Sized> Shape for &S {
    fn lens(&self) -> &[usize] {
        S::lens(self)
    }
}

#[derive(Clone)]
pub struct Geometry {
    pub shape: Vec<usize>,
    pub axes: Vec<Axis<isize>>,
    pub points: usize,
    /// Of the input and the output, if the caller gave strides.
    pub spans: Option<[Span; 2]>,
}

/// The points from a strided array's lowest to its highest, and where among them index 0 is.
#[derive(Clone, Copy)]
pub struct Span {
    len: usize,
    origin: usize,
}

impl Span {
    /// Where index 0 is in `what`, a slice of `got` points, if the array fits in that.
    pub fn origin(&self, what: &'static str, got: usize) -> Result<usize> {
        if got >= self.len {
            Ok(self.origin)
        } else {
            Err(Error::Size { what, expected: self.len, got })
        }
    }
}

impl Geometry {
    pub fn new(shape: &[usize]) -> Result<Self> {
        Error::check_range("the number of axes", 1, MAX_RANK, shape.len())?;
        let points = shape.iter().fold(1, |points: usize, &len| points.saturating_mul(len));
        match *shape {
            _ if (1..=MAX_LEN).contains(&points) => {}
            [len] => return Err(Error::Length { len }),
            _ => return Err(Error::Shape { shape: shape.into() }),
        }
        Ok(Self { shape: shape.into(), axes: packed(shape), points, spans: None })
    }

    /// The points of the transformed axes, which is what a norm divides by.
    pub fn transformed(&self) -> usize {
        self.axes.iter().filter(|axis| axis.is_transformed).map(|axis| axis.len).product()
    }

    /// Whether the array is packed, and transformed along every axis.
    pub fn is_plain(&self) -> bool {
        self.spans.is_none() && self.axes.iter().all(|axis| axis.is_transformed)
    }

    /// Whether the input and the output lie alike.
    pub fn is_symmetric(&self) -> bool {
        self.axes.iter().all(|axis| axis.len == 1 || axis.from == axis.to)
    }

    pub fn choose(&mut self, chosen: &[usize]) -> Result<()> {
        let rank = self.axes.len();
        self.axes.iter_mut().for_each(|axis| axis.is_transformed = false);
        for &axis in chosen {
            let unused = self.axes.get_mut(axis).filter(|it| !it.is_transformed);
            unused.ok_or(Error::Axis { axis, rank })?.is_transformed = true;
        }
        Ok(())
    }

    pub fn stride(&mut self, input: &[isize], output: &[isize]) -> Result<()> {
        Error::check_size("the input's strides", self.axes.len(), input.len())?;
        Error::check_size("the output's strides", self.axes.len(), output.len())?;
        self.spans = Some([self.span(input)?, self.span(output)?]);
        for (axis, (&from, &to)) in self.axes.iter_mut().zip(input.iter().zip(output)) {
            (axis.from, axis.to) = (from, to);
        }
        let mut axes: Vec<_> = self.axes.iter().filter(|axis| axis.len > 1).collect();
        axes.sort_by_key(|axis| axis.to.unsigned_abs());
        let nested = axes.iter().try_fold(0, |reach, axis| {
            (axis.to.unsigned_abs() > reach)
                .then(|| reach + (axis.len - 1) * axis.to.unsigned_abs())
        });
        let what = "each of the output's strides must step over all that its smaller ones reach";
        nested.map(drop).ok_or(Error::Unsupported { what })
    }

    fn span(&self, strides: &[isize]) -> Result<Span> {
        let reach = |keep: fn(isize) -> bool| {
            let kept = self.shape.iter().zip(strides).filter(|(_, stride)| keep(**stride));
            kept.fold(0, |sum: usize, (len, stride)| {
                sum.saturating_add((len - 1).saturating_mul(stride.unsigned_abs()))
            })
        };
        let len = reach(|_| true).saturating_add(1);
        Error::check_range("the points that strides span", 1, MAX_LEN, len)?;
        Ok(Span { len, origin: reach(isize::is_negative) })
    }
}
