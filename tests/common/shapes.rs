//! Seeded shapes and strides.

use fastrand::Rng;

/// A shape of up to about `points`, with lengths of every kind, and some of its axes.
pub fn draw(random: &mut Rng, points: usize) -> (Vec<usize>, Vec<usize>) {
    let (mut shape, mut room) = (Vec::new(), points);
    for _ in 0..random.usize(1..=4) {
        let len = (room as f64).powf(random.f64()).ceil() as usize;
        let len = [len, cellrt::next_fast_len(len), len.next_power_of_two()][random.usize(..3)];
        room = room.div_ceil(len);
        shape.push(len);
    }
    random.shuffle(&mut shape);
    let mut axes: Vec<_> = (0..shape.len()).filter(|_| random.u8(..4) > 0).collect();
    random.shuffle(&mut axes);
    (shape, axes)
}

/// Strides in any order of the axes, with gaps and reversals, and the place of each index.
pub fn scatter(random: &mut Rng, shape: &[usize], is_wild: bool) -> (Vec<isize>, Vec<usize>) {
    let (mut order, mut strides) =
        ((0..shape.len()).rev().collect::<Vec<_>>(), vec![0; shape.len()]);
    let mut reach = 1;
    if is_wild {
        random.shuffle(&mut order);
        reach = random.isize(1..3);
    }
    for axis in order {
        strides[axis] = if is_wild && random.u8(..4) == 0 { -reach } else { reach };
        reach = reach * shape[axis] as isize + random.isize(0..3);
    }
    let places = shape.iter().zip(&strides).fold(vec![0], |places, (&len, &stride)| {
        places.iter().flat_map(|place| (0..len as isize).map(move |i| place + i * stride)).collect()
    });
    let lowest = places.iter().min().unwrap();
    (strides, places.iter().map(|place| (place - lowest) as usize).collect())
}
