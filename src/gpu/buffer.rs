//! Points that stay on the device, and the two places where a call's points may be.

use std::fmt;
use std::ops::Range;

use num_complex::Complex;
use wgpu::DeviceType::{Cpu, IntegratedGpu};
use wgpu::{BufferSlice, BufferUsages};

use super::commands::Commands;
use super::shaders::TILE;
use super::{Gpu, Point, bytes};
use crate::kernels::ask_for;
use crate::{Error, MAX_LEN, Result};

/// Complex `f32` points in a device's memory, which may be more than one binding holds.
///
/// ```
/// use cellrt::{Complex, gpu::{Buffer, Fft, Gpu}};
///
/// let gpu = Gpu::new()?;
/// let (mut fft, mut points) = (Fft::new(&gpu, 64)?, [Complex::new(1.0, 0.0); 64]);
/// let mut resident = Buffer::from_slice(&gpu, &points)?;
/// fft.forward_in_place(&mut resident)?;
/// fft.forward_in_place(&mut resident)?;
/// resident.read(&mut points)?;
/// assert_eq!(points[63].re, 64.0);
/// # Ok::<(), cellrt::Error>(())
/// ```
///
/// # Errors
///
/// Every method fails if memory runs out or the device is lost, and a transfer if the lengths differ.
pub struct Buffer {
    pub(super) gpu: Gpu,
    len: usize,
    /// Each is whole tiles, so no shader needs to look for the end.
    pieces: Vec<wgpu::Buffer>,
}

impl Buffer {
    /// `len` zeros.
    pub fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        Error::check_range("the points of a buffer", 0, MAX_LEN, len)?;
        if let Cpu | IntegratedGpu = gpu.device().adapter_info().device_type {
            // Its memory is the host's. The driver would promise piece after piece, and using them would
            // kill the process.
            ask_for::<Point>(len)?;
        }
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let piece = |it: Range<usize>| gpu.allocate(bytes(it.len().next_multiple_of(TILE)), usage);
        let pieces = gpu.checked(|| cut(len, gpu.0.piece).map(piece).collect())?;
        Ok(Self { gpu: gpu.clone(), len, pieces })
    }

    /// A copy of `points`.
    pub fn from_slice(gpu: &Gpu, points: &[Complex<f32>]) -> Result<Self> {
        let mut buffer = Self::new(gpu, points.len())?;
        buffer.write(points).map(|()| buffer)
    }

    /// Replaces the points, after the calls so far have used them.
    pub fn write(&mut self, points: &[Complex<f32>]) -> Result<()> {
        Error::check_size("the input", self.len, points.len())?;
        Commands::record(&self.gpu, |commands| {
            let mut pieces = points.chunks(self.gpu.0.piece).zip(&self.pieces);
            pieces.try_for_each(|(points, piece)| commands.send(points, piece.slice(..)))
        })
    }

    /// Waits for the calls so far, and copies the points out.
    pub fn read(&self, points: &mut [Complex<f32>]) -> Result<()> {
        Error::check_size("the output", self.len, points.len())?;
        Commands::record(&self.gpu, |commands| {
            let mut pieces = points.chunks_mut(self.gpu.0.piece).zip(&self.pieces);
            pieces.try_for_each(|(points, piece)| commands.fetch(piece.slice(..), points))
        })
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The points in order, as storage buffers of `vec2f` for shaders of your own. No array of a plan
    /// straddles two. The last may go on past [`len`](Self::len), with points of no meaning.
    pub fn pieces(&self) -> &[wgpu::Buffer] {
        &self.pieces
    }

    /// The tiles that hold some `points` of one piece.
    pub(super) fn tiles(&self, points: Range<usize>) -> BufferSlice<'_> {
        let (piece, start) = (points.start / self.gpu.0.piece, points.start % self.gpu.0.piece);
        self.pieces[piece].slice(bytes(start)..bytes(start + points.len().next_multiple_of(TILE)))
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} points on {})", self.len, self.gpu)
    }
}

/// `0..len`, in ranges of `most`.
pub fn cut(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(most).map(move |start| start..len.min(start + most))
}

/// Where a call's points are. No user can name this, which seals the traits.
#[derive(Clone, Copy)]
pub enum Side<'a, Slice> {
    Host(Slice),
    Device(&'a Buffer),
}

impl<Slice: AsRef<[Point]>> Side<'_, Slice> {
    pub(super) fn as_input(&self) -> Side<'_, &[Point]> {
        match self {
            Self::Host(points) => Side::Host(points.as_ref()),
            Self::Device(buffer) => Side::Device(buffer),
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Host(points) => points.as_ref().len(),
            Self::Device(buffer) => buffer.len,
        }
    }

    pub(super) fn buffer(&self) -> Option<&Buffer> {
        if let Self::Device(buffer) = self { Some(buffer) } else { None }
    }
}

/// What a call can read: a [`Buffer`], or a slice, array or vector of `Complex<f32>`.
pub trait Input {
    #[doc(hidden)]
    fn side(&self) -> Side<'_, &[Point]>;
}

/// What a call can write: a [`Buffer`], or a slice, array or vector of `Complex<f32>`.
pub trait Output {
    #[doc(hidden)]
    fn side(&mut self) -> Side<'_, &mut [Point]>;
}

impl Input for Buffer {
    fn side(&self) -> Side<'_, &[Point]> {
        Side::Device(self)
    }
}

impl Output for Buffer {
    fn side(&mut self) -> Side<'_, &mut [Point]> {
        Side::Device(self)
    }
}

impl<Points: AsRef<[Complex<f32>]> + ?Sized> Input for Points {
    fn side(&self) -> Side<'_, &[Point]> {
        Side::Host(self.as_ref())
    }
}

impl<Points: AsMut<[Complex<f32>]> + ?Sized> Output for Points {
    fn side(&mut self) -> Side<'_, &mut [Point]> {
        Side::Host(self.as_mut())
    }
}
