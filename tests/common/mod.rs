//! What the tests share.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod events;
pub mod fenced;
pub mod linux;
pub mod matrix;
pub mod reference;
pub mod shapes;
pub mod work;

use cellrt::{Bus, Complex, Fft, Float, Runtime};

pub const BUSES: [Bus; 2] = [Bus::Direct, Bus::Dma];

pub trait Sample: Float + Into<f64> {
    /// The bounds on the relative L2 error: for powers of two, for lengths without a prime factor
    /// above 13, and for any.
    const BOUNDS: [f64; 3];
    /// The longest transform of the thesis's schedule.
    const THESIS_MAX: usize;
    fn of(x: f64) -> Self;
}

impl Sample for f32 {
    const BOUNDS: [f64; 3] = [3e-7, 4e-7, 8e-7];
    const THESIS_MAX: usize = 16384;
    fn of(x: f64) -> Self {
        x as f32
    }
}

impl Sample for f64 {
    const BOUNDS: [f64; 3] = [1e-15, 2e-15, 2e-15];
    const THESIS_MAX: usize = 8192;
    fn of(x: f64) -> Self {
        x
    }
}

pub fn runtime(spes: usize, bus: Bus) -> Runtime {
    Runtime::builder().spes(spes).bus(bus).build().unwrap()
}

/// Normally distributed points, with unit variance in each part.
pub fn noise<T: Sample>(len: usize, seed: u64) -> Vec<Complex<T>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let point = |_| {
        let radius = (-2.0 * (1.0 - random.f64()).ln()).sqrt();
        let z = Complex::from_polar(radius, std::f64::consts::TAU * random.f64());
        Complex::new(T::of(z.re), T::of(z.im))
    };
    (0..len).map(point).collect()
}

/// Output that fails every check until it is overwritten.
pub fn dirty<T: Sample>(len: usize) -> Vec<Complex<T>> {
    vec![Complex::new(T::of(f64::NAN), T::of(f64::NAN)); len]
}

pub fn same_bits<T: Sample>(a: &[Complex<T>], b: &[Complex<T>]) -> bool {
    bytemuck::cast_slice::<_, u8>(a) == bytemuck::cast_slice::<_, u8>(b)
}

/// The forward and the inverse transform of `input`, after checking that the calls in place and on
/// split arrays give the same bits.
pub fn both_ways<T: Sample>(fft: &mut Fft<T>, input: &[Complex<T>]) -> [Vec<Complex<T>>; 2] {
    let parts =
        |points: &[Complex<T>]| -> (Vec<T>, Vec<T>) { points.iter().map(|z| (z.re, z.im)).unzip() };
    [false, true].map(|inverse| {
        let (mut output, mut in_place) = (dirty(input.len()), input.to_vec());
        let ((re, im), (mut out_re, mut out_im)) = (parts(input), parts(&output));
        if inverse {
            fft.inverse(input, &mut output).unwrap();
            fft.inverse_in_place(&mut in_place).unwrap();
            fft.inverse_split(&re, &im, &mut out_re, &mut out_im).unwrap();
        } else {
            fft.forward(input, &mut output).unwrap();
            fft.forward_in_place(&mut in_place).unwrap();
            fft.forward_split(&re, &im, &mut out_re, &mut out_im).unwrap();
        }
        let split: Vec<_> =
            out_re.into_iter().zip(out_im).map(|(re, im)| Complex::new(re, im)).collect();
        assert!(same_bits(&in_place, &output), "in place, inverse {inverse}, {fft:?}");
        assert!(same_bits(&split, &output), "split, inverse {inverse}, {fft:?}");
        output
    })
}

/// The bound on the relative error of a transform of so many points.
pub fn bound<T: Sample>(mut points: usize) -> f64 {
    let mut is_made_of = |primes: &[usize]| {
        for &prime in primes {
            while points.is_multiple_of(prime) {
                points /= prime;
            }
        }
        points == 1
    };
    T::BOUNDS[if is_made_of(&[2]) { 0 } else { 2 - usize::from(is_made_of(&[3, 5, 7, 11, 13])) }]
}

/// Random real or complex samples.
pub fn signal<T: Sample, S: cellrt::Sample<Real = T>>(len: usize, seed: u64) -> Vec<S> {
    bytemuck::cast_slice(&noise::<T>(len, seed))[..len].to_vec()
}

/// Real or complex samples as complex ones.
pub fn points<T: Sample, S: cellrt::Sample<Real = T>>(samples: &[S]) -> Vec<Complex<T>> {
    let parts = bytemuck::cast_slice::<S, T>(samples).chunks(size_of::<S>() / size_of::<T>());
    parts.map(|parts| Complex::new(parts[0], parts.get(1).copied().unwrap_or(T::of(0.0)))).collect()
}

/// An input and both its exact transforms.
pub struct Case<T> {
    pub input: Vec<Complex<T>>,
    exact: [reference::Reference; 2],
    bound: f64,
}

impl<T: Sample> Case<T> {
    pub fn new(n: usize, count: usize) -> Self {
        Self::along(&[n], &[0], count)
    }

    /// `count` arrays of `shape`, transformed along `axes`.
    pub fn along(shape: &[usize], axes: &[usize], count: usize) -> Self {
        let points = shape.iter().product::<usize>();
        let input = noise(points * count, points as u64);
        let forward = reference::Reference::forward(&input, shape, axes);
        let inverse = forward.reversed(shape, axes);
        let bound = bound::<T>(axes.iter().map(|&axis| shape[axis]).product());
        Self { exact: [forward, inverse], input, bound }
    }

    /// Checks a forward and an inverse result against the bound, and returns the larger error.
    pub fn judge(&self, results: &[Vec<Complex<T>>; 2], fft: &Fft<T>) -> f64 {
        let errors = [0, 1].map(|i| self.exact[i].error(&results[i]));
        assert!(errors.iter().all(|&error| error < self.bound), "errors {errors:?} of {fft:?}");
        errors[0].max(errors[1])
    }

    /// Checks every kind of call against the bound, and returns the results and the larger error.
    pub fn check(&self, fft: &mut Fft<T>) -> ([Vec<Complex<T>>; 2], f64) {
        let results = both_ways(fft, &self.input);
        let error = self.judge(&results, fft);
        (results, error)
    }
}

/// Whether two pairs of results have the same bits.
pub fn agree<T: Sample>(a: &[Vec<Complex<T>>; 2], b: &[Vec<Complex<T>>; 2]) -> bool {
    same_bits(&a[0], &b[0]) && same_bits(&a[1], &b[1])
}

/// The lengths of the prime factor algorithm.
pub fn prime_factor_lengths() -> impl Iterator<Item = usize> + Clone {
    (1..=720_720).filter(|n| 720_720 % n == 0)
}

/// The largest error of a forward transform followed by an inverse: the thesis's accuracy test.
pub fn round_trip_error(fft: &mut Fft<f32>, trials: usize) -> f32 {
    // Windows of one long signal are different problems, and far cheaper to draw.
    let (n, hop) = (fft.len(), 97);
    let (signal, mut back) = (noise::<f32>(n + hop * trials, 4), dirty(n));
    let trial = |input: &[Complex<f32>]| {
        fft.forward(input, &mut back).unwrap();
        fft.inverse_in_place(&mut back).unwrap();
        back.iter()
            .zip(input)
            .map(|(a, b)| (a - b).norm_sqr())
            .max_by(f32::total_cmp)
            .unwrap()
            .sqrt()
    };
    let errors = signal.windows(n).step_by(hop).take(trials).map(trial);
    errors.inspect(|error| assert!(error.is_finite())).fold(0.0, f32::max)
}
