//! The small cases of IBM's tutorial.

use std::sync::Arc;

use bytemuck::cast_slice;

use super::Kernel;
use super::isa::Op;
use super::loops::Loop;
use crate::simd::tape::{Math, Quad};
use crate::simd::{Arithmetic, Spu, Vector};
use crate::spe::Taped;

/// The elements that each case works on.
const LEN: usize = 1024;

/// `saxpy`; `scalar`, which is `a[i + 2] = b[i + 1] + c[i + 3]` by rotating loads and stores that read, modify and
/// write; and the absolute values of scalars that have 16 bytes each, by `select` and by `branch`.
pub fn tutorial() -> [Kernel; 4] {
    [saxpy(), scalar(), select(), branch()]
}

fn noise() -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(0);
    (0..4 * LEN).map(|_| random.f32() - 0.5).collect()
}

fn saxpy() -> Kernel {
    let mut store: Vec<Quad> = cast_slice(&noise()).into();
    let store = &raw mut *store;
    let (x, y) = (store.cast::<f32>(), store.cast::<f32>().wrapping_add(LEN));
    // SAFETY: the store is ours and holds both arrays, and every CPU has this back end.
    let taped = unsafe {
        Taped::new::<f32>("saxpy", LEN, store, &mut || {
            for i in (0..LEN).step_by(4) {
                Spu::splat(3.0).mul_add(Spu::load(x.add(i)), Spu::load(y.add(i))).store(y.add(i));
            }
        })
    };
    Kernel::new(taped.into())
}

/// A loop that is written by hand, and what it should do.
fn written(name: &'static str, one: Loop, meaning: impl Fn(&mut [f32])) -> Kernel {
    let (before, mut after) = (noise(), noise());
    meaning(&mut after);
    let stores = [before, after].map(|reals| cast_slice(&reals).into());
    let taped =
        Taped { name, size: LEN, is_double: false, passes: Vec::new(), has_closure: false, stores };
    Kernel { taped: Arc::new(taped), loops: vec![one] }
}

/// Neighbouring stores change the same 16 bytes, so each trip waits for the one before.
fn scalar() -> Kernel {
    const STARTS: [usize; 3] = [2, LEN + 4 + 1, 2 * LEN + 8 + 3];
    let mut one = Loop::new(LEN);
    let pointers @ [a, b, c] = STARTS.map(|start| one.pin([4 * start as u32; 4]));
    let terms = [b, c].map(|pointer| {
        let quad = one.push(Op::Lqd(0), &[pointer]);
        one.push(Op::Rotqby, &[quad, pointer])
    });
    let sum = one.push(Op::Single(Math::Add), &terms);
    let (old, mask) = (one.push(Op::Lqd(0), &[a]), one.push(Op::Cwd, &[a]));
    let new = one.push(Op::Shufb, &[sum, old, mask]);
    one.push(Op::Stqd(0), &[a, new]);
    pointers.into_iter().for_each(|pointer| one.advance(pointer, 4));
    written("scalar", one, |x| {
        (0..LEN).for_each(|i| x[STARTS[0] + i] = x[STARTS[1] + i] + x[STARTS[2] + i])
    })
}

fn select() -> Kernel {
    let mut one = Loop::new(LEN);
    let [pointer, zero] = [(); 2].map(|()| one.pin([0; 4]));
    let x = one.push(Op::Lqd(0), &[pointer]);
    let (negated, is_positive) =
        (one.push(Op::Single(Math::Sub), &[zero, x]), one.push(Op::Fcgt, &[x, zero]));
    let absolute = one.push(Op::Selb, &[negated, x, is_positive]);
    one.push(Op::Stqd(0), &[pointer, absolute]);
    one.advance(pointer, 16);
    written("select", one, |x| x.iter_mut().for_each(|x| *x = x.abs()))
}

/// The first word decides for all four, and the branch is taken at random.
fn branch() -> Kernel {
    let mut one = Loop::new(LEN);
    let [pointer, zero, x, is_positive] = [(); 4].map(|()| one.pin([0; 4]));
    one.set(x, Op::Lqd(0), &[pointer]);
    one.set(is_positive, Op::Fcgt, &[x, zero]);
    one.push(Op::Brnz(2), &[is_positive]);
    one.set(x, Op::Single(Math::Sub), &[zero, x]);
    one.push(Op::Stqd(0), &[pointer, x]);
    one.advance(pointer, 16);
    written("branch", one, |x| {
        x.chunks_mut(4).filter(|quad| quad[0] <= 0.0).flatten().for_each(|x| *x = 0.0 - *x);
    })
}
