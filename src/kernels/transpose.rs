//! Transposing squares of `LANES` vectors.

use super::butterfly::unrolled;
use super::complex::Cx;
use crate::simd::Vector;

/// Vector `p` of the result has real `p` of each `row`, as memory counts them, with the rows in lane order.
#[inline(always)]
pub fn transposed<V: Vector>(row: impl Fn(usize) -> V) -> [V; 16] {
    let mut x = [row(0); 16];
    unrolled!(i in 1..=15, V::LANES => x[i] = row(i));
    unrolled!(step in 0..V::LANES.ilog2() as usize => cross_all(&mut x, V::CROSSINGS[step]));
    let mut reals = x;
    unrolled!(i in 1..=15, V::LANES => reals[i] = x[V::lane_of(i)]);
    reals
}

#[inline(always)]
fn cross_all<V: Vector>(x: &mut [V; 16], bit: u32) {
    unrolled!(pair in 0..V::LANES / 2 => {
        let i = spread(pair, bit);
        [x[i], x[i | 1 << bit]] = x[i].cross(x[i | 1 << bit], bit);
    });
}

/// `i` with a zero slipped in as bit `bit`.
#[inline(always)]
const fn spread(i: usize, bit: u32) -> usize {
    (i & ((1 << bit) - 1)) | i >> bit << (bit + 1)
}

/// Hands `store` the rows of the transpose of the complex vectors at `at`. Half of the rows are finished
/// before the other half is loaded, or the square would fill every register.
#[inline(always)]
pub unsafe fn transpose_from<V: Vector>(
    at: impl Fn(usize) -> *mut Cx<V>,
    store: impl Fn(usize, Cx<V>),
) {
    let first = V::CROSSINGS[0];
    let crossed = std::convert::identity(
        #[inline(always)]
        // SAFETY: the module's contract.
        |i: usize| unsafe {
            Cx::load_crossed(&*at(spread(i, first)), &*at(spread(i, first) | 1 << first))
        },
    );
    unrolled!(half in 0..2 => {
        let rows = finished(
            #[inline(always)]
            |i| crossed(i)[half],
        );
        store_half(rows, half, &store);
    });
}

/// The steps after the first, on half of the rows.
#[inline(always)]
fn finished<V: Vector>(row: impl Fn(usize) -> Cx<V>) -> [Cx<V>; 8] {
    let mut x = [row(0); 8];
    unrolled!(i in 0..V::LANES / 2 - 1 => x[(i + 1) % 8] = row(i + 1));
    unrolled!(step in 0..V::LANES.ilog2() as usize - 1 => cross_half(&mut x, V::CROSSINGS[(step + 1) % 4]));
    x
}

#[inline(always)]
fn cross_half<V: Vector>(x: &mut [Cx<V>; 8], bit: u32) {
    let place = bit - u32::from(bit > V::CROSSINGS[0]);
    unrolled!(pair in 0..V::LANES / 4 => {
        let i = spread(pair, place);
        [x[i], x[i | 1 << place]] = x[i].cross(x[i | 1 << place], bit);
    });
}

#[inline(always)]
fn store_half<V: Vector>(rows: [Cx<V>; 8], half: usize, store: &impl Fn(usize, Cx<V>)) {
    let first = V::CROSSINGS[0];
    unrolled!(i in 0..V::LANES / 2 => store(spread(i, first) | half << first, rows[i]));
}
