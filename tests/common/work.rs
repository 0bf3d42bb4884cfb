//! One call of any kernel, in a form that a test can put in any situation.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use cellrt::{
    Bus, Complex, Convolver, Error, Fft, Filter, Matmul, RealFft, Result, Runtime, VectorImage,
};
use fastrand::Rng;

use super::matrix::{Layout, Stored, any_layout};
use super::shapes::{draw, scatter};
use super::{Sample, prime_factor_lengths, signal};

/// A plan, and the call to make of it on two inputs and two outputs. Unused ones are empty.
pub type Call<T> = Box<dyn FnMut([&[T]; 2], [&mut [T]; 2]) -> Result<()> + Send>;

type Planner<T> = dyn Fn(&Runtime, bool) -> Result<Call<T>> + Send + Sync;

#[derive(Clone)]
pub struct Work<T> {
    pub name: String,
    pub inputs: [Vec<T>; 2],
    /// What the outputs hold before the call.
    pub outputs: [Vec<T>; 2],
    /// The rows of a batch, if it is one.
    pub rows: usize,
    /// The SPEs that it needs, even on the direct bus.
    pub spes: usize,
    planner: Arc<Planner<T>>,
}

/// Moves a plan to the runtime, if it is to use that.
macro_rules! on {
    ($plan:expr, $runtime:expr, $is_on:expr) => {
        if $is_on { $plan.on($runtime) } else { $plan }
    };
}

#[derive(Clone, Copy, Debug)]
pub enum Way {
    Forward,
    Inverse,
    InPlace,
    Split,
}

impl<T: Sample> Work<T> {
    fn new(
        name: String,
        [inputs, outputs]: [[usize; 2]; 2],
        rows: usize,
        planner: impl Fn(&Runtime, bool) -> Result<Call<T>> + Send + Sync + 'static,
    ) -> Self {
        let inputs = [0, 1].map(|i| signal::<T, T>(inputs[i], i as u64));
        let outputs = outputs.map(|len| signal::<T, T>(len, 2));
        let name = format!("{name} in {}", std::any::type_name::<T>());
        Self { name, inputs, outputs, rows, spes: 0, planner: Arc::new(planner) }
    }

    pub fn plan(&self, runtime: &Runtime) -> Result<Call<T>> {
        (self.planner)(runtime, true)
    }

    /// Plans for the calling thread, unless the schedule needs SPEs.
    pub fn plan_alone(&self, fallback: &Runtime) -> Result<Call<T>> {
        (self.planner)(fallback, self.spes > 1)
    }

    /// Makes the call, and returns both outputs in one.
    pub fn call(&self, call: &mut Call<T>) -> Result<Vec<T>> {
        let [mut first, mut second] = self.outputs.clone();
        call([&self.inputs[0], &self.inputs[1]], [&mut first, &mut second])?;
        Ok([first, second].concat())
    }

    pub fn run(&self, runtime: &Runtime) -> Result<Vec<T>> {
        self.call(&mut self.plan(runtime)?)
    }

    /// Asserts that two results have the same bits.
    #[track_caller]
    pub fn expect(&self, expected: &[T], found: &[T]) {
        assert!(cast_slice::<T, u8>(expected) == cast_slice::<T, u8>(found), "{}", self.name);
    }

    /// Asserts the result of a call that could not have the SPEs, for the reason in `error`.
    #[track_caller]
    pub fn expect_unless_spes_are_needed(
        &self,
        expected: &[T],
        found: Result<Vec<T>>,
        bus: Bus,
        error: Error,
    ) {
        if self.spes > 0 || bus == Bus::Dma && !self.name.starts_with("stream") {
            assert_eq!(found.err(), Some(error), "{}", self.name);
        } else {
            self.expect(expected, &found.unwrap());
        }
    }

    fn complex(
        name: String,
        points: [usize; 2],
        rows: usize,
        way: Way,
        plan: impl Fn() -> Result<Fft<T>> + Send + Sync + 'static,
    ) -> Self {
        let lens = points.map(|len| if let Way::Split = way { [len; 2] } else { [2 * len, 0] });
        Self::new(format!("{rows} of {name}, {way:?}"), lens, rows, move |runtime, is_on| {
            let mut fft = on!(plan()?, runtime, is_on);
            Ok(Box::new(move |[x, im], [y, out_im]| match way {
                Way::Forward => fft.forward(cast_slice(x), cast_slice_mut(y)),
                Way::Inverse => fft.inverse(cast_slice(x), cast_slice_mut(y)),
                Way::Split => fft.forward_split(x, im, y, out_im),
                Way::InPlace => {
                    y.copy_from_slice(x);
                    fft.forward_in_place(cast_slice_mut(y))
                }
            }))
        })
    }

    pub fn fft(shape: &[usize], axes: &[usize], rows: usize, way: Way) -> Self {
        let (shape, axes, points) =
            (shape.to_vec(), axes.to_vec(), shape.iter().product::<usize>());
        let name = format!("fft {shape:?} along {axes:?}");
        Self::complex(name, [rows * points; 2], rows, way, move || Fft::along(&shape, &axes))
    }

    pub fn strided(random: &mut Rng, shape: Vec<usize>, axes: Vec<usize>, way: Way) -> Self {
        let mut any = || {
            let is_wild = random.bool();
            scatter(random, &shape, is_wild)
        };
        let from = any();
        let to = if let Way::InPlace = way { from.clone() } else { any() };
        let points = [&from, &to].map(|(_, places)| places.iter().max().unwrap() + 1);
        let (from, to) = (from.0, to.0);
        let name = format!("fft {shape:?} along {axes:?} from {from:?} to {to:?}");
        Self::complex(name, points, 1, way, move || Fft::along(&shape, &axes)?.strides(&from, &to))
    }

    pub fn thesis(n: usize, partitions: usize, rows: usize, way: Way) -> Self {
        let plan = move || Fft::new(n)?.partitions(partitions);
        let name = format!("{n} in {partitions} partitions");
        Self { spes: 2, ..Self::complex(name, [rows * n; 2], rows, way, plan) }
    }

    pub fn steps(shape: [usize; 2], steps: usize, width: usize, rows: usize, way: Way) -> Self {
        let plan = move || Fft::new(shape)?.steps_with_width(steps, width);
        let name = format!("{shape:?} in {steps} steps, {width} wide");
        Self { spes: 1, ..Self::complex(name, [rows * shape[0] * shape[1]; 2], rows, way, plan) }
    }

    pub fn vectorized(shape: [usize; 2], steps: usize) -> Self {
        let (name, lens) = (format!("vectors of {shape:?}"), [[2 * shape[0] * shape[1], 0]; 2]);
        let planner = move |runtime: &Runtime, is_on| {
            let mut fft = on!(Fft::<T>::new(shape)?.steps(steps)?, runtime, is_on);
            Ok(Box::new(move |[x, _]: [&[T]; 2], [y, _]: [&mut [T]; 2]| {
                let mut image = VectorImage::from_scalar(cast_slice(x), shape, 4)?;
                fft.forward_vector_in_place(&mut image)?;
                let points = cast_slice_mut::<T, Complex<T>>(y).iter_mut().enumerate();
                points.for_each(|(at, z)| *z = image.get(at / shape[1], at % shape[1]));
                Ok(())
            }) as Call<T>)
        };
        Self { spes: 1, ..Self::new(name, lens, 1, planner) }
    }

    pub fn real(shape: &[usize], axes: &[usize], rows: usize, is_inverse: bool) -> Self {
        let (shape, axes, points) =
            (shape.to_vec(), axes.to_vec(), shape.iter().product::<usize>());
        let halved = shape[axes[axes.len() - 1]];
        let mut lens = [points, points / halved * (halved / 2 + 1) * 2].map(|len| [rows * len, 0]);
        lens.rotate_left(usize::from(is_inverse));
        let name = format!("{rows} of real {shape:?} along {axes:?}, inverse {is_inverse}");
        Self::new(name, lens, rows, move |runtime, is_on| {
            let mut fft = on!(RealFft::<T>::along(&shape, &axes)?, runtime, is_on);
            Ok(Box::new(move |[x, _], [y, _]| match is_inverse {
                true => fft.inverse(cast_slice(x), y),
                false => fft.forward(x, cast_slice_mut(y)),
            }))
        })
    }

    pub fn filter<S: cellrt::Sample<Real = T>>(
        shape: &[usize],
        rows: usize,
        is_fixed: bool,
    ) -> Self {
        let (shape, points) = (shape.to_vec(), shape.iter().product::<usize>());
        let lens = [[rows * points * size_of::<S>() / size_of::<T>(), 0]; 2];
        let name =
            format!("{rows} of filter {shape:?} of {} bytes, fixed {is_fixed}", size_of::<S>());
        let taps = signal::<T, S>(if is_fixed { points } else { 0 }, 3);
        Self::new(name, lens, rows, move |runtime, is_on| {
            let filter = match is_fixed {
                true => Filter::<T, S>::from_kernel(&shape, &shape, &taps),
                false => {
                    Filter::from_fn(&shape, |bins| bins.re.iter_mut().for_each(|x| *x = *x + *x))
                }
            };
            let mut filter = on!(filter?, runtime, is_on);
            Ok(Box::new(move |[x, _], [y, _]| filter.apply(cast_slice(x), cast_slice_mut(y))))
        })
    }

    pub fn stream(taps: usize, len: usize) -> Self {
        let (name, taps) =
            (format!("stream of {len} through {taps} taps"), signal::<T, T>(taps, 3));
        Self::new(name, [[len, 0]; 2], 1, move |_, _| {
            let mut convolver = Convolver::new(&taps)?;
            Ok(Box::new(move |[x, _], [y, _]| {
                convolver.reset();
                convolver.process(x, y)
            }))
        })
    }

    pub fn product([m, n, k]: [usize; 3], layouts: [Layout; 3], beta: f64) -> Self {
        let shapes = [[m, k], [k, n], [m, n]];
        let [a, b, c] =
            [0, 1, 2].map(|i| Stored::<T>::new(shapes[i], layouts[i], || 0.0).data.len());
        let name = format!("product {m}×{n}×{k} in {layouts:?}");
        Self::new(name, [[a, b], [c, 0]], 1, move |runtime, is_on| {
            let mut matmul = on!(Matmul::new(), runtime, is_on);
            Ok(Box::new(move |[a, b], [c, _]| {
                let (a, b) = (layouts[0].view(a, shapes[0]), layouts[1].view(b, shapes[1]));
                matmul.run(T::of(0.5), a, b, T::of(beta), layouts[2].view_mut(c, shapes[2]))
            }))
        })
    }

    pub fn square(side: usize) -> Self {
        Self::product([side; 3], [Layout::Strided([side as isize, 1]); 3], 0.0)
    }

    /// Every kernel, at sizes that the SPEs share.
    pub fn each_kernel() -> Vec<Self> {
        vec![
            Self::fft(&[1024], &[0], 130, Way::Forward),
            Self::fft(&[1009], &[0], 130, Way::Inverse),
            Self::fft(&[70001], &[0], 2, Way::Split),
            Self::fft(&[1 << 17], &[0], 1, Way::InPlace),
            Self::fft(&[360, 365], &[0, 1], 1, Way::Forward),
            Self::fft(&[211, 640], &[0], 1, Way::Forward),
            Self::thesis(4096, 8, 3, Way::Split),
            Self::steps([90, 77], 2, 4, 2, Way::Forward),
            Self::steps([48, 91], 3, 8, 2, Way::InPlace),
            Self::vectorized([60, 35], 3),
            Self::real(&[2048], &[0], 130, false),
            Self::real(&[140_000], &[0], 2, true),
            Self::real(&[45, 35], &[0, 1], 3, true),
            Self::filter::<Complex<T>>(&[1024], 130, true),
            Self::filter::<T>(&[1000], 270, false),
            Self::filter::<Complex<T>>(&[30, 50], 3, true),
            Self::stream(5000, 9000),
            Self::square(200),
        ]
    }

    /// Any kernel, on up to about `points`.
    pub fn any(random: &mut Rng, points: usize) -> Self {
        let (shape, axes) = draw(random, points);
        let shape = if random.bool() { shape } else { vec![*shape.iter().max().unwrap()] };
        let axes = if shape.len() == 1 || axes.is_empty() { vec![0] } else { axes };
        let room = points / shape.iter().product::<usize>();
        let rows = if random.bool() { 1 } else { random.usize(1..=room.max(2)) };
        let way = random.choice([Way::Forward, Way::Inverse, Way::InPlace, Way::Split]).unwrap();
        match random.u8(..16) {
            0..3 => Self::fft(&shape, &axes, rows, way),
            3..5 => Self::strided(random, shape, axes, way),
            5 => Self::thesis(1024 << random.u8(..4), 4 << random.u8(..3), rows.min(3), way),
            6 => {
                let most = points.isqrt().min(180);
                let sides: Vec<_> = prime_factor_lengths().take_while(|&len| len <= most).collect();
                let shape = [(); 2].map(|()| sides[random.usize(..sides.len())]);
                Self::steps(shape, random.usize(2..=3), 4 << random.u8(..3), rows.min(2), way)
            }
            7..10 => Self::real(&shape, &axes, rows, random.bool()),
            10 => Self::filter::<T>(&shape, rows, random.bool()),
            11 => Self::filter::<Complex<T>>(&shape, rows, random.bool()),
            12 => Self::stream(shape[0], random.usize(1..=points)),
            _ => {
                let side = |()| (points as f64).powf(random.f64() * 0.55).ceil() as usize;
                let [m, n, k] = [(); 3].map(side);
                let layouts = [([m, k], true), ([k, n], true), ([m, n], false)];
                let layouts = layouts.map(|(shape, is_read)| any_layout(random, shape, is_read));
                Self::product([m, n, k], layouts, random.u8(..2).into())
            }
        }
    }
}
