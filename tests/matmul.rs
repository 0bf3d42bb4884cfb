//! Matrix products against plain sums in `f64`.

mod common;

use std::collections::BTreeSet;

use cellrt::{Bus, Error, Kind, MatMut, MatRef, Matmul, Runtime, Simd, Throttle, Timeline};
use common::matrix::{Layout, Stored, any_layout};
use common::*;
use fastrand::Rng;

struct Problem<T> {
    factors: [f64; 2],
    matrices: [Stored<T>; 3],
    /// Whether the elements are small integers.
    is_exact: bool,
}

impl<T: Sample> Problem<T> {
    fn new([m, n, k]: [usize; 3], random: &mut Rng) -> Self {
        let (is_exact, mut values) = (random.bool(), random.fork());
        let mut value = || if is_exact { values.i8(-9..=9).into() } else { values.f64() - 0.5 };
        let factors = [[1.0, 1.0, -0.5][random.usize(..3)], [0.0, 1.0, 3.0][random.usize(..3)]];
        let matrices = [([m, k], true), ([k, n], true), ([m, n], false)].map(|(shape, is_read)| {
            Stored::new(shape, any_layout(random, shape, is_read), &mut value)
        });
        Self { factors, matrices, is_exact }
    }

    fn solved(&self, matmul: &mut Matmul<T>) -> Stored<T> {
        let ([alpha, beta], [a, b, c]) = (self.factors, &self.matrices);
        let mut c =
            if beta == 0.0 { Stored::new(c.shape, c.layout, || f64::NAN) } else { c.clone() };
        matmul.run(T::of(alpha), a.view(), b.view(), T::of(beta), c.view_mut()).unwrap();
        c
    }

    fn check(&self, plans: &mut [Matmul<T>]) {
        let ([alpha, beta], [a, b, c]) =
            (self.factors, self.matrices.each_ref().map(Stored::values));
        let ([_, k], [_, n]) = (self.matrices[0].shape, self.matrices[1].shape);
        // Each sum, and the sum of its terms' sizes, to which any error is proportional.
        let mut exact: Vec<_> = c.iter().map(|old| (beta * old, (beta * old).abs())).collect();
        for (at, factor) in a.iter().enumerate() {
            for (sum, other) in exact[at / k * n..].iter_mut().zip(&b[at % k * n..][..n]) {
                *sum = (sum.0 + alpha * factor * other, sum.1 + (alpha * factor * other).abs());
            }
        }
        let unit = if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
        // Terms that are all alike, from a stride of 0, have errors that do not cancel.
        let bound = if self.is_exact { 0.0 } else { unit * (2.0 + k as f64 / 4.0) };
        for matmul in plans {
            let (result, what) = (self.solved(matmul), self.matrices.each_ref().map(Stored::view));
            let is_right =
                |(got, (sum, size)): (&f64, &(f64, f64))| (got - sum).abs() <= bound * size;
            let is_right = result.values().iter().zip(&exact).all(is_right);
            assert!(
                is_right && result.has_only_its_elements(),
                "{:?} {what:?} {matmul:?}",
                self.factors
            );
        }
    }
}

/// A plan for each back end and bus.
fn plans<T: Sample>() -> Vec<Matmul<T>> {
    let dma = Runtime::builder().spes(3).bus(Bus::Dma).build().unwrap();
    let alone = Simd::available().map(|simd| Matmul::with_simd(simd).unwrap());
    alone.flat_map(|matmul| [matmul.clone().on(&dma), matmul]).collect()
}

fn check_shapes(shapes: impl Iterator<Item = [usize; 3]>) {
    let (mut random, mut single, mut double) = (Rng::with_seed(1), plans::<f32>(), plans::<f64>());
    for shape in shapes {
        Problem::new(shape, &mut random).check(&mut single);
        Problem::new(shape, &mut random).check(&mut double);
    }
}

#[test]
fn seeded_small_shapes_in_any_layout() {
    let mut random = Rng::with_seed(2);
    let mut len = move || {
        let most = [5, 20, 20, 140][random.usize(..4)];
        random.usize(..most)
    };
    check_shapes((0..1200).map(|_| [len(), len(), len()]));
}

#[test]
fn seeded_shapes_that_outgrow_the_local_store() {
    let mut random = Rng::with_seed(3);
    check_shapes((0..150).map(|_| {
        let most = [[9, 9, 9000], [9, 900, 1100], [40, 500, 1100], [200, 300, 600]];
        let mut shape = most[random.usize(..4)].map(|most| random.usize(1..most));
        random.shuffle(&mut shape);
        shape
    }));
}

#[test]
fn every_size_of_tile_and_edge() {
    let shapes = (1..=13).flat_map(|m| (1..=70).map(move |n| [m, n, 1 + (m + n) % 9]));
    let (mut random, mut single, mut double) = (Rng::with_seed(4), plans::<f32>(), plans::<f64>());
    fn plain<T: Sample>([m, n, k]: [usize; 3], random: &mut Rng) -> Problem<T> {
        let stored = |shape: [usize; 2]| {
            Stored::new(shape, Layout::Strided([shape[1] as isize, 1]), || random.i8(..).into())
        };
        let matrices = [[m, k], [k, n], [m, n]].map(stored);
        Problem { factors: [2.0, -1.0], matrices, is_exact: true }
    }
    let large = [[5, 1024, 40], [70, 129, 512], [70, 223, 512], [20, 700, 300], [2100, 24, 2100]];
    for shape in shapes.chain(large) {
        plain(shape, &mut random).check(&mut single);
        plain(shape, &mut random).check(&mut double);
    }
}

#[test]
fn bits_do_not_depend_on_the_spes() {
    let mut random = Rng::with_seed(5);
    let shuffled = Runtime::builder().spes(4).bus(Bus::Dma).reorder(7).build().unwrap();
    let direct = [1, 2, 3, 8].map(|spes| runtime(spes, Bus::Direct));
    let dma = [runtime(1, Bus::Dma), runtime(2, Bus::Dma), runtime(8, Bus::Dma), shuffled];
    let shapes = [
        [300, 261, 530],
        [3001, 3, 700],
        [5, 2003, 700],
        [20, 19, 20000],
        [1100, 1100, 5],
        [70001, 3, 5],
        [301, 98, 130],
    ];
    for shape in shapes.repeat(3) {
        let problem = Problem::<f32>::new(shape, &mut random);
        let bits = |matmul: &mut Matmul<f32>| -> Vec<u32> {
            bytemuck::cast_slice(&problem.solved(matmul).data).to_vec()
        };
        problem.check(&mut [Matmul::new().on(&direct[1])]);
        let (alone, one) = (bits(&mut Matmul::new()), bits(&mut Matmul::new().on(&dma[0])));
        for runtime in direct.iter().chain(&dma) {
            let expected = if runtime.bus() == Bus::Dma { &one } else { &alone };
            assert!(bits(&mut Matmul::new().on(runtime)) == *expected, "{shape:?} on {runtime:?}");
        }
    }
}

#[test]
fn a_zero_factor_hides_what_it_multiplies() {
    let (nan, mut random) = ([f32::NAN; 17 * 13], Rng::with_seed(6));
    for (mut matmul, (alpha, k)) in
        plans().into_iter().flat_map(|it| [(it.clone(), (0.0, 5)), (it, (f32::NAN, 0))])
    {
        let a = MatRef::row_major(&nan[..17 * k], 17, k).unwrap();
        let b = MatRef::row_major(&nan[..k * 13], k, 13).unwrap();
        for (beta, old, new) in [(0.0, f64::NAN, 0.0), (1.0, 3.0, 3.0), (-2.0, 3.0, -6.0)] {
            let mut c = Stored::new([17, 13], any_layout(&mut random, [17, 13], false), || old);
            matmul.run(alpha, a, b, beta, c.view_mut()).unwrap();
            assert!(c.values() == [new; 17 * 13] && c.has_only_its_elements());
        }
    }
}

#[test]
fn a_sum_of_negative_zeros_is_negative() {
    let shapes = [(1, 32), (1, 67), (3, 67), (21, 32)];
    for (mut matmul, (n, k)) in plans().iter().flat_map(|it| shapes.map(|nk| (it.clone(), nk))) {
        let (a, b, mut c) = (vec![-1f32; k], vec![0.0; k * n], vec![1.0; n]);
        let (a, b) = (MatRef::row_major(&a, 1, k).unwrap(), MatRef::row_major(&b, k, n).unwrap());
        matmul.run(1.0, a, b, 0.0, MatMut::row_major(&mut c, 1, n).unwrap()).unwrap();
        assert!(c.iter().all(|x| x.to_bits() == (-0f32).to_bits()), "{n} by {matmul:?}");
    }
}

#[test]
fn a_nan_spoils_only_its_row_and_column() {
    for (mut matmul, n) in plans::<f32>().into_iter().flat_map(|it| [(it.clone(), 3), (it, 21)]) {
        let (mut a, mut b, mut c) = (vec![1.0; 9 * 70], vec![1.0; 70 * n], vec![0.0; 9 * n]);
        (a[70 + 69], b[2]) = (f32::NAN, f32::NAN);
        let (a, b) = (MatRef::row_major(&a, 9, 70).unwrap(), MatRef::row_major(&b, 70, n).unwrap());
        matmul.run(1.0, a, b, 0.0, MatMut::row_major(&mut c, 9, n).unwrap()).unwrap();
        let is_right =
            |at: usize| if at / n == 1 || at % n == 2 { c[at].is_nan() } else { c[at] == 70.0 };
        assert!((0..9 * n).all(is_right));
    }
}

#[test]
fn any_layout_converts_to_any_other() {
    let mut random = Rng::with_seed(7);
    for _ in 0..300 {
        let (shape, mut values) = ([random.usize(..150), random.usize(..150)], random.fork());
        let source =
            Stored::<f32>::new(shape, any_layout(&mut random, shape, true), || values.f64());
        let mut target = Stored::new(shape, any_layout(&mut random, shape, false), || f64::NAN);
        target.view_mut().copy_from(source.view()).unwrap();
        assert!(target.values() == source.values() && target.has_only_its_elements());
    }
    let endless = MatRef::<f32>::row_major(&[], usize::MAX, 0).unwrap();
    MatMut::row_major(&mut [], usize::MAX, 0).unwrap().copy_from(endless).unwrap();
}

#[test]
fn errors_name_both_shapes_and_touch_nothing() {
    let (data, mut c) = ([1.0f32; 12], [7.0; 12]);
    let view = |rows, columns| MatRef::row_major(&data[..rows * columns], rows, columns).unwrap();
    let mut run = |a, b| {
        let c = MatMut::row_major(&mut c, 3, 4).unwrap();
        Matmul::new().run(1.0, a, b, 0.0, c).unwrap_err().to_string()
    };
    assert!(run(view(3, 2), view(3, 4)).starts_with("A is 3×2 and B is 3×4"));
    assert_eq!(run(view(4, 2), view(2, 3)), "A·B is 4×3, but C is 3×4");
    let copied = MatMut::row_major(&mut c, 3, 4).unwrap().copy_from(view(4, 3));
    assert_eq!(copied.unwrap_err().to_string(), "the source is 4×3, but the target is 3×4");
    assert_eq!(c, [7.0; 12]);

    let short = |shape, expected| Some(Error::Matrix { shape, expected, got: 12 });
    assert_eq!(MatRef::column_major(&data, 5, 2).err(), short([5, 2], 10));
    assert_eq!(MatRef::blocked(&data, 3, 4).err(), short([3, 4], 4096));
    assert_eq!(MatRef::strided(&data, 3, 3, [5, -1]).err(), short([3, 3], 13));
    assert_eq!(MatRef::strided(&data, 3, 3, [isize::MIN, 1]).err(), short([3, 3], usize::MAX));
    assert_eq!(MatRef::row_major(&data, 1 << 33, 1 << 33).err(), short([1 << 33; 2], usize::MAX));
}

#[test]
fn strides_to_write_are_refused_exactly_if_they_overlap() {
    for at in 0..4 * 4 * 9 * 9 {
        let (shape, strides) =
            ([at % 4, at / 4 % 4], [at / 16 % 9, at / 144].map(|it| it as isize - 4));
        let places = Stored::<f32>::new(shape, Layout::Strided(strides), || 0.0)
            .places()
            .collect::<BTreeSet<_>>();
        let error = MatMut::strided(&mut [0.0f32; 20], shape[0], shape[1], strides).err();
        assert_eq!(
            error,
            (places.len() < shape[0] * shape[1]).then_some(Error::Overlap { shape, strides })
        );
    }
}

#[test]
fn the_dma_bus_has_the_buffers_of_the_page_and_fetches_ahead() {
    fn check<T: Sample>(c_buffers: u64, uses: usize) {
        let cell =
            Runtime::builder().spes(1).bus(Bus::Dma).throttle(Throttle::CELL).build().unwrap();
        let ones = Stored::<T>::new([256; 2], Layout::Strided([256, 1]), || 1.0);
        let (mut matmul, mut c, one) = (Matmul::new().on(&cell), ones.clone(), T::of(1.0));
        let (efforts, timeline) =
            Timeline::record(|| matmul.run_timed(one, ones.view(), ones.view(), one, c.view_mut()));
        assert_eq!((efforts.unwrap()[0].flops, c.values()), (2 << 24, vec![257.0; 1 << 16]));
        let named =
            |name: &'static str| timeline.intervals.iter().filter(move |it| it.name == name);
        let tags = |name| named(name).map(|it| it.details[0].1).collect::<BTreeSet<_>>();
        assert_eq!(
            (tags("get"), tags("put")),
            ((0..4 + c_buffers).collect(), (4..4 + c_buffers).collect())
        );
        let counts = ["multiply", "get", "put"].map(|name| named(name).count());
        assert_eq!(counts, [64, 16 + 2 * 64 / uses, 16]);
        let first = timeline
            .intervals
            .iter()
            .filter(|it| it.kind == Kind::Stage)
            .map(|it| it.ns.start)
            .min();
        assert_eq!(named("get").filter(|get| Some(get.ns.start) <= first).count(), 5);
    }
    check::<f32>(4, 2);
    check::<f64>(2, 1);
}
