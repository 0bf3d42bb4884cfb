//! Reading any numeric .npy file in C order, and writing such a file.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use cellrt::{Complex, Float, Pod};
use npyz::half::f16;
use npyz::{
    AutoSerialize, DType, Deserialize, Endianness, NpyFile, NpyHeader, Order, TypeChar,
    WriterBuilder,
};

use crate::npy_header;

/// A precision to transform in.
pub trait Precision: Float + Into<f64> + AutoSerialize {
    fn narrow(x: f64) -> Self;
}

impl Precision for f32 {
    fn narrow(x: f64) -> Self {
        x as f32
    }
}

impl Precision for f64 {
    fn narrow(x: f64) -> Self {
        x
    }
}

/// A real or complex number that a file's elements are read as.
pub trait Element: Pod {
    const IS_REAL: bool;
    fn of(z: Complex<f64>) -> Self;
}

impl<T: Precision> Element for T {
    const IS_REAL: bool = true;
    fn of(z: Complex<f64>) -> Self {
        T::narrow(z.re)
    }
}

impl<T: Precision> Element for Complex<T> {
    const IS_REAL: bool = false;
    fn of(z: Complex<f64>) -> Self {
        Complex::new(T::narrow(z.re), T::narrow(z.im))
    }
}

/// `len` zeros, or an error if there is no memory for them.
pub fn zeros<E: Element>(len: usize) -> Result<Vec<E>> {
    let mut data = Vec::new();
    data.try_reserve_exact(len).context("not enough memory")?;
    data.resize(len, E::of(Complex::ZERO));
    Ok(data)
}

/// A file whose header has been read.
pub struct Input {
    file: NpyFile<BufReader<File>>,
    shape: Vec<usize>,
    count: usize,
    /// The kind of an element, and its bytes.
    element: (TypeChar, u64),
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let header = npy_header::read(&mut file).and_then(|it| NpyHeader::from_reader(&it[..]));
        let header = header.map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => anyhow!("the file ends within its header"),
            ErrorKind::InvalidData => {
                anyhow!("it is no valid .npy file: {:.300}", error.to_string())
            }
            _ => error.into(),
        })?;
        let file = NpyFile::with_header(header, file);
        let DType::Plain(element) = file.dtype() else {
            bail!("it holds records, not plain numbers")
        };
        let shape =
            file.shape().iter().map(|&len| usize::try_from(len)).collect::<Result<Vec<_>, _>>()?;
        let count = shape.iter().try_fold(1usize, |count, &len| count.checked_mul(len));
        let count = count.with_context(|| format!("its shape {shape:?} has too many elements"))?;
        Ok(Self { file, shape, count, element: (element.type_char(), element.size_field()) })
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether numpy would transform it in single precision.
    pub fn is_single(&self) -> bool {
        matches!(self.element, (TypeChar::Float, ..=4) | (TypeChar::Complex, 8))
    }

    pub fn read<E: Element>(self) -> Result<Vec<E>> {
        fn real<S: Into<f64>>(x: S) -> Complex<f64> {
            Complex::from(x.into())
        }
        let own =
            (if E::IS_REAL { TypeChar::Float } else { TypeChar::Complex }, size_of::<E>() as u64);
        let is_native = matches!(self.file.dtype(), DType::Plain(it) if it.endianness() == Endianness::of_machine());
        match self.element {
            element if element == own && is_native => self.read_bytes(),
            (TypeChar::Complex, _) if E::IS_REAL => {
                bail!("it holds complex numbers, not real ones")
            }
            (TypeChar::Bool, 1) => self.read_as(real::<bool>),
            (TypeChar::Int, 1) => self.read_as(real::<i8>),
            (TypeChar::Int, 2) => self.read_as(real::<i16>),
            (TypeChar::Int, 4) => self.read_as(real::<i32>),
            (TypeChar::Int, 8) => self.read_as(|x: i64| real(x as f64)),
            (TypeChar::Uint, 1) => self.read_as(real::<u8>),
            (TypeChar::Uint, 2) => self.read_as(real::<u16>),
            (TypeChar::Uint, 4) => self.read_as(real::<u32>),
            (TypeChar::Uint, 8) => self.read_as(|x: u64| real(x as f64)),
            (TypeChar::Float, 2) => self.read_as(real::<f16>),
            (TypeChar::Float, 4) => self.read_as(real::<f32>),
            (TypeChar::Float, 8) => self.read_as(real::<f64>),
            (TypeChar::Complex, 8) => {
                self.read_as(|z: Complex<f32>| Complex::new(z.re.into(), z.im.into()))
            }
            (TypeChar::Complex, 16) => self.read_as(|z: Complex<f64>| z),
            _ => bail!(
                "its elements have type {}; they must be integers, floats or complex numbers of up to 64 bits a part",
                self.file.dtype().descr()
            ),
        }
    }

    /// Elements that need no conversion.
    fn read_bytes<E: Element>(self) -> Result<Vec<E>> {
        let (count, layout) = (self.count, self.layout());
        let (mut file, mut data) = (self.file.into_inner(), Vec::new());
        let mut chunk = Vec::with_capacity(CHUNK * size_of::<E>());
        while data.len() < count {
            let (done, len) = (data.len(), CHUNK.min(count - data.len()));
            chunk.clear();
            let got = (&mut file).take((len * size_of::<E>()) as u64).read_to_end(&mut chunk)?
                / size_of::<E>();
            if got < len {
                return Err(truncated(done + got, count));
            }
            make_room(&mut data, count)?;
            data.extend(chunk.chunks_exact(size_of::<E>()).map(bytemuck::pod_read_unaligned::<E>));
        }
        in_c_order(data, layout)
    }

    fn read_as<S: Deserialize, E: Element>(
        self,
        widen: impl Fn(S) -> Complex<f64>,
    ) -> Result<Vec<E>> {
        let (count, layout, mut data) = (self.count, self.layout(), Vec::new());
        for element in self.file.data::<S>()? {
            let z = widen(element.map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => truncated(data.len(), count),
                _ => error.into(),
            })?);
            make_room(&mut data, count)?;
            data.push(E::of(z));
        }
        in_c_order(data, layout)
    }

    /// The length and the stride of each axis, unless the file is in C order.
    fn layout(&self) -> Option<Vec<(usize, usize)>> {
        let axes = self
            .shape
            .iter()
            .zip(self.file.strides())
            .map(|(&len, &stride)| (len, stride as usize));
        (self.file.order() != Order::C && self.count > 0).then(|| axes.collect())
    }
}

/// The elements that are read at once.
const CHUNK: usize = 1 << 12;

fn truncated(read: usize, count: usize) -> anyhow::Error {
    anyhow!("it is truncated: it ends after {read} of the {count} elements in its header")
}

/// Memory follows what the file holds, not what its header claims. It grows by whole chunks.
#[inline]
fn make_room<E>(data: &mut Vec<E>, count: usize) -> Result<()> {
    if data.len() < data.capacity() {
        return Ok(());
    }
    data.try_reserve_exact(data.len().max(CHUNK).min(count - data.len()))
        .context("not enough memory")
}

fn in_c_order<E: Element>(data: Vec<E>, layout: Option<Vec<(usize, usize)>>) -> Result<Vec<E>> {
    let Some(axes) = layout else { return Ok(data) };
    let (mut ordered, mut axes) = (Vec::new(), axes.into_iter().rev());
    ordered.try_reserve_exact(data.len()).context("not enough memory")?;
    let ((len, stride), outer) = (axes.next().unwrap_or((1, 1)), axes);
    for row in 0..data.len() / len {
        let (_, start) = outer.clone().fold((row, 0), |(rest, start), (len, stride)| {
            (rest / len, start + rest % len * stride)
        });
        ordered.extend(data[start..].iter().step_by(stride).take(len));
    }
    Ok(ordered)
}

/// npyz writes the header. Its default types are this machine's, so the elements follow as they are.
pub fn write<E: AutoSerialize + Pod>(
    mut file: impl Write,
    shape: &[usize],
    data: &[E],
) -> io::Result<()> {
    let shape: Vec<_> = shape.iter().map(|&len| len as u64).collect();
    drop(
        npyz::WriteOptions::<E>::new()
            .default_dtype()
            .shape(&shape)
            .writer(&mut file)
            .begin_nd()?,
    );
    file.write_all(bytemuck::cast_slice(data))
}
